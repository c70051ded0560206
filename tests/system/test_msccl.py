"""MSCCL algorithms."""

import json

import pytest

from driver import flitwise, simulate
from workloads import chakra_ring, msccl, msccl_ring, write_chakra

RING = msccl_ring(2)


@pytest.mark.parametrize("proto", ["Simple", "LL", "LL128"])
def test_a_ring_of_fused_steps_is_the_built_in_ring_of_one_channel(proto, run_workload):
    # Under LL the two are alike only with MSCCL's slots, and steps that fit one.
    size, slots = (128 << 10, {"collective.ll_slice_bytes": 32768}) if proto == "LL" else (400 << 10, {})
    result, _ = run_workload("ring.xml", msccl_ring(4, proto), "--bytes", size, slots, system="hgx-h100")
    built_in = simulate("collective hgx-h100 all_reduce -g 4 --algorithm ring --protocol", proto.lower(),
                        "-b", size, "-e", size, {"collective.channels": 1} | slots)
    assert result["payload_bytes"] == built_in["payload_bytes"] == 6 * size
    assert result["time_ns"] == pytest.approx(built_in["time_ns"], rel=0.02)


def test_a_ring_of_chakra_messages_moves_the_same_bytes(run_workload, tmp_path):
    messages, _ = run_workload(write_chakra(tmp_path / "ring", chakra_ring(4, 65536)))
    steps, _ = run_workload("ring.xml", msccl_ring(4), "--bytes 64K --placement 9,3,5,0")
    assert messages["payload_bytes"] == steps["payload_bytes"] == 6 * 65536


def test_a_step_waits_for_the_step_that_it_names(run_workload):
    def time(**dependency):
        first = [(1, -1, [dict(type="s", **dependency)]), (-1, -1, [dict(type="cpy", cnt=4)])]
        return run_workload("a.xml", msccl([first, [(-1, 0, ["r"])]], 4),
                            "--bytes 256K")[0]["ranks"][1]["time_ns"]
    # The copy of 256 KiB runs at a channel's 40 GB/s.
    assert time(depid=1, deps=0) - time() == pytest.approx(262144 / 40, rel=0.02)


@pytest.mark.parametrize("proto, slot", [("LL", 32768), ("LL128", 576_000)])
def test_a_connection_holds_eight_of_the_librarys_slots(proto, slot, run_workload):
    def run(sends, **keywords):
        text = msccl([[(peer, peer, ["s"] * sends + ["rrc"] * sends)] for peer in (1, 0)], 1, proto)
        return run_workload("a.xml", text, "--bytes", slot, **keywords)[0]
    assert run(8)["payload_bytes"] == 2 * 8 * slot
    assert run(9, status=3)["payload_bytes"] == 2 * 8 * slot


def test_a_size_that_the_chunks_do_not_divide_is_rounded_with_a_note(tmp_path):
    (tmp_path / "ring.xml").write_text(msccl_ring(3))
    done = flitwise("run crossbar", tmp_path / "ring.xml", "--bytes 1000 --json -")
    assert json.loads(done.stdout)["payload_bytes"] == 4 * 999
    assert "rounded down to 999" in done.stderr


@pytest.mark.parametrize("text, named", [
    (RING.replace('cnt="1"', 'cnt="1" cnt="2"'), ":4: cnt is given twice"),
    (RING.replace("<algo ", '<algo nthreads="64" '), "nthreads is not modelled"),
    (RING[:-20], "is not XML"),
    (RING.replace('"rrcs"', '"ra"'), ":5: type: 'ra' is not modelled"),
    (RING.replace('ngpus="2"', 'ngpus="3"'), "no <gpu> with id 2"),
    (RING.replace('<gpu id="1">', '<gpu id="0">'), "a second <gpu> has id 0"),
    (RING.replace(' cnt="1"', "", 1), ":4: <step> lacks cnt"),
    (RING.replace('cnt="1"', 'cnt="2"', 1), "rank 0's send 'tb 0 step 0' of 1024 B is matched with"),
    (RING.replace('srcoff="0"', 'srcoff="2"').replace('<gpu ', '<gpu i_chunks="2" '), "beyond i_chunks"),
    (RING.replace('send="1"', 'send="-1"'), "needs a peer"),
    (RING.replace('depid="-1"', 'depid="1"'), "depid: '1' is outside"),
    (RING.replace("</tb>", "<loop/></tb>"), "'loop' stands where <step> should"),
    (msccl([[(1, -1, ["s", "s"])], [(-1, 0, ["r"])]], 1),
     "'tb 0 step 1' to rank 1 with tag 0 has no matching"),
    (msccl([[(peer, peer, ["r", "s"])] for peer in (1, 0)], 1), "cycle"),
    (msccl([[(-1, -1, ["cpy"])]] * 2, 1), "no traffic"),
])
def test_a_bad_algorithm_is_refused_with_its_culprit(text, named, refusal):
    assert named in refusal("a.xml", text, "--bytes 1K")


def test_the_size_must_be_given(refusal):
    assert "--bytes" in refusal("a.xml", RING)
