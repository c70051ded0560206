"""The RTL of the CRC, the FEC, the sprayer, the resequencer and the atomic unit, inside whole systems."""

import random

import pytest

from driver import flitwise, row, simulate, without
from fabrics import TREE

BIT_TRUE = {"topology.gpus": 2, "phy.bit_true": "true", "phy.ber": 1.8e-3}
CELLS = {**TREE, "topology.planes": 2, "routing.spread": "cell_spray", "cells.payload_bytes": 64,
         "phy.ber": 3e-5}
TRAFFIC = "--load 0.3 --warmup 0ns --duration 2us"
RETRY = {"transaction.recovery": "retry", "link.training_ns": 200}
ATOMICS = ["add", "swap", "cas", "min", "max", "and", "or", "xor"]


def in_lockstep(command, *targets):
    """The result with these --rtl options, which must be the result without them."""
    checked = simulate(*command, *(f"--rtl {target}" for target in targets))
    assert checked["rtl"]["cycles_compared"] > 100
    assert without(checked, "host", "rtl") == without(simulate(*command), "host", "rtl")
    return checked


@pytest.mark.parametrize("block", ["crc32", "rs_encoder", "rs_syndrome"])
@pytest.mark.parametrize("system, target, instances",
                         [("ualink-72", "gpu0", 4), ("gb200-nvl72", "switch0.1", 1)])
def test_codes_follow_a_noisy_wire(block, system, target, instances):
    result = in_lockstep(("traffic", system, BIT_TRUE, TRAFFIC), f"{block}@{target}")
    assert result["rtl"]["instances"] == instances
    assert result["phy"]["codewords_uncorrectable"] > 0


def test_codes_follow_a_wire_through_faults():
    faults = "--fault ber=2e-3:gpu0.0@300ns+300ns --fault link_down:gpu0.0@900ns+200ns"
    result = in_lockstep(("traffic ualink-72", BIT_TRUE, RETRY, TRAFFIC, faults),
                         "crc32@gpu0.0", "rs_encoder@gpu0.0", "rs_syndrome@gpu0.0")
    assert result["rtl"]["instances"] == 3


def test_the_crc_needs_no_fec():
    result = in_lockstep(("traffic crossbar", BIT_TRUE, {"phy.ber": 1e-4}, TRAFFIC), "crc32")
    assert result["rtl"]["instances"] == 4 and result["link"]["frames_corrupted"] > 0


@pytest.mark.parametrize("block, edge, target", [
    ("sprayer", "gpu", "@gpu0"), ("sprayer", "gpu", ""), ("sprayer", "switch", "@switch0"),
    ("resequencer", "gpu", "@gpu0"), ("resequencer", "switch", "@switch0.1"), ("resequencer", "switch", "")])
def test_cells_are_sprayed_and_put_in_order(block, edge, target):
    result = in_lockstep(("traffic fat-tree-1024", CELLS, {"cells.edge": edge}, TRAFFIC), block + target)
    assert result["rtl"]["instances"] > 0 and result["link"]["frames_replayed"] > 0


def test_cells_follow_a_fault_that_leaves_holes():
    options = "--op load --load 0.3 --warmup 0ns --duration 6us --fault switch_down:switch3@500ns+900ns"
    result = in_lockstep(("traffic fat-tree-1024", CELLS, RETRY, options), "sprayer", "resequencer")
    assert result["cells"]["holes_expired"] > 0


def test_each_flow_of_a_rack_has_one_resequencer_however_often_it_is_asked_for():
    command = ("traffic gb200-nvl72", {"topology.gpus": 4, "routing.spread": "cell_spray"},
               "--pattern incast --load 0.1 --warmup 0ns --duration 3us")
    assert in_lockstep(command, "resequencer@gpu0", "resequencer@gpu0")["rtl"]["instances"] == 3


def test_every_integer_atomic_passes_through_the_rtl(run_trace):
    rng = random.Random(1)
    numbers = [0, 1, 2**31, 2**32 - 1, 2**32, 2**63, 2**64 - 1]
    rows = [row(rng.randrange(4), f"atomic_{op}", rng.randrange(2), rng.choice([0, size]), bytes=size,
                value=rng.choice(numbers) % 256**size,
                compare=rng.choice(numbers) % 256**size if op == "cas" else "")
            for _ in range(20) for op in ATOMICS for size in (4, 8)]
    checked, checked_ops = run_trace("crossbar", rows, {"topology.gpus": 4}, "--rtl atomic")
    plain, plain_ops = run_trace("crossbar", rows, {"topology.gpus": 4})
    assert checked["rtl"] == {
        "instances": 4, "cycles_compared": len(rows), "fabric": None,
        "blocks": [{"name": "atomic", "instances": 4, "cycles": len(rows), "transfers": len(rows),
                    "idle_instances": 2}]}
    assert (without(checked, "host", "rtl"), checked_ops) == (without(plain, "host", "rtl"), plain_ops)


@pytest.mark.parametrize("target, settings, cause", [
    ("crc32", {}, "phy.bit_true is on"),
    ("rs_encoder", {}, "phy.bit_true is on"),
    ("rs_syndrome@gpu0.1", {**BIT_TRUE, "phy.fec": "rs272"}, "phy.fec is rs544"),
    ("sprayer", {}, "cell_spray"),
    ("resequencer", {}, "cell_spray"),
    ("resequencer@switch0", {"routing.spread": "cell_spray"}, "cells.edge is switch"),
    ("resequencer", {"routing.spread": "cell_spray", "cells.reassembly_packets": 100_000},
     "needs the shape 100000x"),
    ("atomic@switch0", {}, "each GPU"),
    ("atomic@gpu0.1", {}, "not to one of its ports"),
])
def test_rtl_that_has_no_place_is_refused_before_the_run(target, settings, cause):
    refusal = flitwise("latency ualink-72", {"topology.gpus": 2}, settings, "--rtl", target, status=2)
    assert cause in refusal.stderr
