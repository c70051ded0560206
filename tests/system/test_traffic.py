"""Synthetic traffic offers what it is asked to, where it is asked to."""

import pytest

from driver import accepted_load, simulate

EIGHT = ("crossbar", {"topology.gpus": 8})


@pytest.mark.parametrize("pattern, senders", [("uniform", 8), ("permutation", 8), ("shift", 8), ("pair", 1),
                                              ("bisection", 8), ("incast", 7), ("hotspot", 8),
                                              ("pair_both", 2)])
def test_a_light_load_is_delivered_from_each_sender(pattern, senders):
    result = simulate("traffic", *EIGHT, "--load 0.1 --warmup 0ns --duration 200us --pattern", pattern)
    assert result["throughput"]["accepted_load"] == pytest.approx(0.1, rel=0.05)
    assert result["payload_bytes"] == pytest.approx(senders * 0.1 * 64 * 200_000, rel=0.05)
    assert not result["throughput"]["saturated"]


@pytest.mark.parametrize("pattern", ["permutation", "shift --shift 3", "bisection", "pair", "pair_both"])
def test_patterns_without_contention_reach_the_line_rate(pattern):
    assert 0.97 < accepted_load(*EIGHT, "--load 1 --pattern", pattern) <= 1.001


def test_incast_saturates_at_the_link_of_its_target():
    throughput = simulate("traffic", *EIGHT, "--pattern incast --dst 3")["throughput"]
    assert throughput["accepted_load"] == pytest.approx(1 / 7, rel=0.01)
    assert throughput["saturated"]


@pytest.mark.parametrize("share, saturated", [(0.1, False), (0.5, True)])
def test_a_hotspot_saturates_once_its_share_exceeds_its_link(share, saturated):
    result = simulate("traffic", *EIGHT, "--pattern hotspot --load 0.4 --hot-share", share)
    assert result["throughput"]["saturated"] == saturated


def test_bisection_is_bound_by_the_uplinks_of_a_thin_tree():
    tree = {"topology.gpus": 8, "topology.gpus_per_leaf": 4, "topology.spines": 1}
    assert accepted_load("fat-tree-1024 --pattern bisection", tree) == pytest.approx(1 / 4, rel=0.01)


@pytest.mark.parametrize("architecture", ["voq", "input_fifo"])
def test_a_switch_of_radix_1024_carries_uniform_traffic(architecture):
    settings = {"topology.gpus": 1024, "switch.architecture": architecture}
    found = accepted_load("crossbar --load 0.4 --warmup 200ns --duration 400ns", settings)
    assert found == pytest.approx(0.4, rel=0.02)


@pytest.mark.parametrize("backgrounds", [("incast:1", "uniform:0.01"), ("uniform:0.01", "incast:1")])
def test_a_heavy_background_runs_beside_a_light_one(backgrounds):
    result = simulate("traffic crossbar --pattern pair --load 0.1 --warmup 2us --duration 4us",
                      *(f"--background {each}" for each in backgrounds))
    busiest = result["bottleneck"]["busiest_links"][0]
    assert busiest["to"] == "gpu0.0" and busiest["utilisation"] > 0.95


def test_the_loads_of_backgrounds_add_up():
    def flit_hops(*backgrounds):
        return simulate("traffic", *EIGHT, "--pattern pair --load 1e-9 --warmup 0ns --duration 50us",
                        *(f"--background {each}" for each in backgrounds))["switch"]["flit_hops"]

    together = flit_hops("uniform:0.1", "shift:0.2", "uniform:0.1")
    assert together == pytest.approx(flit_hops("uniform:0.4"), rel=0.03)
