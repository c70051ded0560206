"""The table of --counters and the bottleneck summary. A port of `crossbar` moves a 64 B flit in 1 ns."""

import csv

import pytest

from driver import flitwise, outcome, row, simulate, write_trace
from fabrics import NOISY, TREE

ARCHITECTURES = ["input_fifo", "voq", "tiled", "shared_buffer"]
CAUSES = ["no_credit_ns", "arbitration_ns", "replay_ns", "reorder_ns"]
QUEUES = {"link_queue", "input_queue", "row_buffer", "column_buffer", "admission", "output_queue"}
TWO = {"topology.gpus": 2}


@pytest.fixture
def count(tmp_path):
    """Runs a command. Returns its result, and its counters by chip, port and virtual channel."""
    def run(*arguments):
        path = tmp_path / "counters.csv"
        result = simulate(*arguments, "--counters", path)
        with path.open() as file:
            return result, {(each.pop("chip"), int(each.pop("port")), int(each.pop("vc"))):
                            {key: cell if key == "peer" else float(cell) for key, cell in each.items()}
                            for each in csv.DictReader(file)}
    return run


def total(table, column, chips=""):
    return sum(each[column] for (chip, _, _), each in table.items() if chip.startswith(chips))


def waits(table):
    return {(*channel, cause) for channel, each in table.items() for cause in CAUSES if each[cause] != 0}


def test_one_store_counts_on_its_way_there_and_back(count):
    _, table = count("latency crossbar --op store --bytes 256", TWO)
    assert len(table) == 4 * 2
    assert {channel: (each["peer"], each["packets"], each["flits"])
            for channel, each in table.items() if each["packets"]} == {
        ("gpu0", 0, 0): ("switch0.0", 1, 4), ("switch0", 1, 0): ("gpu1.0", 1, 4),
        ("gpu1", 0, 1): ("switch0.1", 1, 1), ("switch0", 0, 1): ("gpu0.0", 1, 1)}
    assert waits(table) == set()


def test_utilisation_is_the_load_and_occupancy_follows_littles_law(count):
    """A packet's four flits count from its tail, 3 ns behind its head, to the end of a pipeline of 10 ns
    and a crossing of 4."""
    _, table = count("traffic crossbar --pattern pair --load 0.4 --duration 200us", TWO,
                     {"switch.pipeline_ns": 10})
    assert table["gpu0", 0, 0]["utilisation"] == pytest.approx(0.4, rel=0.03)
    assert table["switch0", 0, 0]["mean_occupancy_flits"] == pytest.approx(0.4 * 11, rel=0.03)
    assert table["switch0", 0, 0]["peak_occupancy_flits"] == 12


def test_channels_add_up_to_their_port(count):
    _, table = count("traffic crossbar --op load --load 0.5", {"topology.gpus": 4})
    for chip, port, _ in table:
        requests, responses = table[chip, port, 0], table[chip, port, 1]
        assert requests["utilisation"] + responses["utilisation"] == \
            pytest.approx(requests["port_utilisation"], abs=0.001)
        assert responses["utilisation"] == pytest.approx(4 * requests["utilisation"], rel=0.15)


@pytest.mark.parametrize("forwarding", ["cut_through", "store_and_forward"])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_sums_agree_with_the_result(count, tmp_path, architecture, forwarding):
    """Each access is one packet each way, so the latency breakdown covers every packet."""
    rows = [row(src, op, 7, 2**20 * src + 256 * i, bytes=256)
            for src in range(7) for i, op in enumerate(["store", "store", "load"] * 50)]
    result, table = count("run fat-tree-1024", write_trace(tmp_path / "trace.csv", rows), TREE,
                          {"switch.architecture": architecture, "switch.forwarding": forwarding})
    assert total(table, "packets") == result["link"]["frames_sent"]
    assert total(table, "packets", "gpu") == 2 * len(rows)
    assert total(table, "flits", "switch") == result["switch"]["flit_hops"]
    queued = len(rows) * sum(each["ns"] for each in result["path"] if each["stage"] in QUEUES)
    assert sum(total(table, cause) for cause in CAUSES) == pytest.approx(queued, rel=1e-6)


