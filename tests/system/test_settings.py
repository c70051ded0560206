"""No setting is ignored."""

import functools
import re

import pytest

from driver import flitwise, outcome, row, simulate, write_trace

BASE = {"topology.kind": "fat_tree", "topology.gpus": 6, "topology.gpus_per_leaf": 3, "topology.spines": 2,
        "topology.planes": 2, "link.cable_m": 1, "phy.fec": "rs544", "phy.ber": 1.7e-3}
CHANGES = {
    "topology.gpus": 8, "topology.planes": 1, "topology.links_per_plane": 2, "topology.gpus_per_leaf": 2,
    "topology.spines": 1, "topology.links_per_spine": 2,
    "phy.lanes": 2, "phy.lane_gbit_per_s": 100, "phy.serdes_ns": 9, "phy.fec": "rs272",
    "phy.fec_interleave": 2, "phy.fec_processing_ns": 9, "phy.ber": 0,
    "link.cable_m": 9, "link.ns_per_m": 9, "link.slot_bytes": 32, "link.frame_overhead_bytes": 8,
    "link.buffer_flits": 8, "link.sequence_bits": 3, "link.replay_frames": 2, "link.replay_timeout_ns": 20,
    "packet.flit_bytes": 32, "packet.payload_unit_bytes": 128, "packet.read_request_bytes": 80,
    "packet.write_header_bytes": 80, "packet.read_header_bytes": 80, "packet.write_response_bytes": 80,
    "transaction.tags": 2, "transaction.target_requests": 1, "transaction.queue_flits": 1,
    "switch.architecture": "input_fifo", "switch.clock_ghz": 2, "switch.pipeline_ns": 9,
    "switch.iterations": 1, "switch.speedup": 2, "switch.output_flits": 1,
    "gpu.clock_ghz": 0.3, "gpu.on_die_ns": 9, "gpu.compute_packet_bytes": 64, "gpu.compute_gbyte_per_s": 9,
    "gpu.copy_packet_bytes": 64, "gpu.copy_gbyte_per_s": 9, "gpu.engine_contexts": 1,
    "gpu.write_gbyte_per_s": 9,
    "gpu.engine_turn_bytes": 256, "gpu.memory_bytes": 2**36, "gpu.memory_latency_ns": 9,
    "gpu.memory_gbyte_per_s": 9, "gpu.atomic_ns": 90, "routing.spread": "flow_hash",
    "link.protocol": "nvlink2", "link.medium": "lpo", "link.medium_ns": 9,
    "link.control_bytes": 8, "link.control_interval_ns": 50, "link.classes": 2,
    "link.vc_weights": 3, "packet.pack_bytes": 1024, "routing.virtual_channels": 4,
    "gpu.compute_requests": 2, "gpu.copy_requests": 2, "phy.burst_probability": 0.3, "phy.bit_true": "true",
}
NOISE = "latency crossbar --fault ber=0.5:gpu1.0@1ns"
OUTAGE = "latency crossbar --fault link_down:gpu1.0@1ns+1us --set transaction.recovery=retry"
INCAST = "traffic crossbar --pattern incast --duration 1us --set topology.gpus=4"
FLAPPING = "latency crossbar --bytes 1M --op put --set phy.ber=1e-3 --set link.max_replays=1"
RING = "collective crossbar all_reduce -g 4 -b 1M --algorithm ring --set gpu.on_die_ns=50 --protocol"
IN_SWITCH = "collective crossbar all_reduce -g 4 -e 1K --algorithm in_switch --protocol simple"
ALLTOALL = "collective crossbar alltoall -g 4 -b 256K -e 256K"
AUTO = "collective crossbar all_reduce -g 12 -e 1K --set switch.reduction_entries=0 --set gpu.on_die_ns=200"
MOE = "moe crossbar -g 4 --tokens 8"
BY_NODE = f"{MOE} --method by_node"
ACROSS = "--set topology.gpus=4 --set topology.gpus_per_node=2"
# Those that show only in another run: its command, the change, and the exit status.
SPECIAL = {
    "topology.kind": ("latency crossbar --dst 71", "fat_tree", 0),
    "link.framing": ("latency crossbar", "fixed", 0),
    "link.frame_bytes": ("latency ualink-72", 256, 0),
    "traffic.posted_stores": ("traffic crossbar --pattern pair", "false", 0),
    "run.stall_ns": (f"{NOISE} --set link.max_replays=65535 --set run.stall_ns=1000", 7000, 3),
    "link.max_replays": (NOISE, 3, 5),
    "link.training_ns": (OUTAGE, 9, 0),
    "link.shared_flits": (f"{INCAST} --set link.buffer_flits=4", 9, 0),
    "link.flow_control": (INCAST, "pause", 0),
    "link.headroom_flits": (f"{INCAST} --set link.flow_control=pause", 99, 0),
    "routing.channel_by": (f"{INCAST} --set routing.virtual_channels=4 --background uniform:0.5",
                           "stream", 0),
    "link.class_priority": (f"{INCAST} --set link.classes=2 --background incast:1:1", "weighted", 0),
    "transaction.recovery": ("latency crossbar --fault link_down:gpu1.0@1ns", "retry", 5),
    "transaction.timeout_ns": (NOISE, 9, 5),
    "transaction.max_retries": (f"{FLAPPING} --set transaction.recovery=retry", 2, 5),
    "fault.detection_ns": (OUTAGE, 9, 0),
    "fault.notification_ns": (OUTAGE, 9, 0),
    "fault.reduction_stuck_bits": (f"{IN_SWITCH} --check --set fault.reduction_stuck_bits=1", 2**31, 4),
    "routing.detours": ("traffic mi300x --duration 1us --load 0.05 --fault link_down:gpu0.0@0 "
                        "--fault gpu_down:gpu7@0", "false", 5),
    **{f"memory_node.{key}": ("traffic crossbar --pattern pool --duration 1us --set topology.memory_nodes=1 "
                              "--set topology.gpus=4 --set memory_node.memory_gbyte_per_s=50", 9, 0)
       for key in ("on_die_ns", "memory_latency_ns", "memory_gbyte_per_s", "memory_channels")},
    "gpu.memory_channels": (f"{INCAST} --set gpu.memory_gbyte_per_s=50", 8, 0),
    "switch.reduction_entries": (IN_SWITCH, 1, 0),
    "switch.reduction_gbyte_per_s": (IN_SWITCH, 9, 0),
    **{f"collective.{key}": (command, value, 0) for key, command, value in [
        ("channels", f"{RING} simple", 2), ("channel_gbyte_per_s", f"{RING} simple", 1),
        ("window_bytes", f"{RING} simple --set collective.channels=1", 1),
        ("slots", f"{RING} ll --set collective.channels=1", 4),
        ("ll_slice_bytes", f"{RING} ll", 512), ("ll128_slice_bytes", f"{RING} ll128", 480),
        ("simple_slice_bytes", f"{RING} simple", 512), ("poll_ns", f"{RING} ll", 9),
        ("fence_ns", f"{RING} simple", 9), ("ll_launch_ns", f"{RING} ll", 9),
        ("ll128_launch_ns", f"{RING} ll128", 9), ("simple_launch_ns", f"{RING} simple", 9),
        ("in_switch_launch_ns", IN_SWITCH, 9), ("channels_per_peer", ALLTOALL, 1),
        ("p2p_channel_bytes", ALLTOALL, 1 << 20),
        ("p2p_gbyte_per_s", ALLTOALL, 1), ("p2p_launch_ns", ALLTOALL, 9), ("moe_channels", MOE, 1),
        ("moe_gbyte_per_s", MOE, 1), ("dispatch_launch_ns", MOE, 9), ("combine_launch_ns", MOE, 9),
        ("launch_ns", f"{RING} ll", 9), ("peer_ns", ALLTOALL, 9), ("host_ns", ALLTOALL, 1e5),
        ("host_channel_ns", ALLTOALL, 1e5), ("ll_share", f"{RING} ll", 0.01), ("combine_tokens", MOE, 8),
        ("launch", f"{RING} ll --set collective.launch_ns=9", "graph"),
        ("graph_launch_ns", f"{RING} ll -G 1 --set collective.launch_ns=9", 5),
        ("peer_reads", f"{RING} simple", "true"), ("symmetric", IN_SWITCH, "true"),
        ("tuning", ALLTOALL, "nccl_hopper"),
        ("nccl_release", "collective hgx-h100 alltoall -b 512K -e 512K", 2.27),
        ("by_node_channels", BY_NODE, 2), ("by_node_gbyte_per_s", BY_NODE, 1),
        ("by_node_dispatch_launch_ns", BY_NODE, 9), ("by_node_combine_launch_ns", BY_NODE, 9),
        ("proxy_ns", f"{RING} simple {ACROSS}", 9), ("network_window_bytes", f"{MOE} {ACROSS}", 1),
        ("tree_min_ranks", AUTO, 2), ("direct_max_ranks", AUTO, 12)]},
}
TREE = {"topology.kind": "fat_tree", "topology.gpus_per_leaf": 2, "topology.spines": 1}
PODS = {**TREE, "topology.levels": 3, "topology.leaves_per_pod": 2, "topology.cores_per_spine": 1}
TORUS = {"topology.kind": "torus", "topology.dimensions": "4,4"}
BLADES = {"topology.kind": "blade_mesh"}
DRAGONFLY = {"topology.kind": "dragonfly", "topology.gpus_per_leaf": 2}
CUSTOM = {"topology.kind": "custom", "topology.links": "gpu0..15 switch0, gpu0 gpu1..15"}
TILED = {"switch.architecture": "tiled"}
SHARED = {"switch.architecture": "shared_buffer"}
CELLS = {"routing.spread": "cell_spray"}
NODES = {"topology.gpus_per_node": 4, "nic.delay_ns": 10, "nic.link.medium_ns": 0, "network.rails": 2,
         "network.spines": 1, "tier3.link.medium": "copper", "tier3.link.cable_m": 1,
         "tier2.switch.pipeline_ns": 1, "tier3.switch.pipeline_ns": 1}
