"""Switches by tier, memory nodes, and GPUs with an I/O die."""

import csv

import pytest

from driver import flitwise, row, simulate

TREE = {"topology.gpus": 16, "topology.gpus_per_leaf": 4, "topology.spines": 2}
PODS = TREE | {"topology.levels": 3, "topology.leaves_per_pod": 2, "topology.cores_per_spine": 2}
POOL = {"topology.gpus": 4, "topology.memory_nodes": 2}
IO_DIE = {"topology.gpus": 2, "gpu.io_die": "true"}


def stages(result, stage):
    return {(each["leg"], each["place"]): each["ns"] for each in result["path"] if each["stage"] == stage}


def test_each_tier_has_its_own_switches():
    result = simulate("latency fat-tree-1024 --dst 15", PODS, {
        "switch.pipeline_ns": 10, "tier2.switch.pipeline_ns": 20, "tier3.switch.pipeline_ns": 30,
        "tier3.switch.architecture": "tiled"})
    assert [stages(result, "pipeline")["request", f"hop{n}"] for n in range(1, 6)] == [10, 20, 30, 20, 10]
    assert set(stages(result, "row_bus")) == {("request", "hop3"), ("response", "hop3")}


@pytest.mark.parametrize("system, key", [("crossbar", "tier2.switch.pipeline_ns"),
                                         ("helios-mesh", "tier1.switch.pipeline_ns"),
                                         ("scale-out-400g", "tier2.switch.reduction_entries")])
def test_a_key_of_a_tier_without_such_switches_is_refused(system, key):
    assert "would have no effect" in flitwise("latency", system, {key: 9}, status=2).stderr


@pytest.mark.parametrize("settings, copies", [({}, 1), ({"tier2.switch.reduction_entries": 0}, 12)])
def test_a_multicast_leaves_its_leaf_once_if_the_spines_can_copy(tmp_path, settings, copies):
    simulate("latency fat-tree-1024 --op multicast_store --bytes 64 --counters", tmp_path / "c.csv", TREE,
             settings)
    with (tmp_path / "c.csv").open() as file:
        upwards = [int(each["packets"]) for each in csv.DictReader(file)
                   if each["chip"] == "switch0" and each["peer"].startswith("switch") and each["vc"] == "0"]
    assert sum(upwards) == copies


def test_three_tiers_add_up_with_one_entry_each_and_never_block():
    result = simulate("collective fat-tree-1024 all_reduce -b 64K -e 64K --algorithm in_switch --check", PODS,
                      "--protocol simple --set switch.reduction_entries=1")
    assert result["rows"][0]["wrong"] == 0


def test_a_unit_in_the_spines_alone_is_refused():
    assert "every tier" in flitwise("latency fat-tree-1024", PODS, {"tier2.switch.reduction_entries": 0},
                                    status=2).stderr


def test_a_memory_node_has_its_own_delays_and_keeps_values(run_trace):
    own = POOL | {"gpu.on_die_ns": 70, "memory_node.on_die_ns": 5, "memory_node.memory_latency_ns": 400}
    result = simulate("latency crossbar --dst 5", own)
    assert stages(result, "memory") == {("request", "dst"): 400}
    assert list(stages(result, "on_die").values()) == [70, 5, 5, 70]
    rows = [row(0, "store", 5, 64, value=7), row(1, "load", 5, 64, until=7)]
    assert run_trace("crossbar", rows, own)[0]["status"] == "ok"


def test_a_pool_is_bound_by_its_memory():
    result = simulate("traffic crossbar --pattern pool --op load", POOL,
                      {"memory_node.memory_gbyte_per_s": 20})
    assert result["throughput"]["gbyte_per_s_per_gpu"] == pytest.approx(2 * 20 / 4, rel=0.03)
    assert result["bottleneck"]["limit"]["setting"] == "memory_node.memory_gbyte_per_s"


def test_a_memory_node_issues_nothing(refusal):
    assert "has no engines" in refusal("t.csv", "src,op,dst\n4,load,0\n", POOL)
    assert simulate("collective crossbar all_reduce -e 1K", POOL)["rows"][0]["ranks"] == 4


def test_the_hop_from_die_to_die_is_a_place_at_each_end():
    with_die, without = (simulate("latency crossbar", each) for each in (
        IO_DIE | {"io_die.latency_ns": 25}, {"topology.gpus": 2}))
    assert stages(with_die, "die_to_die") == {(leg, place): 25 for leg in ("request", "response")
                                              for place in ("io_die0", "io_die2")}
    assert with_die["latency_ns"]["mean"] - without["latency_ns"]["mean"] == pytest.approx(100, abs=4)


@pytest.mark.parametrize("settings, gbyte_per_s", [
    ({"io_die.gbyte_per_s": 20}, 20), ({"io_die.buffer_flits": 8, "io_die.latency_ns": 100}, 8 * 64 / 200)])
def test_the_link_between_the_dies_has_its_own_rate_and_credits(settings, gbyte_per_s):
    result = simulate("traffic crossbar --pattern pair --load 1 --duration 40us", IO_DIE, settings)
    assert result["throughput"]["gbyte_per_s_per_gpu"] == pytest.approx(gbyte_per_s, rel=0.03)
    assert result["bottleneck"]["limit"]["setting"] == next(iter(settings))
