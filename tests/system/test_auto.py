"""Without NCCL's tuning, `auto` is at most 1.3 times slower than the best method that it considers.

FLITWISE_LARGE=1 draws twenty times as many cases, with vectors of up to 8 MiB.
"""

import os
import random

import pytest

from driver import simulate
from test_topologies import custom, topology

LARGE = bool(os.environ.get("FLITWISE_LARGE"))
PROTOCOLS = ("ll", "ll128", "simple")
# A preset, its GPUs, and what is changed.
FABRICS = {
    "nodes": ("scale-out-400g", 16, {"topology.gpus": 16}),
    "cube_mesh": ("dgx-1", 8, {"collective.tuning": "fastest"}),
    "full_mesh": ("mi300x", 8, {}),
    "pcie": ("pcie-tree", 8, {}),
    "torus": ("ualink-72", 12, topology("torus", 12, dimensions="4,3")),
    "dragonfly": ("ualink-72", 12, topology("dragonfly", 12, gpus_per_leaf=2, leaves_per_group=2)),
    "thin_tree": ("crossbar", 12, topology("fat_tree", 12, gpus_per_leaf=4, spines=1)),
    "hashed": ("ualink-72", 8, {"topology.gpus": 8, "routing.spread": "flow_hash"}),
    "lopsided": ("ualink-72", 8, {"tier2.phy.lanes": 1} | custom(
        8, "gpu0..5 switch0 x2", "gpu6..7 switch1", "switch0 switch1 tier2")),
}


def considered(name, reduces):
    if name in ("alltoall", "sendrecv", "gather", "scatter"):
        return [("direct", "ll"), ("direct", "simple")]
    algorithms = ["ring"] if name in ("all_gather", "reduce_scatter") else ["ring", "tree"]
    return ([(algorithm, protocol) for algorithm in algorithms for protocol in PROTOCOLS]
            + [("in_switch", "simple")] * (reduces and name == "all_reduce"))


def time_us(*arguments):
    return simulate("collective", *arguments)["rows"][0]["time_us"]


@pytest.mark.parametrize("seed", range(40 if LARGE else 2))
@pytest.mark.parametrize("fabric", FABRICS)
def test_auto_is_near_the_best_method_on_any_topology(fabric, seed):
    system, gpus, settings = FABRICS[fabric]
    draw = random.Random(f"{fabric} {seed}")
    name = "all_reduce" if seed % 2 == 0 else draw.choice(
        ["all_gather", "reduce_scatter", "broadcast", "reduce", "alltoall", "sendrecv", "gather", "scatter"])
    members = draw.choice([range(gpus), draw.sample(range(gpus), draw.randint(2, gpus))])
    size = int(2 ** draw.uniform(12, 23 if LARGE else 19.5))
    command = (system, name, f"-b {size} -e {size} -g", ",".join(map(str, members)), settings,
               {"collective.tree_min_ranks": 2})
    best = min(time_us(*command, "--algorithm", algorithm, "--protocol", protocol)
               for algorithm, protocol in considered(name, reduces=system == "crossbar"))
    assert time_us(*command) <= 1.3 * best


def test_auto_sees_that_a_tree_crowds_the_nics_of_two_nodes():
    command = "scale-out-400g all_reduce -g 16 -b 16M -e 16M --set collective.tuning=fastest"
    assert time_us(command) <= time_us(command, "--algorithm ring")


def test_long_slices_for_one_neighbour_do_not_hold_up_those_for_the_others():
    command = "dgx-1 broadcast -b 4M -e 4M --set collective.tuning=fastest"
    assert time_us(command, "--protocol ll128") == pytest.approx(time_us(command), rel=0.05)


@pytest.mark.parametrize("name, size", [("sendrecv", 5878), ("alltoall", 4601)])
def test_without_software_costs_a_short_message_goes_without_the_flags_that_double_its_bytes(name, size):
    command = f"crossbar {name} -g 6 -b {size} -e {size}"
    assert time_us(command) == time_us(command, "--protocol simple") < time_us(command, "--protocol ll")
