"""Profiles of PyTorch."""

import gzip
import json

import pytest

from driver import flitwise, outcome, shared_data, simulate
from profiles import Profile


@pytest.fixture
def saved(tmp_path):
    def save(*profiles):
        for place, profile in enumerate(profiles):
            (tmp_path / f"host_{9 - place}.pt.trace.json").write_text(profile.text())
        return tmp_path
    return save


def all_reduce_ns(ranks=2):
    return simulate("collective crossbar all_reduce -b 4K -e 4K -g", ranks)["time_ns"]


def test_a_kernel_of_nccl_becomes_our_collective_beside_its_recorded_time(saved):
    result = simulate("run crossbar", saved(Profile(0).nccl(100, 900), Profile(1).nccl(950, 50)))
    [row] = result["rows"]
    assert (row["collective"], row["size_bytes"], row["ranks"]) == ("all_reduce", 4096, 2)
    assert (row["recorded_us"], row["longest_recorded_us"]) == (50, 900)
    assert result["time_ns"] == all_reduce_ns() == pytest.approx(1000 * row["time_us"], rel=0.01)


@pytest.mark.parametrize("is_recorded", [True, False])
def test_only_a_wait_between_streams_exposes_communication(saved, is_recorded):
    def profile(waits):
        own = Profile().kernel(100, 50).wait(20, 7, is_recorded).nccl(150, 10)
        return own.wait(7, 20, is_recorded).kernel(160, 80) if waits else own.kernel(150, 80)

    assert simulate("run crossbar", saved(profile(False)))["time_ns"] == 130_000
    result = simulate("run crossbar", saved(profile(True)))
    assert result["time_ns"] == pytest.approx(130_000 + all_reduce_ns(), abs=20)
    assert result["ranks"][0]["exposed_communication_ns"] == pytest.approx(all_reduce_ns(), rel=0.01)
    assert any("inferred" in note for note in result["notes"]) != is_recorded


@pytest.mark.parametrize("name, size, payload", [
    ("_allgather_base", 16384, 4 * 3 * 4096), ("reduce_scatter_tensor_coalesced", 4096, 3 * 4096),
    ("all_to_all", 4096, 3 * 4096), ("broadcast", 4096, 3 * 4096)])
def test_the_elements_are_those_of_a_ranks_input(saved, name, size, payload):
    result = simulate("run crossbar", saved(Profile(0, 4).nccl(100, 5, name)))
    assert (result["rows"][0]["size_bytes"], result["payload_bytes"]) == (size, payload)


def test_one_rank_stands_for_all_and_its_groups_for_theirs(saved):
    path = saved(Profile(1, 8).nccl(100, 5, ranks=[1, 5]).nccl(110, 5))
    assert sorted(row["ranks"] for row in simulate("run crossbar", path)["rows"]) == [2, 2, 2, 2, 8]
    assert len(simulate("run crossbar", path, "--replicate 16")["ranks"]) == 16


def test_a_send_names_its_peer_by_its_rank_in_the_job(saved):
    ranks = [Profile(rank, 4).nccl(100, 5, "recv" if rank // 2 else "send", ranks=[rank % 2, rank % 2 + 2],
                                   more={"Dst Rank": rank + 2, "Src Rank": rank - 2}) for rank in range(4)]
    assert simulate("run crossbar", saved(*ranks))["payload_bytes"] == 2 * 4096


def test_an_all_to_all_keeps_its_splits(saved, tmp_path):
    incast = [Profile(rank, 3).nccl(100, 5, "all_to_allv", more={"In split size": "[0, 0, 16]"})
              for rank in range(3)]
    assert simulate("run crossbar", saved(*incast))["payload_bytes"] == 2 * 4096
    assert simulate("run crossbar", tmp_path / "host_9.pt.trace.json")["payload_bytes"] == 3 * 4096


def test_a_wait_passes_through_an_idle_stream_and_through_the_host(saved):
    profile = Profile().kernel(100, 50).wait(9, 7).wait(20, 9).nccl(150, 10)
    profile.call("cudaDeviceSynchronize")
    result = simulate("run crossbar", saved(profile.kernel(170, 80)))
    assert result["time_ns"] == pytest.approx(130_000 + all_reduce_ns(), abs=20)


def test_an_older_profile_has_its_sizes_in_annotations(saved):
    shapes = {"Input Dims": [[32, 64]], "Input type": ["c10::Half"]}
    result = simulate("run crossbar", saved(Profile().annotated_nccl(100, 5, **shapes)))
    assert result["payload_bytes"] == 8192
    assert "record_shapes=True" in flitwise("run crossbar", saved(Profile().annotated_nccl(100, 5)),
                                            status=2).stderr


def test_it_gives_one_result_however_it_was_saved(tmp_path):
    profile = Profile().kernel(100, 50).wait(20, 7).nccl(150, 10)
    backwards = {"traceEvents": profile.events[::-1], "distributedInfo": profile.info}
    results = []
    for content in [profile.text().encode(), gzip.compress(profile.text().encode()),
                    ("\ufeff" + profile.text(indent=2).replace("\n", "\r\n")).encode(),
                    json.dumps(backwards).encode(),
                    profile.text().replace("[", f"/*{' ' * 200_000}*/[", 1).encode()]:
        (tmp_path / "p.json").write_bytes(content)
        results.append(outcome(simulate("run crossbar", tmp_path / "p.json")))
    assert results[1:] == results[:-1]


@pytest.mark.parametrize("profiles, named", [
    ([Profile(0, 3).nccl(9, 1), Profile(2, 3).nccl(9, 1)], "rank 1 is missing"),
    ([Profile(0, 3).nccl(9, 1), Profile(1, 3).nccl(9, 1)], "rank 2 is missing"),
    ([Profile().nccl(9, 1)] * 2, "both of rank 0"),
    ([Profile(0).nccl(9, 1), Profile(1).kernel(9, 1)], "no counterpart"),
    ([Profile().kernel(9, 1)], "no NCCL kernel"),
    ([Profile(0, 128).nccl(9, 1)], "--replicate")])
def test_what_cannot_run_is_refused_with_its_cause(saved, profiles, named):
    assert named in flitwise("run crossbar", saved(*profiles), status=2).stderr


def test_a_file_that_is_cut_short_is_refused(refusal):
    assert "cut short" in refusal("p.json", Profile().nccl(9, 1).text()[:-30])


def test_the_published_dlrm_has_eight_collectives_on_eight_ranks():
    result = simulate("run dgx-1", shared_data("workloads/kineto/dlrm_8"))
    assert [row["ranks"] for row in result["rows"]] == [8] * 8
    assert sorted(row["collective"] for row in result["rows"]) == ["all_reduce"] * 3 + ["alltoall"] * 5