IO_DIE = {"gpu.io_die": "true"}
UGAL = {**TORUS, "routing.non_minimal": "ugal"}
# Those that show under load in another fabric of 16 GPUs: that fabric, and the change.
LOADED = {
    "topology.levels": ({**TREE, "topology.gpus": 66}, 3), "topology.leaves_per_pod": (PODS, 4),
    "topology.cores_per_spine": (PODS, 2), "topology.links_per_core": (PODS, 2),
    "topology.gpus_per_blade": (BLADES, 8), "routing.unequal_paths": (BLADES, "false"),
    "topology.gpus_per_node": ({"topology.kind": "node_tree"}, 4),
    "topology.dimensions": (TORUS, "2,8"), "topology.links_per_peer": (TORUS, 2),
    "gpu.forward_ns": (TORUS, 9),
    "topology.dimension_tiers": ({**TORUS, "topology.dimension_tiers": "1,2", "tier2.link.cable_m": 9},
                                 "2,1"),
    "topology.leaves_per_group": (DRAGONFLY, 2), "topology.links_per_group": (DRAGONFLY, 2),
    "topology.switches_per_parent": ({"topology.kind": "pcie_tree", "topology.gpus_per_leaf": 2}, 2),
    "topology.links": (CUSTOM, "gpu0..15 switch0"), "topology.gpus_forward": (CUSTOM, "true"),
    "topology.memory_nodes": (TREE, 2), "topology.nics": ({"topology.kind": "node_tree"}, "true"),
    "network.rails": (NODES, 4), "network.nics_per_leaf": (NODES, 4), "network.spines": (NODES, 2),
    "network.links_per_spine": (NODES, 2), "nic.delay_ns": (NODES, 20), "nic.messages_per_us": (NODES, 9),
    "nic.packet_bytes": (NODES, 64), "gpu.io_die": ({}, "true"), "io_die.gbyte_per_s": (IO_DIE, 9),
    "io_die.latency_ns": (IO_DIE, 90), "io_die.buffer_flits": (IO_DIE, 4),
    "routing.non_minimal": (TORUS, "valiant"), "routing.ugal_threshold_flits": (UGAL, 1000),
    "switch.forwarding": ({}, "store_and_forward"), "switch.wire_cycles": (TILED, 3),
    "switch.tile_ports": (TILED, 8), "switch.row_flits": (TILED, 4), "switch.column_flits": (TILED, 4),
    "switch.pool_flits": (SHARED, 0), "switch.reserve_flits": ({**SHARED, "switch.pool_flits": 0}, 4),
    "switch.alpha": (SHARED, 0.001), "cells.edge": ({**TREE, **CELLS}, "switch"),
    "cells.payload_bytes": (CELLS, 64), "cells.header_bytes": (CELLS, 64), "cells.grant_bytes": (CELLS, 256),
    "cells.reassembly_packets": (CELLS, 2), "cells.window_packets": (CELLS, 0),
    "cells.queue_packets": ({**CELLS, "cells.window_packets": 0}, 1),
    "cells.frame_overhead_bytes": ({**CELLS, "link.frame_overhead_bytes": 80}, 0),
}
# One decides whether a system is refused, and the other whether it gets a warning.
NOT_IN_RESULTS = {"routing.allow_deadlock", "link.reach_m"}
# tests/system/test_costs.py has these.
POWERS = {"link.serdes_pj_per_bit", "link.medium_pj_per_bit"}
# Each has one built-in value; tests/cli/test_plugins.py gives it another.
POLICIES = {"switch.allocator", "link.arbiter"}


