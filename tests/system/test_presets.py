"""Every preset has its published size and rate, works, and agrees with what was measured on its machine.

FLITWISE_LARGE=1 adds the slow cases, and raises the uniform load of the larger presets.
"""

import functools
import os
import re

import pytest

from driver import PRESETS, ROOT, flitwise, row, simulate

LARGE = bool(os.environ.get("FLITWISE_LARGE"))
# GPUs, and the GB/s of each, one way. None where no rate is public.
PUBLISHED = {
    "dgx-1": (8, 6 * 25), "dgx-2": (16, 6 * 25), "dgx-a100": (8, 12 * 25), "hgx-h100-4": (4, 18 * 25),
    "hgx-h100": (8, 18 * 25), "hgx-b200": (8, 18 * 50), "gb200-nvl4": (4, 18 * 50),
    "gb200-nvl72": (72, 18 * 50), "vera-rubin-nvl72": (72, 3600 / 2), "kyber-nvl144": (144, None),
    "rubin-nvl576": (576, None), "mi300x": (8, 7 * 64), "mi355x": (8, 7 * 76.8), "helios": (72, 3600 / 2),
    "helios-mesh": (72, (12 + 60) * 25), "gaudi3": (8, 21 * 25), "ualink-72": (72, 4 * 100),
    "ualink-1024": (1024, 4 * 25), "sue-64": (64, 12 * 100), "tomahawk6-512": (512, None),
    "cloudmatrix384": (384, 2 * 196), "atlas950-1024": (1024, 2000 / 2), "atlas950-8192": (8192, 2000 / 2),
    "h3c-gt-fabric": (64, None), "scalex40": (40, 448), "scalex640": (640, 573_000 / 640 / 2),
    "panjiu-128": (128, None), "zte-oex": (128, None), "biren-npo-1024": (1024, None),
    "gigaio-supernode": (32, None), "pcie-tree": (8, 63.02), "scale-out-400g": (64, 18 * 25 + 50),
    "crossbar": (72, 64), "fat-tree-1024": (1024, 64), "reference-rtl": (8, 20),
    "gb200-nvl72-racks": (4 * 72, 18 * 50 + 50), "ub-mesh-1024": (1024, None),
}
REDUCING = {"hgx-h100", "hgx-b200", "gb200-nvl72", "panjiu-128", "crossbar", "fat-tree-1024",
            "scale-out-400g", "gb200-nvl72-racks"}
# Uniform loads that their uplinks or NICs can carry.
THIN = {"gigaio-supernode": 0.1, "scale-out-400g": 0.05, "gb200-nvl72-racks": 0.02, "ub-mesh-1024": 0.05}
SLOW = pytest.mark.skipif(not LARGE, reason="set FLITWISE_LARGE")
EACH = [pytest.param(name, marks=SLOW) if PUBLISHED[name][0] > 1024 else name for name in PRESETS]


@functools.cache
def listed():
    return {each["name"]: each for each in simulate("systems")["systems"]}


@functools.cache
def described(system):
    result = simulate("describe", system)
    return {each["key"]: each["value"] for each in result["settings"] + result["derived"]}


def latency_ns(system, *options):
    return simulate("latency", system, *options)["latency_ns"]["mean"]


def pair_gbyte_per_s(system, op, dst, *options):
    return simulate("traffic", system, "--pattern pair --bytes 4K --load 1 --warmup 5us --duration 10us",
                    "--op", op, "--dst", dst, *options)["throughput"]["gbyte_per_s_per_gpu"]


@pytest.mark.parametrize("system", PRESETS)
def test_size_and_rate_are_the_published_ones(system):
    gpus, rate = PUBLISHED[system]
    assert listed()[system]["gpus"] == gpus
    assert rate is None or listed()[system]["gbyte_per_s_per_gpu"] == pytest.approx(rate, rel=0.001)


def test_the_manual_lists_every_preset_as_it_is():
    page = (ROOT / "docs" / "presets.md").read_text().replace(",", "")
    rows = re.findall(r"^\| `(\S+)` \| (\d+) \|[^|]*\| ([\d.]+) \| (\w+) \|", page, re.M)
    found = {name: (int(gpus), float(rate), evidence) for name, gpus, rate, evidence in rows}
    for name, each in listed().items():
        assert found[name] == (each["gpus"], round(each["gbyte_per_s_per_gpu"], 1), each["evidence"])


@pytest.mark.parametrize("system", EACH)
def test_routes_are_checked_for_deadlock_and_buffers_cover_the_round_trip(system):
    figures = described(system)
    assert not figures["routing.allow_deadlock"]
    assert bool(figures.get("switch.reduction_entries")) == (system in REDUCING)
    for tier in ("tier1", "tier2", "tier3", "nic"):
        buffer = figures.get(f"{tier}.link.buffer_flits", figures["link.buffer_flits"])
        needed = figures.get(f"{tier}.line_rate_buffer_flits", 0) + figures.get(f"{tier}.headroom_flits", 0)
        assert buffer >= needed, tier


@pytest.mark.parametrize("system", PRESETS)
def test_a_load_a_store_and_an_atomic_reach_the_nearest_and_the_farthest_gpu(run_trace, system):
    gpus = PUBLISHED[system][0]
    rows = [each for dst in (1, gpus - 1) for each in (
        row(0, "store", dst, 64, value=dst), row(0, "atomic_add", dst, 64, value=5, expect=dst),
        row(0, "load", dst, 64, expect=dst + 5))]
    result, _ = run_trace(system, rows)
    assert result["ops"] == {"issued": 6, "completed": 6, "failed": 0}


