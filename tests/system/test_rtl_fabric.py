"""--rtl fabric: the same job on hardware that is all RTL, on a clock of its own."""

import json
import random

import pytest

from driver import ROOT, flitwise, row, simulate, without, write_trace

RTL = "--rtl fabric"
PAIR = {"topology.gpus": 2}


def test_idle_accesses_take_the_same_cycles_at_every_hop(run_trace):
    """Each alone, at its own place in a codeword, between ports whose codewords are not in step."""
    rng, rows = random.Random(1), []
    for op, size in [("load", 256), ("store", 256), ("atomic_add", 8), ("atomic_cas", 4), ("load", 1),
                     ("store", 21), ("get", 100), ("put", 200)]:
        src, dst = rng.sample(range(8), 2)
        rows.append(row(src, op, dst, 256 * len(rows), bytes=size, time_ns=707 * len(rows),
                        value="" if op in ("load", "get") else 7, compare=0 if op == "atomic_cas" else ""))
    rows.append(row(3, "load", 3, 0, bytes=8, time_ns=707 * len(rows)))
    fabric = run_trace("reference-rtl", rows, RTL)[0]["rtl"]["fabric"]
    assert (fabric["operations"], fabric["largest_difference_ns"]) == (len(rows), 0)
    assert len(fabric["path"]) == 9
    assert all(0 < step["rtl_ns"] == pytest.approx(step["model_ns"]) for step in fabric["path"])


def test_latency_prints_both_times_and_the_rtl_changes_no_result(tmp_path):
    line = ("latency reference-rtl --op store --samples 3", PAIR,
            {"switch.forwarding": "store_and_forward", "link.cable_m": 7.1})
    done = flitwise(*line, RTL, "--json", tmp_path / "result.json")
    assert "Model (ns)  RTL (ns)" in done.stdout
    result = json.loads((tmp_path / "result.json").read_text())
    assert without(result, "host", "rtl") == without(simulate(*line), "host", "rtl")
    busy = {block["name"]: block["instances"] for block in result["rtl"]["blocks"] if block["transfers"]}
    assert busy == {"endpoint": 2, "port": 4, "tiled_switch": 1}


@pytest.mark.parametrize("load, settings", [(0.5, {}), (0.9, {}), (0.9, {"link.flow_control": "pause"})])
def test_loaded_fabrics_agree_within_2_percent(load, settings):
    result = simulate("traffic reference-rtl --warmup 2us --duration 6us --load", load, settings, RTL)
    fabric = result["rtl"]["fabric"]
    assert fabric["operations"] > 1500
    assert fabric["mean_latency_ratio"] == pytest.approx(1, abs=0.02)
    assert fabric["throughput_ratio"] == pytest.approx(1, abs=0.02)


def test_waits_and_local_loads_run_too():
    fabric = simulate("run reference-rtl", ROOT / "traces" / "ping_pong.csv", PAIR, RTL)["rtl"]["fabric"]
    assert (fabric["largest_difference_ns"], fabric["throughput_ratio"]) == (0, 1)


def test_data_survive_burst_errors_a_lost_lane_and_a_retrain(run_trace):
    """Requests are lost with the link, some after they have taken effect."""
    rows = []
    for src in (1, 2):
        for i in range(60):
            value = (src << 56) + 0x01020304050607 * i
            rows += [row(src, "put", 0, (src << 20) + 1021 * i, bytes=1000, value=value),
                     row(src, "atomic_add", 0, 8 * i, value=1)]
        rows += [row(src, "fence"), row(src, "atomic_add", 0, 0x1000, value=1)]
    rows += [row(0, "wait", 0, 0x1000, value=2), *(row(0, "load", 0, 8 * i, expect=2) for i in range(60))]
    faults = "--fault lane_down:gpu2.0@500ns --fault link_down:gpu1.0@2500ns+1us"
    noisy = {"topology.gpus": 3, "phy.ber": 3e-3, "phy.burst_probability": 0.5}
    fabric = run_trace("reference-rtl", rows, noisy, faults, RTL)[0]["rtl"]["fabric"]
    assert fabric["bytes_read_back"] >= 2 * 60 * 1000
    assert min(fabric[count] for count in
               ("codewords_lost", "packets_poisoned", "links_retrained", "requests_repeated")) > 0


@pytest.mark.parametrize("setting, place", [
    ("phy.fec_processing_ns=81", "request cable1"), ("switch.pipeline_ns=6", "request hop1"),
    ("gpu.memory_latency_ns=2", "request dst")])
def test_one_more_cycle_in_the_model_fails(setting, place):
    done = flitwise("latency reference-rtl --set", setting, PAIR, RTL, status=4)
    assert f"{place} takes" in done.stderr and f"note: {setting.split('=')[0]} is" in done.stderr


def test_a_slower_model_fails_under_load():
    done = flitwise("traffic reference-rtl --warmup 1us --duration 2us --set switch.pipeline_ns=25", PAIR,
                    RTL, status=4)
    assert "mean latency is 0.9" in done.stderr


def test_gpus_with_unlike_work_excuse_no_large_difference(tmp_path):
    rows = [*(row(0, "load", 1, 256 * i, bytes=256) for i in range(20)), row(1, "load", 1, 0, bytes=8)]
    trace = write_trace(tmp_path / "trace.csv", rows)
    done = flitwise("run reference-rtl --set phy.fec_processing_ns=120", trace, PAIR, RTL, status=4)
    assert "mean latency is 0.8" in done.stderr


def test_a_fault_that_never_strikes_excuses_nothing():
    flitwise("latency reference-rtl --set gpu.on_die_ns=7 --fault link_down:gpu0.0@1ms+1us", PAIR, RTL,
             status=4)


@pytest.mark.parametrize("when", ["100ns+35us", "700ns"])
def test_a_link_that_is_too_noisy_is_no_stall(when):
    result = simulate(f"latency reference-rtl --op store --fault ber=1e-2:gpu0.0@{when}", PAIR, RTL)
    assert result["rtl"]["fabric"]["bytes_read_back"] == 256


@pytest.mark.parametrize("line, named", [
    ("latency reference-rtl --set transaction.max_retries=1", "transaction.max_retries is 1"),
    ("latency gb200-nvl72", "reference-rtl describes the RTL"),
    ("latency reference-rtl --set link.slot_bytes=40", "link.slot_bytes is 40, and in the RTL 20"),
    ("latency reference-rtl --set link.buffer_flits=2000", "at most 1008"),
    ("latency reference-rtl --set link.training_ns=10", "longer than a round trip"),
    ("latency reference-rtl --set topology.gpus=32", "switch.tile_ports"),
    ("latency reference-rtl --fault link_down:gpu3.0@1us", "+DURATION"),
    ("collective reference-rtl all_reduce -b 1K -e 1K", "no kernels"),
])
def test_what_the_rtl_cannot_be_is_refused(line, named):
    assert named in flitwise(line, RTL, status=2).stderr


@pytest.mark.parametrize("rows, named", [
    ([row(0, "atomic_add", 1, 0, bytes=4, value=1, dtype="fp32")], "floating-point"),
    ([row(0, "load", 1, 0, time_ns=3e6)], "the RTL runs up to 2000"),
])
def test_what_the_rtl_cannot_run_is_refused(rows, named, tmp_path):
    trace = write_trace(tmp_path / "trace.csv", rows)
    assert named in flitwise("run reference-rtl", trace, PAIR, RTL, status=2).stderr
