"""The four switch architectures against theory. A port of `crossbar` moves a 64 B flit in a 1 ns cycle."""

import random

import pytest

from driver import accepted_load, derived, flitwise, outcome, row, simulate
from fabrics import TREE

ARCHITECTURES = ["input_fifo", "voq", "tiled", "shared_buffer"]
STORED = {"switch.forwarding": "store_and_forward"}


def switch(architecture, radix, **settings):
    return {"switch.architecture": architecture, "topology.gpus": radix,
            **{f"switch.{key}": value for key, value in settings.items()}}


def stages(result):
    """Of a request in the first switch, in their order."""
    return {each["stage"]: each["ns"] for each in result["path"]
            if (each["leg"], each["place"]) == ("request", "hop1")}


# Karol, Hluchyj and Morgan (1987).
@pytest.mark.parametrize("radix, load, port_cycles", [(2, 0.5, 4e5), (16, 0.2, 1e6), (16, 0.7, 1e6),
                                                      (16, 0.9, 3e6)])
def test_shared_buffer_waits_as_an_output_queue(radix, load, port_cycles):
    latency = simulate("traffic crossbar --include-self --bytes 64", switch("shared_buffer", radix),
                       f"--load {load} --duration {int(port_cycles // radix)}ns")["latency_ns"]
    expected = (radix - 1) / radix * load / (2 * (1 - load))
    assert latency["mean"] - latency["min"] == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("architecture", ["voq", "tiled"])
def test_radix_144_carries_a_load_of_095(architecture):
    throughput = simulate("traffic crossbar --load 0.95 --warmup 10us --duration 10us",
                          switch(architecture, 144), {"link.buffer_flits": 512})["throughput"]
    assert throughput["accepted_load"] == pytest.approx(0.95, abs=0.007)
    assert not throughput["saturated"]


def test_one_tile_blocks_at_the_head_of_the_line():
    """A single subswitch is an input-queued crossbar, which saturates at 0.75 with two ports."""
    assert accepted_load("crossbar --include-self --load 1 --duration 200us",
                         switch("tiled", 2, tile_ports=2)) == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize("senders", [range(1, 16), [1, 4, 5, 6, 7, 8, 9]], ids=["all", "uneven_rows"])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_incast_senders_get_equal_shares(run_trace, architecture, senders):
    """A sender with more than its share would finish early."""
    rows = [row(src, "put", 0, 2**20 * src, bytes=2**18) for src in senders]
    ends = [float(op["complete_ns"]) for op in run_trace("crossbar", rows, switch(architecture, 16))[1]]
    assert ends == pytest.approx([len(senders) * 2**18 / 64] * len(senders), rel=0.05)


@pytest.mark.parametrize("architecture, wires", [
    ("input_fifo", []), ("voq", []), ("tiled", ["row_bus", "column_channel"]),
    ("shared_buffer", ["buffer_write"])])
def test_an_idle_switch_takes_its_pipeline_and_its_wires(architecture, wires):
    settings = switch(architecture, 9, pipeline_ns=7, **({"wire_cycles": 3} if wires else {}))
    assert list(stages(simulate("latency crossbar --op store --dst 8", settings)).items()) == \
        [("pipeline", 7)] + [(wire, 3) for wire in wires]


@pytest.mark.parametrize("architecture, queues", [
    ("input_fifo", {"input_queue"}), ("voq", {"input_queue"}),
    ("tiled", {"input_queue", "row_buffer", "column_buffer"}),
    ("shared_buffer", {"admission", "output_queue"})])
def test_incast_fills_every_queue_and_each_is_a_stage(architecture, queues):
    result = simulate("traffic crossbar --pattern incast", switch(architecture, 9))
    assert {stage for stage, ns in stages(result).items() if ns > 4} - {"link_queue"} == queues
    assert sum(each["ns"] for each in result["path"]) == pytest.approx(result["latency_ns"]["mean"])


@pytest.mark.parametrize("size", [64, 256])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_storing_costs_no_throughput(architecture, size):
    assert accepted_load(f"crossbar --pattern shift --load 1 --bytes {size}", switch(architecture, 4),
                         STORED) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("wire_cycles", [4, 10])
@pytest.mark.parametrize("buffer", ["row_flits", "column_flits"])
def test_a_tile_buffer_of_one_packet_sends_one_in_a_credit_round_trip(buffer, wire_cycles):
    settings = switch("tiled", 4, wire_cycles=wire_cycles, **{buffer: 4})
    assert accepted_load("crossbar --pattern pair --load 1", settings) == \
        pytest.approx(4 / (4 + 2 * wire_cycles), rel=0.01)


