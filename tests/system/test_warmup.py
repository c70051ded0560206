"""Measurement starts once the fabric has settled."""

import json

import pytest

from driver import flitwise, outcome, simulate

EIGHT = "crossbar --set topology.gpus=8"
FAR = f"{EIGHT} --set link.cable_m=500 --set link.buffer_flits=65536"


def throughput(*arguments):
    return simulate("traffic", *arguments)["throughput"]


def test_a_light_load_on_a_slow_fabric_is_accepted():
    found = throughput("scale-out-400g --load 0.01")
    assert found["accepted_load"] == pytest.approx(0.01, rel=0.03)
    assert not found["saturated"]


@pytest.mark.parametrize("op", ["store", "load"])
def test_long_cables_are_filled_first(op):
    found = throughput(FAR, "--load 0.2 --op", op)
    assert found["accepted_load"] == pytest.approx(0.2, rel=0.05)
    assert not found["saturated"]


@pytest.mark.parametrize("delay", ["phy.serdes_ns", "link.medium_ns", "switch.pipeline_ns", "gpu.on_die_ns",
                                   "gpu.memory_latency_ns"])
def test_a_delay_of_any_kind_is_waited_out(delay):
    found = throughput(EIGHT, "--load 0.1", {delay: 12_000, "link.buffer_flits": 65536})
    assert found["warmup_ns"] > 12_000
    assert found["accepted_load"] == pytest.approx(0.1, rel=0.07)
    assert not found["saturated"]


def test_the_summary_gives_the_warmup():
    assert "after a warm-up of 3500 ns" in flitwise("traffic", EIGHT, "--warmup 3.5us --duration 1us").stdout


@pytest.mark.parametrize("line", [EIGHT, f"{EIGHT} --load 1e-9", "hgx-h100 --load 0.1"])
def test_a_quick_fabric_needs_the_least_warmup(line):
    assert throughput(line, "--duration 1us")["warmup_ns"] == 2000


def test_long_operations_are_given_time_to_queue():
    assert throughput(EIGHT, "--bytes 256K --duration 20us")["warmup_ns"] > 10 * 256 * 1024 / 64


def test_operations_that_outlast_all_patience_are_noted():
    result = simulate("traffic", EIGHT, "--pattern pair --bytes 1G")
    assert result["throughput"]["warmup_ns"] < 130_000
    assert any("had not settled" in note for note in result["notes"])


@pytest.mark.parametrize("load", [0.15, 1, 10])
def test_an_overload_ends_promptly_at_the_rate_of_its_bottleneck(load):
    found = throughput(EIGHT, "--pattern incast --load", load)
    assert found["accepted_load"] == pytest.approx(1 / 7, rel=0.01)
    assert found["warmup_ns"] < 30_000


def test_a_longer_warmup_is_advised_only_where_one_was_set():
    def advised(*arguments):
        return any("raise --warmup" in note for note in simulate("traffic", *arguments)["notes"])

    assert advised(FAR, "--load 0.2 --warmup 2us")
    assert not advised(EIGHT, "--pattern pair --src 1 --dst 0 --load 10 --background incast:1")


def test_an_overload_of_long_operations_is_saturated():
    assert throughput("hgx-h100 --op put --bytes 64K --load 1")["saturated"]


@pytest.mark.parametrize("load", [0.05, 0.3, 0.6, 2])
def test_a_few_long_operations_are_saturated_only_beyond_line_rate(load):
    line = f"{EIGHT} --pattern shift --op put --bytes 256K --load {load}"
    assert {throughput(line, "--seed", seed)["saturated"] for seed in range(1, 11)} == {load > 1}


@pytest.mark.parametrize("time, noted", [("0ns", False), ("1us", True), ("8us", False)])
def test_a_fault_whose_onset_is_not_measured_is_noted(time, noted):
    notes = simulate("traffic", EIGHT, f"--load 0.1 --fault ber=1e-9:gpu0.0@{time}")["notes"]
    assert any("during the warm-up" in note for note in notes) == noted


def test_a_fault_in_the_warmup_is_waited_out():
    found = throughput("hgx-h100 --load 0.1 --fault link_down:gpu0.0@1us --set fault.detection_ns=5000",
                       "--set transaction.recovery=retry")
    assert found["warmup_ns"] > 7000
    assert found["accepted_load"] == pytest.approx(0.1, rel=0.02)


@pytest.mark.parametrize("line", ["traffic scale-out-400g --load 0.01 --duration 2us",
                                  f"traffic {EIGHT} --pattern pair --background incast:0.5 --duration 2us",
                                  f"latency {FAR} --samples 3 --background uniform:0.2"])
def test_a_run_equals_one_with_the_warmup_that_it_reports(line):
    found = outcome(simulate(line))
    assert found["throughput"]["warmup_ns"] > 2000
    for other in (f"--warmup {found['throughput']['warmup_ns']}ns", "--warmup auto --threads 2",
                  "--warmup auto --window 1ns --chip-order shuffled"):
        assert outcome(simulate(line, other)) == found


def test_a_latency_probe_meets_the_queues_of_a_settled_background():
    def latency(options):
        line = f"latency {EIGHT} --src 1 --dst 0 --op store --background incast:0.2"
        return simulate(line, options)["latency_ns"]["mean"]

    assert latency("") == pytest.approx(latency("--warmup 100us"), rel=0.1)
    assert latency("") > 1.5 * latency("--warmup 2us")


def test_the_timeline_starts_at_the_end_of_the_warmup(tmp_path):
    path = tmp_path / "timeline.json"
    warmup_ns = throughput(FAR, "--load 0.2 --duration 20us --timeline", path)["warmup_ns"]
    first_us = min(event["ts"] for event in json.loads(path.read_text())["traceEvents"] if "ts" in event)
    assert 0 <= 1000 * first_us - warmup_ns < 100
