"""Detours after a fault, Valiant and UGAL."""

import pytest

from driver import accepted_load, derived, flitwise, row, simulate
from properties.random_systems import Wiring

TORUS = {"topology.kind": "torus", "topology.gpus": 12, "topology.dimensions": "4,3"}
MESH = {"topology.kind": "mesh", "topology.gpus": 16, "topology.dimensions": "4,4"}
RING = {"topology.kind": "torus", "topology.gpus": 16, "topology.dimensions": 16}
DRAGONFLY = {"topology.kind": "dragonfly", "topology.gpus": 72, "topology.gpus_per_leaf": 2,
             "topology.leaves_per_group": 4, "switch.speedup": 2}
FEW_GROUPS = DRAGONFLY | {"topology.gpus": 12, "topology.gpus_per_leaf": 1, "topology.leaves_per_group": 3}
SHAPES = {"mi300x": {"topology.kind": "full_mesh", "topology.gpus": 8},
          "dgx-1": {"topology.kind": "hybrid_cube_mesh", "topology.gpus": 8}}


@pytest.mark.parametrize("system, settings", [("mi300x", {}), ("dgx-1", {}), ("crossbar", TORUS),
                                              ("crossbar", MESH), ("crossbar", FEW_GROUPS)])
def test_with_any_one_link_dead_every_pair_communicates(run_trace, tmp_path, system, settings):
    """A dragonfly's GPU has a single link, which has no detour."""
    shape = SHAPES.get(system, settings)
    links = [port for port, peer in Wiring(shape, tmp_path).peers.items()
             if port < peer and port[0] == peer[0]]
    gpus = range(shape["topology.gpus"])
    rows = [row(src, "load", dst) for src in gpus for dst in gpus if src != dst]
    assert len(links) >= 18
    for link in links:
        result, _ = run_trace(system, rows, settings, f"--fault link_down:{link}@0")
        assert result["ops"]["completed"] == len(rows), link


def test_a_cut_ring_is_passed_the_long_way_round():
    path = simulate("latency crossbar --fault link_down:gpu0.0@0", RING)["path"]
    assert len({each["place"] for each in path if each["place"].startswith("cable")}) == 15


def test_leaves_without_a_common_spine_go_by_a_third():
    tree = {"topology.gpus": 6, "topology.gpus_per_leaf": 2, "topology.spines": 2}
    path = simulate("latency fat-tree-1024 --dst 2 --fault link_down:switch0.2,switch1.3@0", tree)["path"]
    assert len({each["place"] for each in path if each["place"].startswith("cable")}) == 6


def test_without_detours_a_cut_pair_fails():
    assert simulate("latency mi300x --fault link_down:gpu0.0@0 --set routing.detours=false",
                    status=5)["ops"]["failed"] == 1


@pytest.mark.parametrize("settings, links", [(TORUS, "gpu0.0,gpu5.1,gpu7.2"), (RING, "gpu3.1"),
                                             (FEW_GROUPS, "switch0.3,switch4.1")])
@pytest.mark.parametrize("non_minimal", ["none", "valiant"])
def test_small_buffers_never_block_while_links_come_and_go(run_trace, settings, links, non_minimal):
    gpus = range(settings["topology.gpus"])
    rows = [row(src, "put", dst, bytes=8192) for src in gpus for dst in gpus if src != dst]
    result, _ = run_trace("crossbar", rows, settings, f"--fault link_down:{links}@200ns+3us", {
        "link.buffer_flits": 4, "transaction.recovery": "retry", "routing.non_minimal": non_minimal,
        "link.training_ns": 100, "fault.detection_ns": 0, "fault.notification_ns": 100})
    assert result["ops"]["completed"] == len(rows)


def test_a_mesh_has_no_way_round():
    assert derived("crossbar", MESH)["most_cables"] == 6
    assert derived("crossbar", MESH)["virtual_channels"] == 2


def test_tornado_loads_a_ring_one_way():
    """Each link carries the flows of seven GPUs, and a GPU's load is a share of two links."""
    assert accepted_load("crossbar --pattern tornado --load 0.06", RING) == pytest.approx(0.06, rel=0.05)
    assert accepted_load("crossbar --pattern tornado --load 0.09", RING) < 1.01 / 7 / 2


def test_transpose_pairs_rows_with_columns(tmp_path):
    simulate("traffic crossbar --pattern transpose --duration 1us --set topology.gpus=9 --flows",
             tmp_path / "f")
    pairs = {tuple(map(int, line.split(",")[:2])) for line in (tmp_path / "f").read_text().splitlines()[1:]}
    assert pairs == {(1, 3), (3, 1), (2, 6), (6, 2), (5, 7), (7, 5)}


def dragonfly_load(non_minimal, *options):
    return accepted_load("crossbar --load 1 --warmup 2us --duration 2us", DRAGONFLY, *options,
                         {"routing.non_minimal": non_minimal})


def test_valiant_halves_uniform_traffic_and_frees_the_adversarial():
    """Eight GPUs share the link to the next group. By Valiant, 7 of 9 packets take two global links."""
    assert dragonfly_load("none", "--pattern shift --shift 8") == pytest.approx(1 / 8, rel=0.02)
    assert 0.45 < dragonfly_load("valiant", "--pattern shift --shift 8") < 9 / 16
    assert dragonfly_load("valiant") < 0.65


def test_ugal_stays_minimal_where_it_can():
    assert dragonfly_load("ugal") > 0.9
    assert dragonfly_load("ugal", "--pattern shift --shift 8") > 2 / 8
    probe = "latency crossbar --dst 70"
    idle, minimal = (simulate(probe, DRAGONFLY, {"routing.non_minimal": each})["latency_ns"]
                     for each in ("ugal", "none"))
    assert idle == minimal


def test_a_pair_of_a_full_mesh_gets_more_than_its_own_link():
    direct, spread = (simulate("traffic mi300x --pattern pair --load 1", {"routing.non_minimal": each})
                      ["throughput"]["gbyte_per_s_per_gpu"] for each in ("none", "ugal"))
    assert spread > 4 * direct


def test_overlapping_accesses_keep_their_order_on_longer_routes(run_trace):
    rows = [each for value in range(40)
            for each in (row(0, "store", 6, 64, value=value), row(0, "load", 6, 64, expect=value))]
    assert run_trace("crossbar", rows, TORUS, {"routing.non_minimal": "valiant"})[0]["status"] == "ok"


@pytest.mark.parametrize("arguments, message", [
    ("latency fat-tree-1024 --set routing.non_minimal=ugal", "neither a tree"),
    ("latency dgx-1 --set routing.non_minimal=valiant --set routing.virtual_channels=4", "can deadlock"),
    ("traffic crossbar --pattern transpose", "square number"),
    ("traffic crossbar --pattern pool", "memory_nodes")])
def test_what_cannot_be_is_refused(arguments, message):
    assert message in flitwise(arguments, status=2).stderr


def test_ugal_sees_what_waits_on_an_io_die():
    pair = "traffic mi300x --pattern pair --load 0.9 --warmup 4us --duration 3us"
    rates = [simulate(pair, {"gpu.io_die": die, "routing.non_minimal": "ugal"})["throughput"]["accepted_load"]
             for die in ("false", "true")]
    assert rates[1] == pytest.approx(rates[0], rel=0.03)


def test_a_note_tells_when_no_channels_are_left_for_detours():
    result = simulate("latency mi300x --fault link_down:gpu0.0@0", {"routing.virtual_channels": 16}, status=5)
    assert "0 layers for detours" in result["notes"][-1]
