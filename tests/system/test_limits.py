"""What a run names as its limit is the resource that was starved, and more of it raises the rate."""

import pytest

from driver import flitwise, simulate

# Settings, and a buffer that holds little more than the longest packet.
SYSTEMS = {
    "gb200-nvl72": ({"topology.gpus": 4}, 20),
    "sue-64": ({"topology.gpus": 8}, 256),
    "fat-tree-1024": ({"topology.gpus": 16, "topology.gpus_per_leaf": 4, "topology.spines": 4}, 4),
}
SMALL = object()
STORES = "traffic --load 1 --duration 4us"
# The command, the settings that starve it, and a word of the answer. The first setting is the one to name.
STARVED = {
    "tags": (STORES, {"transaction.tags": 4, "traffic.posted_stores": "false"}, "tags"),
    "engine": (STORES, {"gpu.compute_gbyte_per_s": 20}, "engine"),
    "requests": (f"{STORES} --op load", {"gpu.compute_requests": 4}, "requests"),
    "credits": (STORES, {"link.buffer_flits": SMALL, "link.flow_control": "credit"}, "credits"),
    "replay": (STORES, {"link.replay_frames": 2}, "replay"),
    "wire": (f"{STORES} --pattern incast", {"phy.lanes": 1}, "wire"),
    "core": (STORES, {"switch.clock_ghz": 0.05}, "core"),
    "queues": (STORES, {"switch.row_flits": SMALL, "switch.architecture": "tiled", "switch.wire_cycles": 64},
               "queues"),
    "grants": (STORES, {"cells.reassembly_packets": 2, "routing.spread": "cell_spray"}, "grants"),
    "target": (STORES, {"transaction.target_requests": 2, "gpu.memory_latency_ns": 50}, "target"),
    "memory": (STORES, {"gpu.memory_gbyte_per_s": 20}, "memory"),
    "channels": ("collective all_reduce -b 1M -e 1M --algorithm ring",
                 {"collective.channels": 1, "collective.channel_gbyte_per_s": 5}, "channels"),
}


def run(system, command, settings, *options):
    name, *rest = command.split()
    return simulate(name, system, *rest, SYSTEMS[system][0] | settings, *options)


def rate(result):
    return result["throughput"]["gbyte_per_s_per_gpu"]


@pytest.mark.parametrize("resource", STARVED)
@pytest.mark.parametrize("system", SYSTEMS)
def test_the_starved_resource_is_named_and_more_of_it_helps(system, resource):
    command, settings, word = STARVED[resource]
    settings = {key: SYSTEMS[system][1] if value is SMALL else value for key, value in settings.items()}
    key, value = next(iter(settings.items()))
    starved = run(system, command, settings)
    limit = starved["bottleneck"]["limit"]
    assert limit["setting"] == key and word in limit["resource"]
    assert limit["place"].startswith(("gpu", "switch"))
    assert rate(run(system, command, settings | {limit["setting"]: 2 * value})) > 1.1 * rate(starved)


@pytest.mark.parametrize("command", ["traffic --load 0.3 --duration 4us", "collective all_reduce -b 1K -e 1K",
                                     "latency"])
@pytest.mark.parametrize("system", SYSTEMS)
def test_nothing_limits_a_light_load(system, command):
    assert run(system, command, {})["bottleneck"]["limit"] is None


def test_a_tier_with_a_value_of_its_own_is_named():
    limit = run("fat-tree-1024", STORES, {"tier2.link.replay_frames": 2})["bottleneck"]["limit"]
    assert limit["setting"] == "tier2.link.replay_frames" and "gpu" not in limit["place"]


ADDERS = {"switch.reduction_entries": 4096, "switch.reduction_gbyte_per_s": 10}
SWITCH_CELLS = {"routing.spread": "cell_spray", "cells.edge": "switch", "cells.reassembly_packets": 16}
LEAN_POOL = {"switch.architecture": "shared_buffer", "switch.alpha": 0.001, "switch.wire_cycles": 64,
             "switch.reserve_flits": 20}


@pytest.mark.parametrize("system, command, settings, setting", [
    ("gb200-nvl72", STORES, SWITCH_CELLS, "cells.reassembly_packets"),
    ("gb200-nvl72", "collective all_reduce -b 4M -e 4M --algorithm in_switch --protocol simple", ADDERS,
     "switch.reduction_gbyte_per_s"),
    ("gb200-nvl72", "collective alltoall -b 4M -e 4M", {"collective.channels_per_peer": 1},
     "collective.channels_per_peer"),
    ("gb200-nvl72", STORES, LEAN_POOL, "switch.alpha"),
    ("sue-64", "traffic --load 1 --pattern pair", {}, "phy.lanes"),
    ("fat-tree-1024", STORES, {"phy.ber": 1e-4}, "phy.ber"),
    ("fat-tree-1024", STORES, {"topology.spines": 1, "switch.speedup": 2}, "tier2.phy.lanes")])
def test_the_cause_is_named_and_not_what_it_fills(system, command, settings, setting):
    assert run(system, command, settings)["bottleneck"]["limit"]["setting"] == setting


def test_the_limit_leads_the_summary():
    text = flitwise("traffic crossbar --load 1 --duration 4us", {"link.replay_frames": 2}).stdout
    assert any(line.startswith("The rate is limited by the replay buffer") for line in text.splitlines()[:3])


def busiest_use(system, settings):
    link = run(system, STORES, settings)["bottleneck"]["busiest_links"][0]
    assert sum(link["use"].values()) == pytest.approx(link["utilisation"], abs=0.002)
    return {part: share / link["utilisation"] for part, share in link["use"].items()}


def test_a_links_use_is_split():
    posted = {"traffic.posted_stores": "true"}
    # 128 B of payload in 160 B.
    assert busiest_use("gb200-nvl72", posted)["payload"] == pytest.approx(128 / 160, abs=0.002)
    assert busiest_use("gb200-nvl72", posted)["replays"] == 0
    assert busiest_use("fat-tree-1024", {"phy.ber": 1e-5})["replays"] > 0.05
    assert busiest_use("sue-64", {})["controls"] > 0


def test_padding_is_not_what_fills_a_wire():
    result = simulate("traffic ualink-72 --load 1 --duration 4us",
                      {"topology.gpus": 8, "switch.clock_ghz": 0.2})
    assert result["bottleneck"]["busiest_links"][0]["use"]["padding"] > 0.4
    assert result["bottleneck"]["limit"]["setting"] == "switch.clock_ghz"
