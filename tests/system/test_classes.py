"""Traffic classes, from the issuing engine to the target's memory, and the table of flows."""

import csv

import pytest

from driver import flitwise, outcome, row, simulate

TWO = {"topology.gpus": 8, "link.classes": 2}
WEIGHTED = {"link.class_priority": "weighted", "link.vc_weights": "3,3,1,1"}
CORES = [{"switch.architecture": name, "switch.speedup": speedup}
         for name in ("input_fifo", "voq", "tiled", "shared_buffer") for speedup in (1, 2)]
SLOW_MEMORY = {"gpu.memory_gbyte_per_s": 16, "transaction.target_requests": 64}


def rates(*settings, pattern="incast"):
    result = simulate(f"traffic crossbar --pattern {pattern} --load 1.5 --background {pattern}:1.5:1",
                      "--warmup 5us --duration 10us", TWO, *settings)
    return [each["gbyte_per_s"] for each in result["classes"]]


@pytest.mark.parametrize("spread", ["address_hash", "cell_spray"])
@pytest.mark.parametrize("system", ["gb200-nvl72", "hgx-h100", "ualink-72", "sue-64"])
def test_a_small_load_in_a_strict_class_hardly_notices_an_incast_from_its_own_gpu(system, spread):
    if system == "sue-64" and spread == "cell_spray":
        system = "helios"
    probe = ("latency --src 1 --dst 0 --bytes 8 --samples 30", system, TWO, {"routing.spread": spread})
    idle, beside, within = (simulate(*probe, background)["latency_ns"]["p99"] for background in (
        "", "--warmup 8us --background incast:0.5:1", "--warmup 8us --background incast:0.5:0"))
    assert beside < 1.3 * idle < within


@pytest.mark.parametrize("limit", [*CORES, {"routing.spread": "cell_spray"}, SLOW_MEMORY], ids=str)
def test_classes_share_a_bottleneck_as_their_priority_says(limit):
    first, second = rates(limit)
    assert first > 30 * second
    first, second = rates(limit, WEIGHTED)
    assert first / second == pytest.approx(3, rel=0.05)
    assert first + second == pytest.approx(limit.get("gpu.memory_gbyte_per_s", 64), rel=0.03)


@pytest.mark.parametrize("limit, total", [({}, 64), ({"gpu.compute_gbyte_per_s": 20}, 20)])
def test_they_share_the_source_likewise(limit, total):
    assert rates(limit, pattern="pair") == pytest.approx([total, 0], abs=0.3)
    assert rates(limit, WEIGHTED, pattern="pair") == pytest.approx([0.75 * total, 0.25 * total], rel=0.02)


def test_a_row_passes_the_backlog_of_another_class_unless_it_overlaps_it(run_trace):
    bulk = [row(1, "store", 0, 256 * n, bytes=256, value=n + 1, **{"class": 1}) for n in range(5000)]
    loads = [row(1, "load", 0, 256 * 4999, expect=5000, **{"class": 2}), row(1, "load", 0, 1 << 30)]
    _, ops = run_trace("crossbar", bulk + loads, TWO, {"link.classes": 3, "transaction.tags": 64})
    assert float(ops[-2]["complete_ns"]) > 5000 * 4
    assert float(ops[-1]["complete_ns"]) < 30


def test_an_idle_class_costs_no_memory_bandwidth():
    memory = {"gpu.memory_channels": 32, "gpu.memory_gbyte_per_s": 50}
    result = simulate("traffic crossbar --pattern pair --load 1 --warmup 50us --duration 100us", TWO, memory)
    assert result["throughput"]["gbyte_per_s_per_gpu"] == pytest.approx(50, rel=0.03)


def test_a_busy_strict_class_waits_for_no_grants_of_the_others():
    line = ("traffic crossbar --pattern pair --src 5 --dst 0 --load 0.8 --warmup 20us", TWO,
            {"routing.spread": "cell_spray", "switch.speedup": 2})
    alone, beside = (simulate(*line, other)["latency_ns"]["p50"] for other in (
        "", "--background incast:0.5:1"))
    assert beside < alone + 12


@pytest.mark.parametrize("ahead", [[row(0, "put", 1, bytes=1 << 20)],
                                   [row(0, "store", 1, 256 * n, bytes=256) for n in range(100)]])
def test_a_full_queue_on_one_port_holds_up_no_other(run_trace, ahead):
    mesh = {"topology.kind": "full_mesh", "topology.gpus": 3, "transaction.queue_flits": 8}
    rows = [row(0, "put", 2, bytes=1 << 16)]
    alone, beside = (run_trace("crossbar", before + rows, mesh)[1][-1] for before in ([], ahead))
    assert float(beside["complete_ns"]) == pytest.approx(float(alone["complete_ns"]), abs=2)


def test_a_stream_of_short_operations_does_not_starve_a_long_one(run_trace):
    mesh = {"topology.kind": "full_mesh", "topology.gpus": 3, "transaction.queue_flits": 8}
    result, _ = run_trace("crossbar", [row(0, "put", 1, bytes=1 << 14)], mesh, "--background pair:1")
    # Each of its 64 packets waits for the 128 that the stream may have beyond the limit.
    assert result["time_ns"] < 64 * 132 * 4


def test_flows_add_up_to_the_result(tmp_path):
    line = ("traffic crossbar --op load --class 1 --load 0.3", TWO, "--flows", tmp_path / "flows.csv")
    result = simulate(*line)
    with (tmp_path / "flows.csv").open() as file:
        flows = list(csv.DictReader(file))
    assert list(flows[0]) == ["src", "dst", "class", "operations", "gbyte_per_s", "p50_ns", "p99_ns"]
    assert {(each["src"], each["dst"], each["class"]) for each in flows} == {
        (str(src), str(dst), "1") for src in range(8) for dst in range(8) if src != dst}
    unused, used = result["classes"]
    assert (unused["gbyte_per_s"], used["latency_ns"]) == (0, result["latency_ns"])
    assert sum(float(each["gbyte_per_s"]) for each in flows) == pytest.approx(used["gbyte_per_s"])
    assert used["gbyte_per_s"] == pytest.approx(8 * result["throughput"]["gbyte_per_s_per_gpu"])
    assert sum(int(each["operations"]) for each in flows) * 256 == pytest.approx(used["gbyte_per_s"] * 10_000)
    written = (tmp_path / "flows.csv").read_text()
    assert outcome(simulate(*line, "--threads 2")) == outcome(result)
    assert (tmp_path / "flows.csv").read_text() == written


@pytest.mark.parametrize("block", ["link", "switch_core"])
@pytest.mark.parametrize("priority", [{}, WEIGHTED])
def test_the_rtl_follows(block, priority):
    result = simulate("traffic crossbar --op load --background uniform:0.6:1 --warmup 0ns --duration 1us",
                      TWO, priority, {"topology.gpus": 4, "link.buffer_flits": 8, "phy.ber": 2e-5},
                      "--rtl", block)
    assert result["rtl"]["cycles_compared"] > 0 < result["link"]["packets_poisoned"]


@pytest.mark.parametrize("options, cause", [
    ("--class 1", "link.classes is 1"),
    ("--background uniform:0.5:2 --set link.classes=2", "no traffic class 2"),
    ("--set link.classes=2 --set routing.virtual_channels=2", "multiple of 4"),
    ("--set link.class_priority=weighted", "link.classes above 1"),
    ("--set link.classes=5 --set topology.kind=torus", "at most 16")])
def test_a_class_without_channels_is_refused(options, cause):
    assert cause in flitwise("latency crossbar", options, status=2).stderr
