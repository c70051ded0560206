"""On NVIDIA's presets, `auto` takes what NCCL would. Expected values are from its release 2.27."""

import pytest

from driver import simulate

KIB, MIB = 2**10, 2**20


def only_row(*arguments):
    (row,) = simulate("collective", *arguments)["rows"]
    return row


@pytest.mark.parametrize("command, size, method", [
    # 7.8 us + S / 141 GB/s under ll, 15.2 + S / 360 under simple, and 17.8 + S / 331 under ll128.
    ("hgx-h100 all_reduce -g 2", 1650 * KIB, ("ring", "ll", 24)),
    ("hgx-h100 all_reduce -g 2", 1700 * KIB, ("ring", "simple", 24)),
    # 15 us + 1.75 S / 141 under ll, and 25 + S / 267 in the switch.
    ("hgx-h100 all_reduce", 1100 * KIB, ("ring", "ll", 24)),
    ("hgx-h100 all_reduce", 1150 * KIB, ("in_switch", "simple", 16)),
    ("hgx-b200 all_reduce", 2200 * KIB, ("ring", "ll", 32)),
    ("hgx-b200 all_reduce", 2300 * KIB, ("in_switch", "simple", 24)),
    # 15 us + 1.75 S / 87.7 under ll, and 40.6 + 1.75 S / 221 under ll128.
    ("dgx-a100 all_reduce", 2050 * KIB, ("ring", "ll", 24)),
    ("dgx-a100 all_reduce", 2100 * KIB, ("ring", "ll128", 24)),
    # A channel for each 512 threads x 8 B x 8 ranks.
    ("hgx-h100 all_gather", 128 * KIB, ("ring", "ll", 4)),
    # 24 channels become 32, and a message stays under ll up to 16 KiB for each that it gets, or could get.
    ("hgx-h100 alltoall", 128 * KIB, ("direct", "ll", 1)),
    ("hgx-h100 alltoall", 256 * KIB, ("direct", "simple", 1)),
    ("hgx-h100 alltoall", 2 * MIB, ("direct", "simple", 4)),
    ("dgx-a100 alltoall -g 2", MIB, ("direct", "ll", 16)),
    ("dgx-a100 alltoall -g 2", 2 * MIB, ("direct", "simple", 16)),
    # On symmetric memory, 11 us + 72 S / 644 in one shot, and 19.5 + 1.125 S / 1074 in two.
    ("hgx-b200 all_reduce -R 2", 64 * KIB, ("in_switch", "ll", 16)),
    ("hgx-b200 all_reduce -R 2", 128 * KIB, ("in_switch", "simple", 4)),
    ("hgx-b200 all_reduce -R 2 -d double", KIB, ("ring", "ll", 1)),
    ("hgx-b200 all_reduce -R 2 -g 2", KIB, ("direct", "ll", 1)),
    ("dgx-a100 all_reduce -R 2", 4 * KIB, ("direct", "ll", 1))])
def test_auto_changes_its_method_where_the_tables_cross(command, size, method):
    row = only_row(command, "-b", size, "-e", size)
    assert (row["algorithm"], row["protocol"], row["channels"]) == method


def test_a_tree_within_a_domain_is_a_chain():
    """Its inner ranks send the vector up and down, in stores of 128 B with 32 B of headers."""
    row = only_row("hgx-h100 all_reduce -g 4 -b 1M -e 1M --algorithm tree --protocol simple")
    assert row["wire_bytes_per_gpu"] == pytest.approx(2 * MIB * 160 / 128, rel=0.03)


def test_on_ampere_the_receiver_loads():
    """A response with data has one flit of headers, and a store has two."""
    def wire_bytes(reads):
        return only_row("dgx-a100 broadcast -g 2 -b 1M -e 1M --protocol simple",
                        {"collective.peer_reads": reads})["wire_bytes_per_gpu"]

    assert wire_bytes("true") == pytest.approx(MIB * 144 / 128, rel=0.01)
    assert wire_bytes("false") == pytest.approx(MIB * 160 / 128, rel=0.01)


def test_flagged_data_goes_on_line_by_line():
    """Two more ranks in a chain add a piece's time each, and not that of the 32 KiB."""
    settings = {"collective.channels": 1, "collective.ll_slice_bytes": "32K"}
    two, four = (only_row("crossbar broadcast -b 32K -e 32K --algorithm ring --protocol ll -g", ranks,
                          settings)
                 for ranks in (2, 4))
    piece_us = 8192 / 40e3 + 8192 * 5 / 4 / 64e3  # copied, and sent beside the responses
    assert (four["time_us"] - two["time_us"]) / 2 == pytest.approx(piece_us, rel=0.1)


@pytest.mark.parametrize("how", ["-G 10", {"collective.launch": "graph"}])
def test_a_graph_shortens_the_launch_alone(how):
    costs = {"collective.launch_ns": 6000, "collective.graph_launch_ns": 1500, "collective.host_ns": 90000}
    stream, graph = (only_row("hgx-h100 all_reduce -e 1K", costs, more) for more in ("", how))
    assert (stream["time_us"], graph["launch_us"]) == (90, 1.5)
    assert graph["fabric_us"] == pytest.approx(stream["fabric_us"], rel=0.001)


def test_the_time_of_one_token_is_not_added_to_a_long_combine():
    """Tokens are added up side by side, so the links soon limit: 7 of 8 results cross them, at 654 GB/s."""
    one, many = (simulate("moe gb200-nvl72 -g 8 --tokens", tokens, {"topology.gpus": 8})["rows"][1]
                 for tokens in (1, 128))
    assert one["fabric_us"] > 15
    assert many["fabric_us"] < 0.6 * one["fabric_us"] + 128 * 7 * 14336 / 654e3
