"""Latency against packet size follows the closed form of docs/model.md, and poisoned packets do no harm."""

from math import ceil

import pytest

from driver import ROOT, row, simulate
from fabrics import GROUP_BYTES

FAMILIES = sorted(path.stem for path in (ROOT / "models/presets/protocols").glob("*.toml"))
MODES = ["cut_through", "store_and_forward"]
ARCHITECTURES = ["input_fifo", "voq", "tiled", "shared_buffer"]
TREE = {"topology.gpus": 4, "topology.gpus_per_leaf": 2, "topology.spines": 1,
        "gpu.compute_packet_bytes": 4096, "link.buffer_flits": 16384}
RING = {"topology.kind": "torus", "topology.gpus": 8, "topology.dimensions": 8,
        "gpu.compute_packet_bytes": 4096, "link.buffer_flits": 16384}
EPSILON = 1e-3
GOLDEN = (5**0.5 - 1) / 2


def one_way(system, dst, size, *settings):
    """The time until a store is whole at its target's clock edge, and the run's settings."""
    result = simulate("latency --op store --bytes", size, "--dst", dst, system, *settings)
    request = [each["ns"] for each in result["path"] if each["leg"] == "request"]
    return sum(request), result["config"]["settings"]


def closed_form(known, payload, ports, hop_ns, hop_ghz):
    """`ports` are those by which the packet leaves each chip. Also returns the length of a slot."""
    def value(key):
        return known.get(f"tier1.{key}", known.get(key))

    def up(time, step):
        return ceil(time / step - EPSILON) * step if step else time

    rate, overhead = value("phy.lanes") * value("phy.lane_gbit_per_s") / 8, value("link.frame_overhead_bytes")
    size = value("packet.write_header_bytes") + up(payload, value("packet.payload_unit_bytes"))
    if value("link.framing") == "fixed":
        slot_bytes = value("link.frame_bytes")
        slots, head = ceil(size / (slot_bytes - overhead)), 1
    else:
        slot_bytes = value("link.slot_bytes")
        slots, head = (ceil((part + overhead) / slot_bytes) for part in (size, value("packet.flit_bytes")))
    slot, group, fixed = slot_bytes / rate, 0, value("phy.serdes_ns")
    if value("phy.fec") != "none":
        group = GROUP_BYTES[value("phy.fec")] * value("phy.fec_interleave") / rate
        fixed += value("phy.fec_processing_ns")

    def crossing(start, port, cuts_through):
        phase = int(port * GOLDEN % 1 * int(group / slot + EPSILON)) * slot
        head_end, end = (up(start + part * slot + phase, group) - phase for part in (head, slots))
        return fixed + (min(end, max(head_end, start + group)) if cuts_through else end)

    start = 0
    for port in ports[:-1]:
        arrival = crossing(start, port, value("switch.forwarding") == "cut_through")
        start = up(up(arrival + hop_ns, 1 / hop_ghz), slot)
    return up(crossing(start, ports[-1], False), 1 / value("gpu.clock_ghz")), slot


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("family", FAMILIES)
def test_latency_follows_the_closed_form_on_one_and_three_switches(family, mode):
    settings = {"link.protocol": family, "switch.forwarding": mode, "switch.pipeline_ns": 20,
                "switch.speedup": 2, "gpu.clock_ghz": 10, "switch.clock_ghz": 10}
    for dst, ports in ((1, [0, 1]), (3, [0, 2, 1, 1])):
        for size in (64, 256, 1024, 4096):
            ns, known = one_way("fat-tree-1024", dst, size, TREE, settings)
            expected, slot = closed_form(known, size, ports, 20, 10)
            assert ns == pytest.approx(expected, abs=max(slot, 0.1) + EPSILON), (dst, size)


@pytest.mark.parametrize("framing", [{}, {"link.framing": "fixed", "link.frame_bytes": 64}])
@pytest.mark.parametrize("speedup", [1, 2])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_packet_pays_its_length_once_or_on_each_cable(architecture, speedup, framing):
    core = {"switch.architecture": architecture, "switch.speedup": speedup}
    for mode, times in zip(MODES, (1, 4)):
        short, long = (one_way("fat-tree-1024", 3, size, TREE, core, framing, {"switch.forwarding": mode})[0]
                       for size in (64, 4096))
        assert long - short == times * 63


@pytest.mark.parametrize("packing", [{}, {"packet.pack_bytes": 4096}])
@pytest.mark.parametrize("mode, times", zip(MODES, (1, 4)))
def test_gpus_that_forward_do_as_switches_do(mode, times, packing):
    short, long = (one_way("crossbar", 4, size, RING, packing, {"switch.forwarding": mode})[0]
                   for size in (64, 4096))
    assert long - short == times * 63


@pytest.mark.parametrize("slow", ["tier1", "tier2"])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_slowest_link_sets_the_time_and_no_faster_one_runs_dry(architecture, slow):
    settings = {f"{slow}.phy.lanes": 1, "switch.architecture": architecture}
    short, long = (one_way("fat-tree-1024", 3, size, TREE, settings)[0] for size in (64, 4096))
    # Where the slow links are the first and the last, the packet is stored on the way to the faster ones.
    assert long - short == pytest.approx({"tier1": 4 * 63 + 3 * 63, "tier2": 4 * 63}[slow], abs=4)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_poisoned_packet_takes_the_wires_downstream_and_is_never_delivered(run_trace, architecture):
    rows = [row(0, "store", 3, 4096 * n, bytes=4096, value=n + 1, time_ns=500 * n) for n in range(200)]
    rows += [row(0, "load", 3, 4096 * n, expect=n + 1, time_ns=200_000) for n in range(200)]
    noise = ("--fault ber=1e-5:gpu0.0@0ns", {"switch.architecture": architecture})
    result, _ = run_trace("fat-tree-1024", rows, TREE, *noise)
    stored, _ = run_trace("fat-tree-1024", rows, TREE, *noise, {"switch.forwarding": "store_and_forward"})
    poisoned = result["link"]["packets_poisoned"]
    assert poisoned == pytest.approx(200 * (1 - (1 - 1e-5)**(8 * 4096)), abs=20)
    assert stored["link"]["packets_poisoned"] == 0
    assert result["payload_bytes"] == stored["payload_bytes"] == 200 * (4096 + 8)
    assert result["switch"]["flit_hops"] - stored["switch"]["flit_hops"] == poisoned * 3 * 64


def test_no_packet_gets_ahead_of_a_fixed_frame_that_is_replayed(run_trace):
    rows = [row(0, "store", 1, 4096 * n, bytes=4096, time_ns=1000 * n) for n in range(400)]
    framing = {"link.framing": "fixed", "link.frame_bytes": 512, "link.cable_m": 10}
    idle, _ = run_trace("fat-tree-1024", rows[:1], TREE, framing)
    result, ops = run_trace("fat-tree-1024", rows, TREE, framing, "--fault ber=1e-5:gpu0.0@0ns")
    late = sum(float(op["complete_ns"]) - float(op["issue_ns"]) > idle["latency_ns"]["mean"] + 100
               for op in ops)
    # Its eight frames, and the one of its response.
    assert late == pytest.approx(400 * (1 - (1 - 1e-5)**(8 * 9 * 512)), abs=30)
    assert result["link"]["packets_poisoned"] == 0