@pytest.mark.parametrize("architecture, sizes, core_flits", [
    ("input_fifo", {}, 0), ("voq", {}, 0),
    ("tiled", {"tile_ports": 8, "row_flits": 10, "column_flits": 20}, 4 * (8 * 2 * 10 + 8 * 2 * 20)),
    ("shared_buffer", {"pool_flits": 1000, "reserve_flits": 10}, 1000 + 16 * 2 * 10)])
def test_the_sram_total_is_the_sum_of_the_buffers(architecture, sizes, core_flits):
    """Each of 16 ports has two channels. An output queue that holds 15 flits still takes a packet of 4."""
    port_flits = 2 * (128 + 15 + 4)
    figures = derived("crossbar", switch(architecture, 16, **sizes))
    assert figures["switch_receive_bytes"] + figures["switch_core_bytes"] == \
        64 * (16 * port_flits + core_flits)


# Choudhury and Hahne (1998).
@pytest.mark.parametrize("congested", [1, 3])
@pytest.mark.parametrize("alpha", [0.25, 1, 4])
def test_congested_queues_settle_at_the_dynamic_threshold(run_trace, alpha, congested):
    """A queue drains a flit in a nanosecond, so a put's last packet waits as long as the queue is."""
    pool, reserve = 4096, 12
    rows = [row(3 * group + sender, "put", 3 * group, 2**20 * sender, bytes=2**19)
            for group in range(congested) for sender in (1, 2)]
    result, _ = run_trace("crossbar", rows,
                          switch("shared_buffer", 9, alpha=alpha, pool_flits=pool, reserve_flits=reserve))
    assert stages(result)["output_queue"] == \
        pytest.approx(reserve + alpha * pool / (1 + congested * alpha), rel=0.03)


def test_the_reserve_alone_carries_line_rate():
    assert accepted_load("crossbar --pattern shift --load 1", switch("shared_buffer", 4, pool_flits=0)) == \
        pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("architecture, key", [
    ("tiled", "row_flits"), ("tiled", "column_flits"), ("shared_buffer", "reserve_flits")])
def test_a_buffer_shorter_than_a_packet_is_refused(architecture, key):
    refusal = flitwise("latency crossbar", switch(architecture, 4, **{key: 3}), status=2).stderr
    assert f"switch.{key}" in refusal and "longest packet" in refusal


@pytest.mark.parametrize("forwarding", ["cut_through", "store_and_forward"])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_scheduling_changes_no_result(architecture, forwarding):
    def run(options):
        return outcome(simulate("traffic fat-tree-1024 --op load --bytes 700 --load 0.6 --duration 3us",
                                "--background incast:0.1", TREE, options,
                                {"switch.architecture": architecture, "switch.forwarding": forwarding,
                                 "switch.clock_ghz": 1.3, "link.cable_m": 2, "phy.ber": 1e-5}))
    expected = run("")
    assert expected["ops"]["completed"] > 0 and expected["link"]["frames_replayed"] > 0
    assert run("--window 1ns --chip-order reverse") == expected
    assert run("--window 3ns --chip-order shuffled") == expected


@pytest.mark.parametrize("forwarding", ["cut_through", "store_and_forward"])
@pytest.mark.parametrize("architecture, smallest", [
    ("input_fifo", {}), ("voq", {}), ("tiled", {"row_flits": 4, "column_flits": 4}),
    ("shared_buffer", {"pool_flits": 5, "reserve_flits": 4})])
def test_the_smallest_buffers_keep_order_and_do_not_deadlock(run_trace, architecture, smallest, forwarding):
    """Under flow_hash, only the switches keep a short load behind the long store before it."""
    rng, rows = random.Random(1), []
    for value in range(1, 600):
        src, dst = rng.sample(range(8), 2)
        rows += [row(src, "store", dst, 256 * src, bytes=rng.choice([8, 100, 256]), value=value),
                 row(src, "load", dst, 256 * src, bytes=8, expect=value)]
    settings = switch(architecture, 8, forwarding=forwarding, output_flits=1, **smallest)
    result, _ = run_trace("fat-tree-1024", rows, TREE, settings,
                          {"routing.spread": "flow_hash", "link.buffer_flits": 8})
    assert result["ops"]["completed"] == len(rows)
