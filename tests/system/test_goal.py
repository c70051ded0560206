"""GOAL schedules."""

import gzip

import pytest

from driver import outcome, simulate
from workloads import goal

PING = goal("a: calc 500; b: send 64b to 1 tag 3; b requires a", "a: recv 64b from 0 tag 3")


def test_requires_waits_for_the_end_and_irequires_for_the_start(run_workload):
    _, ops = run_workload("s.goal", goal(
        "s requires a; s: send 4096b to 1; a: calc 500; b: calc 70 cpu 1; b irequires s; c: calc 30",
        "r: recv 4096b from 0; d: calc 9; d requires r"))
    assert ops[0, "s"]["issue_ns"] == ops[0, "b"]["issue_ns"] == ops[0, "c"]["issue_ns"] == 500
    assert (ops[0, "b"]["complete_ns"], ops[0, "c"]["complete_ns"]) == (570, 530)
    assert ops[1, "d"]["issue_ns"] == ops[1, "r"]["complete_ns"] > 500 + 4096 / 64


def test_messages_match_by_source_and_tag_and_wildcards_take_the_earliest(run_workload):
    result, ops = run_workload("s.goal", goal(
        "a: recv 999b from -1 tag -1; b: recv 999b from -1 tag 7; b requires a; c: recv 1b from 1 tag 8",
        "w: calc 9000; s: send 10b to 0 tag 7; s requires w; t: send 0b to 0 tag 8; t requires w",
        "w: calc 50; s: send 20b to 0 tag 7; s requires w"), "--placement 4-6")
    assert [(ops[4, name]["dst"], ops[4, name]["bytes"])
            for name in "abc"] == [("6", "20"), ("5", "10"), ("5", "0")]
    assert result["payload_bytes"] == 30


def test_schedgen_writes_any_without_a_sign(run_workload):
    text = PING.replace("from 0 tag 3", "from 4294967295 tag 4294967295")
    assert run_workload("s.goal", text)[0]["payload_bytes"] == 64


def test_messages_of_one_tag_pair_in_the_order_in_which_they_really_start(run_workload):
    _, ops = run_workload("s.goal", goal(
        "calc 9000; b: calc 9000; late: send 16b to 1; late requires b; "
        "w: calc 12000 cpu 1; early: send 8b to 1 cpu 1; early requires w",
        "x: recv 8b from 0; y: recv 16b from 0; y requires x"))
    assert ops[0, "early"]["issue_ns"] < ops[1, "x"]["complete_ns"] < ops[0, "late"]["issue_ns"]
    assert ops[0, "late"]["issue_ns"] < ops[1, "y"]["complete_ns"]


@pytest.mark.parametrize("source", [0, -1])
@pytest.mark.parametrize("size, waits", [(65535, False), (65536, True)])
def test_a_long_send_ends_only_once_its_receive_has_started(size, waits, source, run_workload):
    result, ops = run_workload("s.goal", goal(
        f"s: send {size}b to 1; c: calc 1000000; c requires s",
        f"c: calc 1000000; r: recv 99999b from {source}; r requires c"))
    assert (ops[0, "s"]["complete_ns"] > 1e6) == waits
    assert result["time_ns"] == pytest.approx(2e6 if waits else 1e6, rel=0.01)


@pytest.mark.parametrize("cpu, start", [(0, 900), (1, 100)])
def test_a_message_waits_for_its_cpu(cpu, start, run_workload):
    _, ops = run_workload("s.goal", goal(
        f"calc 900; first: send 8b to 1; w: calc 100 cpu 1; s: send 8b to 1 cpu {cpu}; s requires w",
        "recv 8b from 0; recv 8b from 0"))
    assert (ops[0, "first"]["issue_ns"], ops[0, "s"]["issue_ns"]) == (0, start)


def test_crossed_long_sends_and_many_posted_receives_do_not_block(run_workload):
    crossed = [f"s: send 6000000b to {peer}; r: recv 6000000b from {peer}; r irequires s" for peer in (1, 0)]
    assert run_workload("s.goal", goal(*crossed))[0]["payload_bytes"] == 12_000_000
    many = goal("; ".join(["send 8b to 1"] * 20_000), "; ".join(["recv 8b from 0"] * 20_000))
    assert run_workload("s.goal", many, system="ualink-72")[0]["payload_bytes"] == 160_000