def test_a_short_buffer_shows_as_no_credit_at_its_sender(count):
    """The buffer holds one packet, and its credits take over 1,000 ns to return."""
    _, table = count("traffic crossbar --pattern pair --load 1 --duration 50us", TWO,
                     {"link.cable_m": 100, "link.buffer_flits": 4})
    sender = table["gpu0", 0, 0]
    assert sender["no_credit_ns"] > 0.99 * sum(total(table, cause) for cause in CAUSES)
    assert sender["utilisation"] == pytest.approx(4 / 1015, rel=0.05)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_incast_waits_at_its_output_and_starves_the_senders_of_credits(count, architecture):
    result, table = count("traffic crossbar --pattern incast --load 1",
                          {"topology.gpus": 9, "switch.architecture": architecture})
    in_switch = {wait for wait in waits(table) if wait[0] == "switch0"}
    admission = {("switch0", 0, 0, "no_credit_ns")} if architecture == "shared_buffer" else set()
    assert in_switch == {("switch0", 0, 0, "arbitration_ns")} | admission
    for gpu in range(1, 9):
        assert table[f"gpu{gpu}", 0, 0]["no_credit_ns"] > table[f"gpu{gpu}", 0, 0]["arbitration_ns"]
        assert table["switch0", gpu, 0]["peak_occupancy_flits"] == 128
    busiest, second, _ = result["bottleneck"]["busiest_links"]
    assert (busiest["from"], busiest["to"]) == ("switch0.0", "gpu0.0")
    assert busiest["utilisation"] == pytest.approx(table["switch0", 0, 0]["port_utilisation"], rel=1e-5)
    assert busiest["utilisation"] == pytest.approx(1, abs=0.01)
    assert second["utilisation"] == pytest.approx(1 / 8, abs=0.03)


def test_arbitration_is_the_wait_of_an_output_queue(count):
    _, table = count("traffic crossbar --include-self --bytes 64 --load 0.6 --duration 50us",
                     {"topology.gpus": 8, "switch.architecture": "shared_buffer"})
    assert total(table, "arbitration_ns", "switch") / total(table, "packets", "switch") == \
        pytest.approx(7 / 8 * 0.6 / (2 * 0.4), rel=0.05)
    assert total(table, "no_credit_ns") == 0


def test_waiting_to_write_a_shared_buffer_that_has_room_is_arbitration(count):
    """The packets of a fixed frame arrive together, and their input writes one at a time."""
    result, table = count("traffic ualink-72 --pattern pair --bytes 32 --load 0.1", TWO,
                          {"switch.architecture": "shared_buffer", "switch.pool_flits": 2**20})
    assert sum(each["ns"] for each in result["path"] if each["stage"] == "admission") > 1
    assert total(table, "no_credit_ns") == 0


def test_replay_is_counted_only_at_the_noisy_link(count):
    result, table = count("traffic crossbar --pattern pair --load 0.4 --fault ber=2e-5:gpu1.0@0", TWO)
    assert {wait for wait in waits(table) if wait[3] in ("replay_ns", "reorder_ns")} == \
        {("switch0", 1, 0, "replay_ns")}
    link = result["link"]
    assert total(table, "packets") == link["frames_sent"] - link["frames_replayed"]
    noisy = table["switch0", 1, 0]
    assert (noisy["port_utilisation"] - noisy["utilisation"]) * result["bottleneck"]["duration_ns"] == \
        pytest.approx(4 * link["frames_replayed"], abs=4)


@pytest.mark.parametrize("edge, channel", [("gpu", ("gpu4", 0, 0)), ("switch", ("switch1", 1, 0))])
def test_reorder_is_counted_at_the_egress(count, edge, channel):
    result, table = count("traffic fat-tree-1024 --pattern pair --dst 4 --load 0.3 --warmup 0",
                          "--duration 100us --fault ber=5e-5:switch3@0", TREE,
                          {"routing.spread": "cell_spray", "cells.edge": edge})
    assert {wait[:3] for wait in waits(table) if wait[3] == "reorder_ns"} == {channel}
    mean = sum(each["ns"] for each in result["path"] if each["stage"] == "reorder")
    assert table[channel]["reorder_ns"] == pytest.approx(mean * result["ops"]["completed"], rel=0.02)


@pytest.mark.parametrize("name", NOISY)
def test_counting_changes_no_result_and_scheduling_no_count(count, name):
    command = ("traffic", *NOISY[name], "--op load --load 0.3 --warmup 1us --duration 2us")
    result, table = count(*command)
    assert outcome(result) == outcome(simulate(*command))
    assert count(*command, "--window 1ns --chip-order shuffled")[1] == table
    assert all(each[cause] >= 0 for each in table.values() for cause in CAUSES)
    assert all(each["utilisation"] <= each["port_utilisation"] <= 1 for each in table.values())


def test_the_summary_names_the_busiest_link_and_the_longest_wait():
    command = ("traffic crossbar --pattern incast --dst 2 --load 0.12",
               {"topology.gpus": 9, "switch.architecture": "shared_buffer"})
    wait = simulate(*command)["bottleneck"]["main_wait"]
    assert (wait["leg"], wait["place"], wait["stage"]) == ("request", "hop1", "output_queue")
    summary = flitwise(*command).stdout
    assert "switch0.2 to gpu2.0" in summary and "for the switch's output" in summary


def test_an_idle_access_has_no_main_wait():
    assert simulate("latency crossbar")["bottleneck"]["main_wait"] is None
