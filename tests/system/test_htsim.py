"""htsim's connection matrices."""

import pytest


def matrix(*lines):
    return f"Nodes 8\nConnections {sum('->' in line for line in lines)}\n" + "\n".join(lines)


def test_flows_start_at_their_times_and_run_side_by_side(run_workload):
    text = matrix("0->3 id 9 start 2.5 size 100000 prio 1 # late",
                  "0->3 size 200 start 2.6 prio 1", "1->1 start 0 size 8")
    result, ops = run_workload("m.txt", text, "--format htsim --start-unit us", system="gb200-nvl72")
    assert (ops[0, "9"]["issue_ns"], ops[0, "2"]["issue_ns"]) == (2500, 2600)
    assert ops[0, "2"]["complete_ns"] < ops[0, "9"]["complete_ns"] + 200
    assert (result["payload_bytes"], result["ops"]["completed"]) == (100_200, 3)


def test_the_messages_of_a_connection_take_turns(run_workload):
    result, ops = run_workload("m.cm", matrix(
        "0->1 id 1 msg 1 start 0 size 40860", "0->1 id 1 msg 2 start 0 size 40860",
        "0->1 id 2 msg start 0 size 8"))
    assert ops[0, "1.2"]["issue_ns"] == ops[0, "1.1"]["complete_ns"]
    assert (ops[0, "2"]["issue_ns"], result["payload_bytes"]) == (0, 81_728)


def test_a_barrier_within_a_gpu_starts_its_flows_after_the_last_firing(run_workload):
    _, ops = run_workload("m.cm", matrix(
        "trigger id 1 barrier count 2", "0->1 start 0 size 9000 send_done_trigger 1",
        "0->2 start 0 size 8 send_done_trigger 1", *["0->3 trigger 1 size 8"] * 2))
    assert ops[0, "3"]["issue_ns"] == ops[0, "4"]["issue_ns"] == max(ops[0, n]["complete_ns"] for n in "12")


def test_a_oneshot_starts_all_its_flows_at_once_on_its_own_gpu_and_after_a_flag_elsewhere(run_workload):
    _, ops = run_workload("m.cm", matrix(
        "0->1 id 1 start 0 size 6400 send_done_trigger 1 recv_done_trigger 2", "0->2 id 2 trigger 1 size 8",
        "0->3 id 3 trigger 1 size 8", "1->2 id 4 trigger 2 size 8",
        "trigger id 1 oneshot", "trigger id 2 oneshot"))
    done = ops[0, "1"]["complete_ns"]
    assert ops[0, "2"]["issue_ns"] == ops[0, "3"]["issue_ns"] == done
    assert done < ops[1, "4"]["issue_ns"] < done + 100


@pytest.mark.parametrize("kind, firings", [("multishot", [1, 2, 3]), ("barrier count 2", [2, 2, 2])])
def test_a_trigger_counts_firings_in_the_order_of_time(kind, firings, run_workload):
    firers = [f"{gpu}->{gpu + 1} id {gpu + 1} start 0 size {size} send_done_trigger 5"
              for gpu, size in enumerate([192_000, 64_000, 128_000])]
    waiters = [f"{gpu}->7 id {10 + turn} trigger 5 size 8" for turn, gpu in enumerate([4, 5, 4])]
    _, ops = run_workload("m.cm", matrix(f"trigger id 5 {kind}", *firers, *waiters))
    fired = sorted(ops[gpu, str(gpu + 1)]["complete_ns"] for gpu in range(3))
    for waiter, firing in zip([(4, "10"), (5, "11"), (4, "12")], firings):
        assert 0 < ops[waiter]["issue_ns"] - fired[firing - 1] < 100


def test_firings_that_come_together_are_all_counted(run_workload):
    firers = [f"{gpu}->{gpu + 1} start 0 size 8 send_done_trigger 5" for gpu in range(4)]
    text = matrix("trigger id 5 multishot", *firers, *["6->7 trigger 5 size 8"] * 4)
    result, _ = run_workload("m.cm", text, system="gb200-nvl72")
    assert result["payload_bytes"] == 64


@pytest.mark.parametrize("lines, named", [
    ([], "no traffic"),
    (["0->1 start 5 size 8"], ":3: start: htsim's programs disagree"),
    (["0->8 start 0 size 8"], "no node 8"),
    (["0->1 start 0 size 8 prio 1", "2->1 start 0 size 8"], ":4: prio: differs from that of line 3"),
    (["0->1 id 1 msg 1 start 0 size 8", "0->2 id 1 msg 2 start 0 size 8"], ":4: msg: id 1 joins other nodes"),
    (["0->1 start 0"], "needs a size"),
    (["0->1 size 8"], "needs a start"),
    (["0->1 start 0 size"], "lacks a value"),
    (["0->1 start 0 size 8 size 9"], "twice"),
    (["0->1 start 0 sise 8"], "unknown word 'sise'"),
    (["0->1 start 0 size 1e15"], "gpu.memory_bytes"),
    (["Triggers 3", "0->1 start 0 size 8"], ":3: Triggers: the header says 3, but the file has 0"),
    (["0->1 start 0 size 8", "failure switch_type TOR switch_id 0 link_id 0"], "--fault"),
    (["0->1 trigger 1 size 8"], ":3: trigger 1 is not defined"),
    (["0->1 trigger 1 size 8", "trigger id 1 oneshot"], ":3: this flow would never start"),
    (["trigger id 1 oneshot", *["0->1 start 0 size 8 send_done_trigger 1"] * 2], ":5: trigger 1 is oneshot"),
    (["trigger id 1 barrier 2"], "barrier count K"),
    (["0->1 trigger 1 size 8 send_done_trigger 2", "1->0 trigger 2 size 8 send_done_trigger 1",
      "trigger id 1 oneshot", "trigger id 2 oneshot"], "cycle"),
])
def test_a_bad_matrix_is_refused_with_the_reason(lines, named, refusal):
    assert named in refusal("m.cm", matrix(*lines))
