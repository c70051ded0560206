"""How the spreading policies load paths, keep order, and protect a victim."""

import random

import pytest

from driver import accepted_load, flitwise, outcome, row, simulate
from fabrics import TREE

CELLS = {"routing.spread": "cell_spray"}
POLICIES = {name: {"routing.spread": name} for name in ("flow_hash", "address_hash", "packet_spray",
                                                        "adaptive")}
POLICIES |= {"cells_in_gpus": CELLS, "cells_in_switches": {**CELLS, "cells.edge": "switch"}}
TREE_64 = {"topology.gpus": 64, "topology.gpus_per_leaf": 8, "topology.spines": 8}


def stage_ns(result, stage):
    return sum(each["ns"] for each in result["path"] if each["stage"] == stage)


@pytest.mark.parametrize("policy, least, most", [
    ("flow_hash", 0.4, 0.65), ("adaptive", 0.9, 1), ("cells_in_gpus", 0.9, 1), ("cells_in_switches", 0.9, 1)])
def test_a_permutation_collides_only_under_flow_hash(policy, least, most):
    """Where the edge is in the switch, its grants share the crossbar's ports, which then need a speed-up."""
    speedup = {"switch.speedup": 2 if policy == "cells_in_switches" else 1}
    assert least < accepted_load("fat-tree-1024 --pattern permutation --load 1 --warmup 3us --duration 3us",
                                 TREE_64, POLICIES[policy], speedup) < most


@pytest.mark.parametrize("cell_bytes, header", [(256, 64), (128, 16), (64, 8)])
def test_each_cell_pays_its_header(cell_bytes, header):
    settings = {"topology.gpus": 2, "link.slot_bytes": 8, "switch.speedup": 4, "switch.clock_ghz": 4,
                "cells.payload_bytes": cell_bytes, "cells.header_bytes": header, "cells.grant_bytes": 65536}
    measured = accepted_load("crossbar --pattern pair --load 1 --warmup 20us --duration 100us", CELLS,
                             settings)
    assert measured == pytest.approx(cell_bytes / (cell_bytes + header), rel=0.02)


@pytest.mark.parametrize("packets", [1, 4, 8])
def test_the_reassembly_buffer_bounds_what_is_under_way(packets):
    """A grant takes 2 x 504 + 1 ns to its source, and a packet 2 x 507 + 1 ns to come."""
    result = simulate("traffic crossbar --pattern pair --load 1 --warmup 10us --duration 200us", CELLS,
                      {"topology.gpus": 2, "link.cable_m": 100, "cells.reassembly_packets": packets})
    assert result["throughput"]["accepted_load"] == pytest.approx(4 * packets / 2024, rel=0.03)
    assert result["cells"]["reassembly_peak_packets"] == packets


@pytest.mark.parametrize("edge", ["gpu", "switch"])
def test_waiting_for_a_grant_and_for_order_are_stages(edge):
    result = simulate("traffic fat-tree-1024 --op load --pattern shift --shift 4 --load 0.2 --duration 3us "
                      "--fault ber=1e-4:switch3@0", TREE, CELLS, {"cells.edge": edge, "link.cable_m": 4})
    assert stage_ns(result, "grant") > 0 and stage_ns(result, "reorder") > 0
    assert sum(each["ns"] for each in result["path"]) == pytest.approx(result["latency_ns"]["mean"])


def overlapping_accesses(rng, gpus):
    """Each GPU overwrites and reads back a few regions of its own."""
    rows, memory = [], {}
    for step in range(1, 1500):
        src, dst, region = rng.randrange(gpus), rng.randrange(gpus), rng.randrange(3)
        address, op = 2**16 * src + 2048 * region, rng.choice(["store", "put", "load", "atomic_add"])
        old = memory.get((dst, address), 0)
        memory[dst, address] = {"load": old, "atomic_add": old + step}.get(op, step)
        rows.append(row(src, op, dst, address, bytes=8 if op == "atomic_add" else rng.choice([8, 700]),
                        time_ns=2 * step, value="" if op == "load" else step,
                        expect=old if op in ("load", "atomic_add") else ""))
    return rows


@pytest.mark.parametrize("policy", POLICIES)
def test_order_holds_with_replays_on_the_way(run_trace, policy):
    settings = {**TREE, "topology.planes": 2, "phy.ber": 3e-5, "tier2.link.cable_m": 9, **POLICIES[policy]}
    if "cells" in policy:
        settings |= {"cells.payload_bytes": 64, "cells.reassembly_packets": 6}
    rows = overlapping_accesses(random.Random(1), 8)
    result, _ = run_trace("fat-tree-1024", rows, settings)
    assert result["link"]["frames_replayed"] > 0
    assert result["cells"]["reassembly_peak_packets"] <= result["cells"]["reassembly_packets"]
    assert outcome(run_trace("fat-tree-1024", rows, settings, "--window 1ns --chip-order reverse")[0]) == \
        outcome(result)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("policy", ["adaptive", "cells_in_gpus", "cells_in_switches"])