@pytest.fixture(scope="module")
def mixed_run(tmp_path_factory):
    rows = [row(0, "load", address=2**37)]
    for src in range(6):
        for step, op in enumerate(["load", "store", "get", "put"] * 2):
            rows.append(row(src, op, (src + 1 + step % 5) % 6, 2**16 * step, bytes=9000))
        rows += [row(src, "atomic_add", 0, value=1)] * 4
    trace = write_trace(tmp_path_factory.mktemp("settings") / "mixed.csv", rows)
    return functools.cache(lambda *change: outcome(simulate("run crossbar", trace, {**BASE, **dict(change)})))


def test_every_listed_setting_has_a_case():
    assert set(re.findall(r"^\| `(\S+)`", flitwise("settings").stdout, re.M)) == {
        *CHANGES, *SPECIAL, *LOADED, *NOT_IN_RESULTS, *POLICIES, *POWERS}


@pytest.mark.parametrize("key", CHANGES)
def test_setting_changes_a_mixed_run(mixed_run, key):
    assert mixed_run((key, CHANGES[key])) != mixed_run()


@pytest.mark.parametrize("key", SPECIAL)
def test_setting_changes_the_run_that_it_concerns(key):
    command, value, status = SPECIAL[key]
    before, after = (outcome(simulate(command, change, status=status)) for change in ({}, {key: value}))
    assert before != after


@pytest.mark.parametrize("key", LOADED)
def test_setting_changes_the_fabric_that_it_concerns(key):
    fabric, value = LOADED[key]
    before, after = (outcome(simulate("traffic crossbar --load 0.9 --warmup 0ns --duration 1us",
                                      {"topology.gpus": 16, **fabric, **change}))
                     for change in ({}, {key: value}))
    assert before != after
