"""Long jobs skip their steady state. scripts/compare_exact has many more cases beside --exact."""

import pytest

from driver import flitwise, outcome, row, simulate
from workloads import ALL_GATHER, ALL_REDUCE, BROADCAST, COLLECTIVE, COMPUTE, node, write_chakra

GIB = 2**30
# A crossbar's packets have 256 B, and its links 64 GB/s.
MOST_EXACT_BYTES = 4_000_000 * 256
FOUR = {"topology.gpus": 4}
UALINK = {"topology.gpus": 4, "collective.channels": 16}
RING = "collective ualink-72 all_reduce --algorithm ring --protocol ll128"


def assert_close(fast, exact):
    assert exact["fast_forward"] is None and fast["fast_forward"]["skipped_bytes"] > fast["payload_bytes"] / 2
    assert fast["payload_bytes"] == exact["payload_bytes"]
    assert fast["time_ns"] == pytest.approx(exact["time_ns"], rel=0.01)
    assert fast["link"]["frames_sent"] < exact["link"]["frames_sent"] / 2


def test_a_ring_takes_the_time_of_an_exact_run():
    fast, exact = (simulate(RING, "-b 400M -e 400M", UALINK, more) for more in ("", "--exact"))
    assert_close(fast, exact)
    (ours,), (theirs,) = fast["rows"], exact["rows"]
    assert ours["wire_bytes_per_gpu"] == pytest.approx(theirs["wire_bytes_per_gpu"], rel=0.05)
    assert theirs["simulated_share"] == 1
    skipped = fast["fast_forward"]["skipped_bytes"]
    assert ours["simulated_share"] == pytest.approx(1 - skipped / fast["payload_bytes"])


@pytest.mark.parametrize("command, copies", [
    ("all_reduce --algorithm ring", 6), ("all_reduce --algorithm in_switch", 6),
    ("all_gather --algorithm direct", 3),
    ("broadcast --algorithm ring", 3), ("alltoall", 3)])
def test_each_further_pass_takes_as_long_as_in_an_exact_run(command, copies):
    """A pass has at most 4 MiB."""
    settings = FOUR | {"collective.channels": 4, "collective.simple_slice_bytes": 65536}
    size = 4 * GIB + 62 * 1024
    line = f"collective crossbar {command} --protocol simple"
    short, long = (each["time_us"] for each in simulate(line, "-b 24M -e 48M", settings)["rows"])
    result = simulate(line, "-b", size, "-e", size, settings)
    assert result["payload_bytes"] == copies * size and result["rows"][0]["simulated_share"] < 0.05
    assert result["rows"][0]["time_us"] == pytest.approx((long - short) * size / (24 * 2**20), rel=0.02)


def test_a_sweep_is_exact_up_to_the_limit_on_any_threads():
    line = f"{RING} -b 4M -e 4G -f 32"
    result = simulate(line, UALINK)
    assert [each["simulated_share"] == 1 for each in result["rows"]] == [True, True, False]
    assert outcome(simulate(line, UALINK, "--threads 2 --chip-order shuffled")) == outcome(result)
    text = flitwise(RING, "-b 1G -e 1G", UALINK).stdout
    assert "Simulated" in text and "were extrapolated" in text


def test_long_accesses_share_a_link_and_later_rows_keep_their_times(run_trace):
    rows = [row(0, "put", 2, 0, bytes=GIB), row(1, "put", 2, GIB, bytes=3 * GIB),
            row(3, "get", 0, 0, bytes=2 * GIB, time_ns=40e6), row(3, "load", 1, 0, bytes=8, time_ns=90e6)]
    result, ops = run_trace("crossbar", rows, FOUR)
    ends = [2 * GIB / 64, 4 * GIB / 64, 40e6 + 2 * GIB / 64, 90e6]
    assert [float(op["complete_ns"]) for op in ops] == pytest.approx(ends, rel=0.002)
    assert [float(op["issue_ns"]) for op in ops] == [0, 0, 40e6, 90e6]
    assert result["payload_bytes"] == 6 * GIB + 8 and result["fast_forward"]["skipped_ns"] > 50e6
    assert result["latency_ns"]["max"] == pytest.approx(ends[1], rel=0.002)
    rates = [each["gbyte_per_s"] for each in result["goodput"] if each["time_ns"] < 39e6]
    assert rates == pytest.approx([64] * len(rates), rel=0.01)


def test_rows_that_wait_across_a_skip_go_on_in_their_turn(run_trace):
    _, ops = run_trace("crossbar", [row(0, "put", 1, 0, bytes=GIB)] * 3, FOUR)
    ends = [float(op["complete_ns"]) for op in ops]
    assert ends == pytest.approx([count * GIB / 64 for count in (1, 2, 3)], rel=0.002)


def test_a_skip_stops_where_a_long_access_lets_an_overlapping_one_go(run_trace):
    rows = [row(0, "put", 1, 0, bytes=2 * GIB), row(0, "get", 1, GIB, bytes=4096)]
    result, ops = run_trace("crossbar", rows, FOUR)
    assert result["fast_forward"] and float(ops[1]["complete_ns"]) == pytest.approx(GIB / 64, rel=0.002)