@pytest.mark.parametrize("system", EACH)
def test_uniform_traffic_is_carried(system):
    """The load is 0.2, or what makes a bounded number of packets."""
    packets = 400_000 if LARGE else 40_000
    capacity = listed()[system]["gpus"] * listed()[system]["gbyte_per_s_per_gpu"] * 6000 / 256
    load = min(THIN.get(system, 0.2), packets / capacity)
    result = simulate("traffic", system, "--warmup 4us --duration 2us --load", load)
    assert result["throughput"]["accepted_load"] == pytest.approx(load, rel=0.1)
    assert result["ops"]["failed"] == 0


@SLOW
@pytest.mark.parametrize("system", PRESETS)
def test_more_tags_and_buffers_speed_up_no_load_from_the_farthest_gpu(system):
    ample = {"transaction.tags": 2**20, "transaction.target_requests": 2**20, "link.buffer_flits": 2**17}
    usual, best = (pair_gbyte_per_s(system, "load", PUBLISHED[system][0] - 1, "--warmup 10us", settings)
                   for settings in ({}, ample))
    assert usual > 0.98 * best


@pytest.mark.parametrize("system", ["dgx-2", "helios", "zte-oex"])
def test_a_sketch_says_so_whenever_it_runs(system):
    said = "is a sketch" in flitwise("latency", system, "--json -").stderr
    assert said == (listed()[system]["evidence"] == "sketch")


def test_an_idle_load_across_8192_gpus_takes_under_20_s_and_4_gb():
    host = simulate("latency atlas950-8192 --dst 8191")["host"]
    assert host["cpu_s"] < 20 and host["peak_rss_bytes"] < 4e9


@pytest.mark.parametrize("system, gpus, cables", [
    ("h3c-gt-fabric", 8, 2), ("h3c-gt-fabric", 1024, 4), pytest.param("h3c-gt-fabric", 8192, 4, marks=SLOW),
    ("scale-out-400g", 100, 6), ("scale-out-400g", 2048, 6)])
def test_a_preset_that_scales_keeps_its_rate_and_its_radix(system, gpus, cables):
    figures = {each["key"]: each["value"]
               for each in simulate("describe", system, {"topology.gpus": gpus})["derived"]}
    assert figures["gbyte_per_s_per_gpu"] == listed()[system]["gbyte_per_s_per_gpu"]
    assert figures["most_cables"] == cables
    assert figures["radix"] <= {"h3c-gt-fabric": 144, "scale-out-400g": 64}[system]


def test_a_tree_of_one_leaf_has_no_spines():
    assert described("h3c-gt-fabric")["switches"] == described("h3c-gt-fabric")["topology.planes"]


# AMD's ROCm blog.
@pytest.mark.parametrize("op", ["load", "store", "get", "put"])
def test_mi300x_has_48_gbyte_per_s_usable_on_a_link(op):
    assert pair_gbyte_per_s("mi300x", op, 1) == pytest.approx(48, rel=0.05)


# arXiv 2506.12708, table 1.
@pytest.mark.parametrize("ops, dst, measured", [(("load", "get"), 1, 167), (("load", "get"), 383, 164),
                                                (("store", "put"), 1, 137), (("store", "put"), 383, 135)])
def test_cloudmatrix384_moves_what_one_die_does(ops, dst, measured):
    for op in ops:
        assert pair_gbyte_per_s("cloudmatrix384", op, dst) == pytest.approx(measured, rel=0.05)


@pytest.mark.parametrize("op, measured", [("load", 1900 - 1200), ("store", 2100 - 1300)])
def test_leaving_a_node_of_cloudmatrix384_costs_what_was_measured(op, measured):
    near, far = (latency_ns("cloudmatrix384 --bytes 512 --op", op, "--dst", dst) for dst in (1, 383))
    assert far - near == pytest.approx(measured, rel=0.1)


# github.com/shengyushen/nvlinklatency.
def test_each_switch_of_dgx_2_costs_what_was_measured():
    local, near, far = (latency_ns("dgx-2 --bytes 8 --dst", dst) for dst in (0, 1, 8))
    assert near - local == pytest.approx(1148.7 - 717.4, rel=0.1)
    assert far - near == pytest.approx(1308.0 - 1148.7, rel=0.1)


@pytest.mark.parametrize("system, announced", [("h3c-gt-fabric", 300), ("sue-64", 250)])
def test_a_switch_takes_the_announced_time_from_port_to_port(system, announced):
    """That is its own stages and one PHY: a receiver and a transmitter."""
    path = simulate("latency", system, "--bytes 8 --samples 60")["path"]
    through = sum(each["ns"] for each in path if each["leg"] == "request"
                  and each["place"] in ("hop1", "cable2") and each["stage"] != "propagation")
    assert through == pytest.approx(announced, rel=0.05)


def test_a_round_trip_across_atlas950_1024_takes_3_us():
    assert latency_ns("atlas950-1024 --dst 1023") == pytest.approx(3000, rel=0.05)


# DeepSeek, ISCA 2025.
@pytest.mark.parametrize("dst, measured", [(8, 2800), (63, 3700)])
def test_scale_out_takes_the_measured_time_one_way(dst, measured):
    path = simulate("latency scale-out-400g --op store --bytes 64 --dst", dst)["path"]
    one_way = sum(each["ns"] for each in path if each["leg"] == "request")
    assert one_way == pytest.approx(measured, rel=0.02)


def test_scale_out_uses_its_nic_only_between_nodes():
    assert simulate("latency scale-out-400g --samples 200 --dst 7")["latency_ns"]["max"] < 2000
    assert pair_gbyte_per_s("scale-out-400g", "put", 7) > 7 * 50
    assert 45 < pair_gbyte_per_s("scale-out-400g", "put", 8) < 50
