"""Nodes behind NICs, and the kernels that cross them."""

import csv

import pytest

from driver import derived, flitwise, row, simulate

SMALL = {"topology.gpus": 12, "topology.gpus_per_node": 4}


def places(result, leg="request"):
    return list(dict.fromkeys(each["place"] for each in result["path"] if each["leg"] == leg))


def stage_ns(result, place, stage):
    return sum(each["ns"] for each in result["path"]
               if (each["leg"], each["place"], each["stage"]) == ("request", place, stage))


def sent_flits(tmp_path, *arguments):
    """By the chip that sends and the chip that receives."""
    simulate(*arguments, "--counters", tmp_path / "counters.csv")
    flits = {}
    with (tmp_path / "counters.csv").open() as file:
        for each in csv.DictReader(file):
            pair = each["chip"], each["peer"].split(".")[0]
            flits[pair] = flits.get(pair, 0) + int(each["flits"])
    return flits


def test_a_nic_is_a_place_of_its_own_and_a_rail_has_its_own_leaf():
    on_rail, across = (simulate("latency scale-out-400g --set nic.delay_ns=700 --dst", dst) for dst in (8, 9))
    assert places(on_rail) == ["src", "cable1", "nic1", "cable2", "hop2", "cable3", "nic3", "cable4", "dst"]
    assert [place for place in places(across) if place[:3] in ("nic", "hop")] == [
        "nic1", "hop2", "hop3", "hop4", "nic5"]
    assert stage_ns(on_rail, "nic1", "forward") == stage_ns(on_rail, "nic3", "forward") == 700


def test_packets_to_another_node_have_the_size_of_the_nic():
    def packets(dst, settings):
        result = simulate("latency scale-out-400g --op store --bytes 64K --dst", dst, settings)
        cables = sum(place.startswith("cable") for place in places(result))
        return result["link"]["frames_sent"] / cables / 2
    assert packets(1, {}) == 65536 / 128
    assert packets(8, {}) == 65536 / 4096
    assert packets(8, {"nic.packet_bytes": 1024}) == 65536 / 1024


def test_small_messages_are_bound_by_the_message_rate():
    result = simulate("traffic scale-out-400g --pattern pair --dst 8 --bytes 8 --load 0.005 --duration 20us",
                      {"nic.messages_per_us": 50, "topology.gpus": 16})
    assert result["throughput"]["gbyte_per_s_per_gpu"] == pytest.approx(50e6 * 8 / 1e9, rel=0.02)
    assert result["bottleneck"]["limit"]["setting"] == "nic.messages_per_us"


def test_a_slow_pcie_link_limits_and_only_its_own_keys_set_it():
    result = simulate("traffic scale-out-400g --pattern pair --dst 8 --op put --bytes 16K --duration 40us",
                      {"nic.phy.lanes": 4, "topology.gpus": 16})
    assert result["throughput"]["gbyte_per_s_per_gpu"] == pytest.approx(4 * 28.8 / 8, rel=0.03)
    assert result["bottleneck"]["limit"]["setting"] == "nic.phy.lanes"
    assert derived("scale-out-400g", {"phy.lanes": 1})["nic.gbyte_per_s"] == pytest.approx(16 * 28.8 / 8)


def test_overlapping_stores_to_another_node_keep_their_order(run_trace):
    rows = [each for line in range(20) for each in (
        row(0, "store", 9, 4096 * line, bytes=4096, value=1), row(0, "store", 9, 4096 * line + 2048, value=2),
        row(0, "load", 9, 4096 * line + 2048, expect=2))]
    assert run_trace("scale-out-400g", rows, {"topology.gpus": 16})[0]["status"] == "ok"


@pytest.mark.parametrize("command", ["collective {} all_reduce -b 1M -e 1M --algorithm in_switch",
                                     "collective {} all_gather -b 256K -e 256K", "moe {} --tokens 8"])
def test_one_node_performs_as_the_server_alone(command):
    node, alone = (simulate(command.format(system), "-g 8")["rows"][-1]["time_us"]
                   for system in ("scale-out-400g", "hgx-h100"))
    assert node == pytest.approx(alone, rel=0.01)


@pytest.mark.parametrize("system, size", [("mi300x", 8), ("dgx-1", 8), ("dgx-2", 16), ("ualink-72", 72)])
def test_any_system_can_be_repeated_and_keeps_its_own_latency(system, size):
    repeated = {"topology.gpus": 2 * size, "topology.gpus_per_node": size}
    inside, across, alone = (simulate("latency --samples 20", system, *more) for more in (
        [repeated, "--dst", size - 1], [repeated, "--dst", size], ["--dst", size - 1]))
    assert inside["latency_ns"]["mean"] == pytest.approx(alone["latency_ns"]["mean"], rel=0.01)
    assert "nic1" in places(across) and "nic1" not in places(inside)


