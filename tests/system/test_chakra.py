"""Chakra traces."""

import gzip
import json

import pytest

from driver import flitwise, outcome, simulate
from workloads import (ALL_GATHER, ALL_REDUCE, ALL_TO_ALL, BARRIER, BROADCAST, COLLECTIVE, COMPUTE, GATHER,
                       LOAD, RECEIVE, REDUCE, REDUCE_SCATTER, SCATTER, SEND, chakra_ring, field, metadata,
                       node, write_chakra)

SIZE = 12288


def collective(identity=0, kind=ALL_REDUCE, size=SIZE, after=(), **more):
    return node(identity, COLLECTIVE, after, comm_type=kind, comm_size=size, **more)


@pytest.fixture
def trace(tmp_path):
    return lambda *ranks: write_chakra(tmp_path / "trace", ranks)


@pytest.mark.parametrize("kind, payload", [
    (ALL_REDUCE, 2 * 3 * SIZE), (ALL_GATHER, 4 * 3 * SIZE), (REDUCE_SCATTER, 3 * SIZE),
    (ALL_TO_ALL, 3 * SIZE), (BROADCAST, 3 * SIZE), (REDUCE, 3 * SIZE), (GATHER, 3 * SIZE),
    (SCATTER, 3 * SIZE // 4), (BARRIER, 2 * 3 * 4),
])
def test_comm_size_is_the_input_of_a_rank(kind, payload, trace):
    assert simulate("run crossbar", trace(*[[collective(kind=kind)]] * 4))["payload_bytes"] == payload


def test_a_collective_node_takes_as_long_as_the_built_in_one(trace):
    options = "--algorithm in_switch --protocol simple"
    built_in = simulate("collective hgx-h100 all_reduce -g 4 -b", SIZE, "-e", SIZE, options)
    assert simulate("run hgx-h100", trace(*[[collective()]] * 4), options)["time_ns"] == built_in["time_ns"]


def test_an_algorithm_goes_to_the_collectives_that_have_it(trace):
    folder = trace(*[[collective(), collective(1, ALL_TO_ALL)]] * 4)
    done = flitwise("run hgx-h100", folder, "--algorithm in_switch --json -")
    assert json.loads(done.stdout)["reduction"]["operations"] > 0
    assert "alltoall cannot run with that --algorithm" in done.stderr


def test_a_folder_a_prefix_one_file_and_gzip_are_the_same_trace(trace):
    folder = trace(*chakra_ring(3, SIZE))
    clean = outcome(simulate("run crossbar", folder))
    (folder / "job.1.et").write_bytes(gzip.compress((folder / "job.1.et").read_bytes()))
    (folder / "job.2.et.gz").write_bytes(gzip.compress((folder / "job.2.et").read_bytes()))
    (folder / "job.2.et").rename(folder / "._job.2.et")
    for path in [folder, folder / "job", folder / "job.0.et"]:
        assert outcome(simulate("run crossbar", path)) == clean
    assert simulate("run crossbar job", cwd=folder)["payload_bytes"] == 2 * 2 * SIZE


def test_communication_is_hidden_only_behind_the_gpus_own_computation(trace, run_workload):
    late = [node(0, COMPUTE, us=5), node(1, COMPUTE, us=2), collective(2, after=[0, 1])]
    early = [collective(0), node(1, COMPUTE, us=3), node(2, COMPUTE, us=20, is_cpu_op=True)]
    result, ops = run_workload(trace(late, early), None, "--placement 5,2")
    first, second = result["ranks"]
    assert (first["gpu"], first["compute_ns"], ops[5, "2 n2"]["issue_ns"]) == (5, 7000, 7000)
    assert first["exposed_communication_ns"] == first["communication_ns"] == pytest.approx(
        first["time_ns"] - 7000)
    assert second["communication_ns"] == ops[2, "0 n0"]["complete_ns"] > 7000
    assert second["exposed_communication_ns"] == pytest.approx(second["communication_ns"] - 3000)
    assert (second["compute_ns"], result["time_ns"]) == (3000, 20000)


def test_groups_come_from_a_file_or_from_metadata(trace, tmp_path):
    groups = {"even": [0, 2], "odd": [1, 3], "alone": [0]}
    ranks = [[collective(1, pg_name=name), collective(2, ALL_GATHER)] for name in ["even", "odd"] * 2]
    ranks[0].append(collective(3, pg_name="alone"))
    (tmp_path / "groups.json").write_text(json.dumps(groups))
    by_file = simulate("run crossbar", trace(*ranks), "--groups", tmp_path / "groups.json")
    assert by_file["payload_bytes"] == 2 * 2 * SIZE + 4 * 3 * SIZE
    assert outcome(simulate("run crossbar", trace(
        *[[metadata(groups), *nodes] for nodes in ranks]))) == outcome(by_file)


def test_the_order_of_groups_in_their_file_changes_nothing(trace, tmp_path):
    folder = trace(*[[collective(pg_name=str(1 + rank // 2))] for rank in range(4)])
    results = []
    for text in ('{"1": [0, 1], "2": [2, 3]}', '{"2": [2, 3], "1": [0, 1]}'):
        (tmp_path / "groups.json").write_text(text)
        results.append(outcome(simulate("run hgx-h100", folder, "--groups", tmp_path / "groups.json")))
    assert results[0] == results[1]


@pytest.mark.parametrize("attribute", ["pg_name", "comm_group"])
def test_stage_names_its_groups_in_two_ways_and_writes_them_beside_the_trace(attribute, trace, refusal):
    folder = trace(*[[collective(**{attribute: 1 + rank // 2})] for rank in range(4)])
    assert "--groups" in refusal(folder)
    (folder / "job.json").write_text('{"1": [0, 1], "2": [2, 3]}')
    result = simulate("run crossbar", folder)
    assert result["payload_bytes"] == 2 * 2 * SIZE
    assert "job.json" in result["notes"][0]
    (folder / "job.json").write_text('{"1": [0, 1], "2": [2, 3],\n"1": [0, 1, 2]}')
    assert "job.json:2: the key '1' comes twice" in refusal(folder)


def test_siblings_may_share_a_name_and_an_empty_name_means_all_ranks(trace):
    unnamed = trace([collective(pg_name="")], [collective()])
    assert simulate("run crossbar", unnamed)["payload_bytes"] == 2 * SIZE
    ranks = [[metadata({"0": pair}), collective(1, pg_name="0"), collective(2, pg_name="")]
             for pair in ([0, 1], [0, 1], [2, 3], [2, 3])]
    assert simulate("run crossbar", trace(*ranks))["payload_bytes"] == 2 * 2 * SIZE + 2 * 3 * SIZE


def test_an_uneven_all_to_all_splits_the_input_of_each_rank(trace, run_workload):
    result, ops = run_workload(trace(*[[collective(0, ALL_TO_ALL, 4096 * n)] for n in (0, 2, 3, 5)]))
    assert result["payload_bytes"] == 4096 * 10 * 3 // 4
    assert [ops[rank, "0 n0"]["bytes"] for rank in range(4)] == ["0", "8192", "12288", "20480"]


def launched(collective_stream, waits=()):
    """As PyTorch's converter writes two kernels with an all-reduce between them."""
    def host(identity, *after):
        return node(identity, COMPUTE, after, us=1, is_cpu_op=True)
    streams = [{}] * 2 if collective_stream is None else [dict(stream=7), dict(stream=collective_stream)]
    return [host(1), node(2, COMPUTE, [1], us=100, **streams[0]),
            host(3, 1), collective(4, after=[3, *waits], **streams[1]),
            host(5, 3), node(6, COMPUTE, [5], us=100, **streams[0])]


def test_the_kernels_of_a_stream_run_in_order(trace):
    alone = simulate("run crossbar", trace(*[[collective()]] * 2))["time_ns"]
    result = simulate("run crossbar", trace(*[launched(7)] * 2))
    assert result["time_ns"] == pytest.approx(201_000 + alone, abs=2)
    assert result["ranks"][0]["exposed_communication_ns"] == pytest.approx(alone, abs=2)


@pytest.mark.parametrize("stream", [20, None])
def test_exposed_communication_is_unknown_without_edges_between_streams(stream, trace):
    result = simulate("run crossbar", trace(launched(stream)), "--replicate 2")
    assert [row["exposed_communication_ns"] for row in result["ranks"]] == [None, None]
    assert any("exposed communication is unknown" in note for note in result["notes"])
    result = simulate("run crossbar", trace(*[launched(stream, waits=[2])] * 2))
    assert (result["ranks"][0]["exposed_communication_ns"], result["time_ns"]) == (0, 201_000)


@pytest.mark.parametrize("attributes, ns", [
    (dict(num_ops=10**12, tensor_size=1000), 2e6), (dict(num_ops=1e12), 2e6),
    (dict(num_ops=1000, tensor_size=10**6), 500),
])
def test_a_count_of_operations_takes_the_time_of_a_roofline(attributes, ns, trace, refusal):
    folder = trace(*[[node(1, COMPUTE, **attributes), collective(2, after=[1])]] * 2)
    assert "--tflops" in refusal(folder)
    result = simulate("run crossbar", folder, "--tflops 500", {"gpu.memory_gbyte_per_s": 2000})
    assert result["ranks"][0]["compute_ns"] == pytest.approx(ns)


def test_a_recorded_duration_leaves_nothing_for_tflops_to_do(trace, refusal):
    folder = trace(*[[node(1, COMPUTE, us=3, num_ops=10**12), collective(2)]] * 2)
    assert "--tflops has no effect" in refusal(folder, None, "--tflops 500")


@pytest.mark.parametrize("attributes, start", [({}, 9000), (dict(rf_id=5), 0)])
def test_ctrl_deps_order_nodes_unless_they_are_pytorchs_call_stack(attributes, start, trace, run_workload):
    nodes = [node(1, COMPUTE, us=9, **attributes), collective(2, more=field(4, 1))]
    _, ops = run_workload(trace(nodes, nodes))
    assert ops[0, "2 n2"]["issue_ns"] == start


def test_the_threads_of_the_host_run_side_by_side(trace):
    threads = [node(n, COMPUTE, us=50, is_cpu_op=True, tid=tid) for n, tid in enumerate([1, 1, 2], 1)]
    assert simulate("run crossbar", trace(*[[collective(), *threads]] * 2))["time_ns"] == 100_000


def test_one_rank_runs_as_every_rank_and_its_wrappers_are_named(trace):
    folder = trace([node(0, COLLECTIVE, is_cpu_op=True, more=field(4, 99)), collective(1, after=[0])])
    assert "--replicate" in flitwise("run crossbar", folder, status=2).stderr
    done = flitwise("run crossbar", folder, "--replicate 5 --json -")
    assert json.loads(done.stdout)["payload_bytes"] == 2 * 4 * SIZE
    assert "1 communication nodes are the host's wrappers" in done.stderr and "ctrl_deps" in done.stderr


def test_copies_stand_only_for_groups_of_the_same_ranks(trace, refusal):
    def folder(ranks):
        return trace([metadata({"1": [], "2": ranks}), *(collective(n, pg_name=str(n)) for n in (1, 2))])
    assert simulate("run crossbar", folder([]), "--replicate 4")["payload_bytes"] == 2 * 2 * 3 * SIZE
    assert "would merge the process groups '1' and '2'" in refusal(folder([0, 1]), None, "--replicate 4")


@pytest.mark.parametrize("ranks, named", [
    ([[node(7, SEND, comm_dst=1, comm_size=8)], []], "send '7 n7' to rank 1 with tag 0 has no matching"),
    ([[], [node(7, RECEIVE, comm_src=0, comm_size=8, comm_tag=3)]], "'7 n7' from rank 0 with tag 3"),
    ([[node(0, SEND, comm_dst=1, comm_size=8)], [node(0, RECEIVE, comm_src=0, comm_size=9)]], "of 9 B"),
    ([[node(0, SEND, comm_dst=1, comm_size=8, pg_name="7")], [node(0, RECEIVE, comm_src=0, comm_size=8)]],
     "no matching send"),
    ([[node(7, SEND, comm_size=8)], []], "node '7 n7': it has no comm_dst"),
    ([[node(7, SEND, comm_dst=2, comm_size=8)], []], "rank 2, whose file is missing"),
    ([[node(1, COMPUTE, [2]), node(2, COMPUTE, [1])], []], "cycle: rank 0's compute '1 n1', which waits for"),
    ([[node(1, COMPUTE, [5])], []], "depends on node 5"),
    ([[node(1, COMPUTE), node(1, COMPUTE)], []], "has this id"),
    ([[node(1, COMPUTE, us=5)]] * 2, "no traffic"),
    ([[collective(size=0)]] * 2, "no traffic"),
    ([[collective()], []], "no counterpart in rank 1"),
    ([[collective()], [collective(kind=ALL_GATHER)]], "differs in kind"),
    ([[collective(size=-1)]] * 2, "comm_size, -1"),
    ([[collective(kind=12)]] * 2, "comm_type, 12"),
    ([[node(0, COLLECTIVE, comm_size=8)]] * 2, "no comm_type"),
    ([[collective(pg_name="tp")]] * 2, "--groups"),
    ([[collective(pg_name="1", comm_group=2)]] * 2, "comm_group differ"),
    ([[metadata({"1": [0, 1]})], [metadata({"1": [1]})]], "'1' of rank 1 is defined again"),
    ([[collective(), collective(1, comm_priority=3)]] * 2, "comm_priority"),
    ([[node(1, LOAD, tensor_size=64), collective()]] * 2, "remote memory"),
    ([[node(1, COMPUTE, num_ops="many"), collective()]] * 2, "num_ops is not one number"),
    ([[node(0, 8)]] * 2, "its type, 8"),
    ([[node(0, COMPUTE, more=field(11, b""))]] * 2, "October 2023"),
    ([[collective()[:-3]]] * 2, "record 2 is cut short"),
    ([[collective()]] * 73, "only 72 GPUs"),
])
def test_a_bad_trace_is_refused_with_its_culprit(ranks, named, trace, refusal):
    assert named in refusal(trace(*ranks))


def test_a_missing_rank_or_a_second_trace_is_named(trace, refusal):
    folder = trace(*[[collective()]] * 3)
    assert "overwrite" in refusal(folder, None, "--json", folder / "job.2.et")
    (folder / "job.1.et").rename(folder / "other.1.et")
    assert "'job' and 'other'" in refusal(folder)
    assert "rank 1 is missing" in refusal(folder / "job")