LONG_PUT = [row(0, "put", 1, 0, bytes=MOST_EXACT_BYTES + 2**20)]


@pytest.mark.parametrize("rows, options", [
    ([row(0, "put", 1, 0, bytes=MOST_EXACT_BYTES)], ""),
    ([row(0, "put", 1, 0, bytes=MOST_EXACT_BYTES + 2**20, value=7)], ""),
    (LONG_PUT, "--flows /dev/null"),
    (LONG_PUT, "--fault link_down:gpu2.0@20ms")])
def test_every_packet_is_simulated(run_trace, rows, options):
    assert run_trace("crossbar", rows, FOUR, options)[0]["fast_forward"] is None


def test_what_follows_a_fault_is_skipped_at_its_own_rate(run_trace):
    result, _ = run_trace("ualink-72", [row(0, "put", 1, 0, bytes=8 * GIB)], FOUR,
                          "--fault lane_down:gpu0.0@50us")
    sound, _ = run_trace("ualink-72", [row(0, "put", 1, 0, bytes=8 * GIB)], FOUR)
    assert result["fast_forward"] and result["time_ns"] > 1.05 * sound["time_ns"]


def test_moe_keeps_its_payload_and_its_rate():
    short, long = (simulate("moe crossbar --top-k 2 --tokens", tokens, FOUR) for tokens in (1024, 32768))
    assert short["fast_forward"] is None
    for few, many in zip(short["rows"], long["rows"]):
        assert many["simulated_share"] < 0.3
        assert many["gbyte_per_s_per_gpu"] == pytest.approx(few["gbyte_per_s_per_gpu"], rel=0.04)
    assert long["payload_bytes"] == sum(each["payload_bytes"] for each in long["rows"])


def layers(count):
    """Two kinds of collective in turn, each after a computation and beside the next."""
    for layer in range(count):
        yield node(2 * layer + 1, COMPUTE, [2 * layer - 1] if layer else [], us=30)
        yield node(2 * layer + 2, COLLECTIVE, [2 * layer + 1, *([2 * layer] if layer else [])],
                   comm_type=(ALL_REDUCE, ALL_GATHER)[layer % 2], comm_size=4 * 2**20)


def test_a_kernel_that_has_run_alone_is_not_run_again(run_workload, tmp_path):
    folder = write_chakra(tmp_path / "job", [list(layers(32))] * 4)
    (fast, ours), (exact, theirs) = (run_workload(folder, None, UALINK, more, system="ualink-72")
                                     for more in ("", "--exact"))
    assert_close(fast, exact)
    for key, op in theirs.items():
        assert ours[key]["complete_ns"] == pytest.approx(op["complete_ns"], rel=0.01)
    assert fast["ranks"][0]["compute_ns"] == exact["ranks"][0]["compute_ns"]


def test_a_root_that_ends_before_its_peer_begins_is_no_known_kernel(run_workload, tmp_path):
    def nodes(first_us, second_us):
        return [node(1, COMPUTE, [], us=first_us),
                node(2, COLLECTIVE, [1], comm_type=BROADCAST, comm_size=65536),
                node(3, COMPUTE, [2], us=second_us),
                node(4, COLLECTIVE, [3], comm_type=BROADCAST, comm_size=65536),
                node(5, COLLECTIVE, [4], comm_type=ALL_REDUCE, comm_size=520 * 2**20)]

    folder = write_chakra(tmp_path / "job", [nodes(10, 2000), nodes(100, 10)])
    _, ops = run_workload(folder, None, UALINK, system="ualink-72")
    assert ops[1, "4 n4"]["complete_ns"] > ops[0, "4 n4"]["issue_ns"] > 2e6


def test_a_skip_passes_computations_and_stops_for_the_next_kernel(run_workload):
    """The second message shares the link with the first from 10 ms on."""
    calcs = "".join(f"c{n}: calc 10000 cpu 1\n" + (f"c{n} requires c{n - 1}\n" if n else "")
                    for n in range(1000))
    text = (f"num_ranks 3\nrank 0 {{\na: send {2 * GIB}b to 1\n{calcs}"
            f"b: send {GIB}b to 2 cpu 1\nb requires c999\n}}\n"
            f"rank 1 {{\nr: recv {2 * GIB}b from 0\n}}\nrank 2 {{\nr: recv {GIB}b from 0\n}}\n")
    result, ops = run_workload("two.goal", text, FOUR)
    assert ops[0, "b"]["issue_ns"] == 10e6
    assert ops[0, "b"]["complete_ns"] == pytest.approx(10e6 + 2 * GIB / 64, rel=0.01)
    assert result["time_ns"] == pytest.approx(3 * GIB / 64, rel=0.01)
    assert result["fast_forward"]["skipped_ns"] > 0.6 * result["time_ns"]
