"""The RTL of a switch's blocks follows the model through full runs, and changes no result."""

import pytest

from driver import flitwise, simulate, without

TRAFFIC = "--load 0.9 --warmup 0ns --duration 1us"
EIGHT = {"topology.gpus": 8}
ALL_FOUR = ["switch_core@switch0", "allocator@switch0", "queues@switch0", "arbiter@switch0"]


def assert_follows(command, targets, instances):
    checked = simulate(*command, *(f"--rtl {target}" for target in targets))
    assert checked["rtl"]["instances"] == instances
    assert checked["rtl"]["cycles_compared"] > 300 * instances
    assert without(checked, "host", "rtl") == without(simulate(*command), "host", "rtl")


@pytest.mark.parametrize("system, settings, target, instances", [
    ("crossbar", EIGHT, "switch_core", 1),
    ("crossbar", {"topology.gpus": 6, "switch.iterations": 1}, "switch_core", 1),
    ("crossbar", EIGHT, "queues", 8),
    ("crossbar", EIGHT, "arbiter@switch0.3", 1),
    ("crossbar", {**EIGHT, "switch.architecture": "input_fifo"}, "queues", 8),
    ("crossbar", {**EIGHT, "switch.architecture": "input_fifo"}, "arbiter", 8),
    ("gb200-nvl72", {}, "queues@switch0.71", 1),
])
def test_a_block_alone_changes_nothing(system, settings, target, instances):
    assert_follows(("traffic", system, settings, TRAFFIC), [target], instances)


@pytest.mark.parametrize("system, settings, options", [
    ("crossbar", {"routing.virtual_channels": 4, "switch.output_flits": 1}, "--pattern hotspot"),
    ("crossbar", {"switch.forwarding": "store_and_forward", "switch.output_flits": 1}, "--pattern incast"),
    ("gb200-nvl72", {}, "--op load"),
    # A frame brings an input several small packets at once.
    ("ualink-72", {"phy.ber": 1.8e-3}, "--bytes 32"),
    ("ualink-72", {}, "--fault link_down:gpu1.0@400ns"),
    ("ualink-72", {"routing.spread": "cell_spray", "cells.edge": "gpu"}, ""),
    ("crossbar", {"routing.spread": "cell_spray", "cells.edge": "switch"}, ""),
])
def test_all_blocks_of_a_switch_together_change_nothing(system, settings, options):
    assert_follows(("traffic", system, EIGHT, settings, TRAFFIC, options), ALL_FOUR, 18)


def test_the_core_shares_its_outputs_with_the_reduction_unit():
    command = ("collective gb200-nvl72 all_reduce --algorithm in_switch --protocol ll -b 256K -e 256K", EIGHT)
    assert_follows(command, ["switch_core@switch0"], 1)


@pytest.mark.parametrize("settings, target, says", [
    ({}, "switch_core", "needs the shape 72x2x256"),
    ({**EIGHT, "link.buffer_flits": 4000}, "switch_core", "needs the shape 8x2x8000"),
    ({"routing.virtual_channels": 4}, "queues", "needs the shape 288x512"),
    ({**EIGHT, "switch.iterations": 5}, "switch_core", "1 to 4 iterations"),
    ({**EIGHT, "switch.architecture": "input_fifo"}, "switch_core", "architecture is voq"),
    ({**EIGHT, "switch.architecture": "tiled"}, "queues", "input_fifo or voq"),
    ({**EIGHT, "switch.architecture": "shared_buffer"}, "arbiter", "input_fifo or voq"),
    (EIGHT, "switch_core@switch0.1", "belongs to a chip"),
    (EIGHT, "queues@gpu0", "there is no queues there"),
    (EIGHT, "arbiter@switch0.8", "ports 0 to 7"),
])
def test_a_block_that_does_not_fit_is_refused(settings, target, says):
    assert says in flitwise("latency crossbar", settings, "--rtl", target, status=2).stderr