def test_holes_expire_and_retries_fill_them(run_trace, policy, seed):
    rng = random.Random(seed)
    settings = {**TREE, "transaction.recovery": "retry", "link.training_ns": 200, **POLICIES[policy]}
    faults = (f"--fault switch_down:switch3@{rng.randrange(300, 1500)}ns+900ns "
              f"--fault link_down:gpu{seed}.0@{rng.randrange(300, 2500)}ns+700ns")
    result, _ = run_trace("fat-tree-1024", overlapping_accesses(rng, 8), settings, faults)
    assert result["transaction"]["retries"] > 0
    assert (result["cells"]["holes_expired"] > 0) == ("cells" in policy)


def test_grants_protect_a_victim_beside_an_incast():
    def victim(policy):
        return accepted_load("fat-tree-1024 --pattern pair --src 9 --dst 1 --load 0.8",
                             "--background incast:0.5", TREE_64, POLICIES[policy]) / 0.8
    assert victim("cells_in_gpus") > 0.9
    assert victim("packet_spray") < 0.2


def test_grants_are_paced_by_what_cells_take_on_the_wire():
    framing = {"link.frame_overhead_bytes": 64, "cells.reassembly_packets": 1024}
    assert accepted_load("fat-tree-1024 --pattern pair --src 9 --dst 1 --load 0.5 --background incast:0.5 "
                         "--warmup 10us --duration 20us", TREE_64, CELLS, framing) > 0.9 * 0.5


def test_grants_share_an_egress_equally(run_trace):
    rows = [row(src, "put", 0, 2**20 * src, bytes=2**19) for src in range(1, 8)]
    ends = [float(op["complete_ns"]) for op in run_trace("fat-tree-1024", rows, TREE, CELLS)[1]]
    assert min(ends) == pytest.approx(max(ends), rel=0.05)
    assert max(ends) == pytest.approx(7 * 2**19 / 64, rel=0.05)


def test_adaptive_routing_avoids_a_path_that_replays_slow_down():
    def load(policy):
        return accepted_load("crossbar --pattern pair --load 0.7 --fault ber=2e-4:gpu1.0@0",
                             {"topology.gpus": 2, "topology.planes": 4}, POLICIES[policy])
    assert load("adaptive") == pytest.approx(0.7, rel=0.03)
    assert load("packet_spray") < 0.55


@pytest.mark.parametrize("settings, cause", [
    ({"cells.edge": "switch"}, "one link from a GPU"), ({"routing.virtual_channels": 16}, "at most 14")])
def test_a_fabric_that_cannot_carry_cells_is_refused(settings, cause):
    assert cause in flitwise("latency hgx-h100", CELLS, settings, status=2).stderr


CELL_TREE = {"topology.gpus": 16, "topology.gpus_per_leaf": 4, "topology.spines": 4,
             "routing.spread": "cell_spray"}


def test_a_first_window_spares_an_idle_access_the_round_trip_of_a_grant():
    sprayed, windowed, granted = (
        simulate("latency fat-tree-1024 --dst 15", CELL_TREE, change)["latency_ns"]["mean"]
        for change in ({"routing.spread": "packet_spray"}, {}, {"cells.window_packets": 0}))
    assert windowed == sprayed
    assert granted == pytest.approx(sprayed + 4 * (4 * 4 + 3), abs=4)


def test_cells_are_filled_across_packets_and_framed_lightly():
    result = simulate("traffic fat-tree-1024 --pattern shift --shift 4 --load 1 --bytes 1K --duration 50us",
                      CELL_TREE, {"link.protocol": "ethernet_400g", "gpu.compute_packet_bytes": 1024,
                                  "switch.speedup": 2})
    # A turn is 8 packets with 16 B of header, in 33 cells with 16 B of header and framing. The same wire
    # takes 8 responses of 8 B, a grant, and 8 B of ACK in every 2 KiB.
    share = 8192 / (8 * 1040 + 33 * 16 + 8 * 8 + 16) * (1 - 8 / 2048)
    assert result["throughput"]["accepted_load"] == pytest.approx(share, rel=0.01)
    assert result["cells"]["grants"] + result["cells"]["requests"] < result["cells"]["sent"] / 20


def test_a_gpu_with_two_edges_in_one_network_is_refused():
    wiring = {"topology.kind": "custom", "topology.gpus": 2, "routing.spread": "cell_spray",
              "cells.edge": "switch", "topology.links": "gpu0..1 switch0..1, switch0 switch1"}
    assert "switches that are joined" in flitwise("latency crossbar", wiring, status=2).stderr


def test_adaptive_routing_counts_responses_that_wait_for_a_full_port(run_trace):
    """The link's own queues are all full, so only what waits behind them tells the ports apart."""
    def time_ns(policy):
        system = {"topology.gpus": 4, "topology.planes": 2, "topology.links_per_plane": 2,
                  "link.protocol": "pcie5", "link.control_interval_ns": 60, "switch.pipeline_ns": 30,
                  "gpu.clock_ghz": 1.5} | POLICIES[policy]
        return run_trace("crossbar", [row(0, "get", 1, 0, bytes=2**20)], system)[0]["time_ns"]
    assert time_ns("adaptive") < 1.03 * time_ns("packet_spray")
