"""A path delivers its rate at any clock, and describe says what a run gets."""

import pytest

from driver import derived, row, simulate

BOTH_WAYS = [row(0, "put", 1, bytes=2**20), row(1, "put", 0, bytes=2**20)]
PAIR = {"topology.gpus": 2}


def gbyte_per_s(settings):
    result = simulate("traffic crossbar --pattern pair --op put --load 2 --duration 20us", PAIR, settings)
    return result["throughput"]["accepted_load"] * derived("crossbar", PAIR | settings)["gbyte_per_s_per_gpu"]


@pytest.mark.parametrize("architecture", ["input_fifo", "voq", "tiled", "shared_buffer"])
@pytest.mark.parametrize("clock_ghz", [1.01, 1.1, 1.3, 1.99])
def test_a_faster_clock_is_no_slower(run_trace, architecture, clock_ghz):
    """Only the waits for an edge may differ, by a cycle at each of four crossings into a switch or a GPU."""
    slow, fast = (run_trace("crossbar", BOTH_WAYS, PAIR, {"switch.architecture": architecture,
                                                          "switch.clock_ghz": clock})[0]["time_ns"]
                  for clock in (1, clock_ghz))
    assert fast <= slow + 4


@pytest.mark.parametrize("settings", [
    {"switch.clock_ghz": 1.01}, {"switch.clock_ghz": 0.1}, {"switch.clock_ghz": 0.3, "switch.speedup": 1.1},
    {"link.protocol": "ualink", "switch.clock_ghz": 0.25},
    {"link.protocol": "pcie5", "switch.clock_ghz": 0.7}])
def test_a_switch_carries_the_share_that_describe_gives(settings):
    figures = derived("crossbar", PAIR | settings)
    line = figures["tier1.gbyte_per_s"] * figures["tier1.put_efficiency"]
    assert gbyte_per_s(settings) == pytest.approx(line * figures["tier1.switch_share"], rel=0.015)


@pytest.mark.parametrize("protocol", ["nvlink4", "ualink", "pcie5", "pcie6"])
@pytest.mark.parametrize("more", [{}, {"link.cable_m": 30}, {"switch.architecture": "tiled"},
                                  {"switch.forwarding": "store_and_forward", "switch.pipeline_ns": 200}])
def test_the_described_buffer_carries_the_line_rate_and_is_not_much_more(run_trace, protocol, more):
    settings = PAIR | more | {"link.protocol": protocol}
    flits = derived("crossbar", settings)["tier1.line_rate_buffer_flits"]
    ample, described, half = (
        run_trace("crossbar", BOTH_WAYS, settings, {"link.buffer_flits": int(factor * flits)})[0]["time_ns"]
        for factor in (4, 1, 0.5))
    assert described < 1.025 * ample < half