@pytest.mark.parametrize("text", [
    "\ufeff" + PING.replace("\n", "\r\n").rstrip(),
    PING.replace(" ", "\t ").replace("a:", "/* two\nlines */ a :").replace("{", "\n{ // rank {"),
    PING.replace(": ", ":").replace(" {", "{").replace("send 64b to", "SEND 64 B To"),
    PING.replace("1 tag 3", "1tag 3cpu 0nic 0").replace("0 tag 3", "0 tag3 cpu0 nic1"),
    gzip.compress(PING.encode()),
])
def test_other_spellings_give_the_same_result(text, run_workload):
    assert outcome(
        run_workload(
            "s.GOAL.gz",
            text)[0]) == outcome(
        simulate(
            "run crossbar - --format goal",
            input=PING))


@pytest.mark.parametrize("text, named", [
    (PING.replace("0 tag 3", "0 tag 4"), "rank 1's receive 'a' from rank 0 with tag 4 has no matching send"),
    (goal("send 8b to 1", ""), "rank 0's send 'line 3' to rank 1"),
    (goal(*[f"r: recv 8b from {peer}; s: send 8b to {peer}; s requires r" for peer in (1, 0)]),
     "cycle: what these wait for depends on one of them: rank 0's receive 'r', rank 1's receive 'r'"),
    (goal(*[f"s: send 70000b to {peer}; r: recv 70000b from {peer}; r requires s" for peer in (1, 0)]),
     "a long send ends only once its receive has started"),
    (goal("send 70000b to 1", ""), "has no matching receive"),
    (goal("send 8b to 1; send 8b to 1 nic 1", ""), ":4: rank 0 uses nic 0 and nic 1"),
    (goal("a: calc 1; a irequires a", ""), "cycle: rank 0's compute 'a'"),
    (goal("calc 5", "send 8b to 1; recv 8b from 1"), "no traffic"),
    (PING.replace("recv 64b", "recv 63b"), "of 63 B"),
    (PING.replace("requires a", "requires z"), ":5: rank 0 has no label 'z'"),
    (PING.replace("b: send", "a: send"), ":4: the label 'a' is in use"),
    (PING.replace("to 1", "to 2"), "no rank 2"),
    (PING.replace("to 1", "to -1"), "-1"),
    (PING.replace("64b to", "64kb to"), "write bytes"),
    (PING.replace("tag 3\nb", "tag 3 port 1\nb"), "'port'"),
    (PING.replace("calc 500", "calc 1e13"), "1e13"),
    (PING[:-2], "ends inside the block of rank 1"),
    (PING.replace("num_ranks 2", "num_ranks 3"), "no block for rank 2"),
    ("num_ranks 99999999999", "only 72 GPUs"),
    ("", "num_ranks"),
])
def test_a_bad_schedule_is_refused_with_its_culprit(text, named, refusal):
    assert named in refusal("s.goal", text)


@pytest.mark.parametrize("options, named", [
    ("--placement 0-2", "lists 3 GPUs"), ("--placement 1,1",
                                          "twice"), ("--bytes 1M", "no effect on the format goal"),
    ("--format goat", "native, kineto, chakra"),
])
def test_options_that_do_not_fit_are_refused(options, named, refusal):
    assert named in refusal("s.goal", PING, options)


def test_a_dead_peer_ends_the_run_with_status_5(run_workload):
    result, ops = run_workload("s.goal", PING, "--fault gpu_down:gpu1@0ns", status=5)
    assert (ops[0, "a"]["status"], ops[0, "b"]["status"]) in [("ok", "unreachable"), ("ok", "timeout")]
    assert any("rank 0's send 'b' failed" in problem for problem in result["problems"])
    assert result["ranks"][0]["communication_ns"] == result["time_ns"] - 500
    assert result["ranks"][0]["time_ns"] is None