@pytest.mark.parametrize("name, algorithm, protocol, settings", [
    ("all_reduce", "ring", "simple", {}), ("all_reduce", "tree", "ll128", {}),
    ("all_reduce", "in_switch", "simple", {}), ("all_gather", "ring", "ll", {}),
    ("reduce", "tree", "simple", {"collective.tuning": "fastest"}), ("broadcast", "tree", "simple", {}),
    ("alltoall", "direct", "simple", {}), ("all_reduce", "tree", "simple", {"collective.peer_reads": "true"}),
    ("all_reduce", "auto", "auto", {"collective.tuning": "fastest", "topology.gpus": 10})])
def test_collectives_across_nodes_give_the_right_values(name, algorithm, protocol, settings):
    root = ["--root 6"] if name in ("reduce", "broadcast") else []
    result = simulate("collective scale-out-400g", name, "-b 200K -e 200K --check --algorithm", algorithm,
                      "--protocol", protocol, *root, SMALL | settings)
    assert result["rows"][0]["wrong"] == 0


@pytest.mark.parametrize("algorithm, vectors",
                         [("ring", 2 * 11 / 12 * 3), ("tree", 2 * 2), ("in_switch", 2 * 2)])
def test_an_all_reduce_uses_every_rail_and_sends_across_only_what_it_must(tmp_path, algorithm, vectors):
    """A ring has three links between nodes, and a tree of three nodes two, both ways."""
    flits = sent_flits(tmp_path, "collective scale-out-400g all_reduce -b 1M -e 1M --protocol simple",
                       "--algorithm", algorithm, SMALL)
    by_rail = [sum(flits[f"gpu{gpu}", f"nic{gpu}"] for gpu in range(rail, 12, 4)) for rail in range(4)]
    assert by_rail == pytest.approx([vectors * 2**20 / 16 / 4] * 4, rel=0.03)


def test_by_node_sends_a_token_once_to_each_node(tmp_path):
    """Every token goes to all twelve GPUs, so to eight in two other nodes."""
    command = "moe scale-out-400g --tokens 6 --top-k 12 --hidden 2048 --method"
    for method, copies in ("direct", 8), ("by_node", 2):
        result = simulate(command, method, SMALL)
        assert result["rows"][0]["network_bytes"] == 12 * 6 * copies * 4096
        assert result["payload_bytes"] == 2 * 12 * 6 * 11 * 4096
        sent = sent_flits(tmp_path, command, method, SMALL)["gpu5", "nic5"] * 16
        assert sent == pytest.approx(2 * 6 * copies * 4096, rel=0.05)


@pytest.mark.parametrize("routing", ["balanced", "uniform", "zipf"])
def test_a_token_keeps_to_so_many_nodes(routing):
    """With one node for each token, two of three tokens cross, once."""
    result = simulate("moe scale-out-400g --tokens 60 --hidden 64 --method by_node --nodes-per-token 1",
                      "--top-k 4 --routing", routing, SMALL)
    assert result["rows"][0]["network_bytes"] == pytest.approx(12 * 60 * 128 * 2 / 3, rel=0.1)


def test_by_node_serves_nodes_of_unequal_size():
    result = simulate("moe scale-out-400g -g 0-4,8-10 --tokens 50 --hidden 256 --method by_node "
                      "--routing uniform", SMALL)
    assert result["payload_bytes"] == sum(each["payload_bytes"] for each in result["rows"])


@pytest.mark.parametrize("arguments, message", [
    ("latency scale-out-400g --op reduce_load -g 0-8", "within a node"),
    ("collective scale-out-400g all_gather --algorithm in_switch", "only all_reduce"),
    ("collective scale-out-400g all_reduce -g 12 --algorithm in_switch", "same number of ranks"),
    ("latency scale-out-400g --set routing.spread=cell_spray", "does not support NICs"),
    ("latency hgx-h100 --set nic.link.cable_m=1", "only with nodes that have NICs"),
    ("latency mi300x --set topology.gpus=12 --set topology.gpus_per_node=8", "must be whole"),
    ("moe hgx-h100 --nodes-per-token 1", "without nodes")])
def test_what_cannot_be_is_refused(arguments, message):
    assert message in flitwise(arguments, status=2).stderr


def test_general_keys_vary_the_node_and_leave_the_network_alone():
    general = {"link.protocol": "ualink", "link.cable_m": 2, "switch.pipeline_ns": 500, "phy.lanes": 2}
    before, after = (simulate("latency scale-out-400g", change)["config"]["settings"]
                     for change in ({}, general))
    for key in ("link.protocol", "link.cable_m", "switch.pipeline_ns", "phy.lanes"):
        assert after[key] == general[key] and after[f"tier3.{key}"] == before[f"tier3.{key}"]
