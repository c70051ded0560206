"""Collectives give the right result, and move the bytes of their closed forms."""

import csv
import itertools

import pytest

from driver import flitwise, outcome, simulate

VECTORS = ("all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce")
EXCHANGES = ("alltoall", "sendrecv", "gather", "scatter")
PROTOCOLS = ("ll", "ll128", "simple")
METHODS = [*itertools.product(VECTORS, ("ring", "tree", "direct", "in_switch"), PROTOCOLS),
           *itertools.product(["all_reduce"], ("one_shot", "two_shot"), PROTOCOLS),
           *itertools.product(EXCHANGES, ("ring", "direct"), PROTOCOLS)]
REFUSED = list(itertools.product(("reduce_scatter", "reduce"), ["in_switch"], ("ll", "ll128")))
METHODS = [method for method in METHODS if method not in REFUSED]
# Short slices, so that a short vector needs credits and several passes.
SMALL_BUFFERS = {"collective.channels": 3, "collective.slots": 4, "collective.ll_slice_bytes": 512,
                 "collective.ll128_slice_bytes": 960, "collective.simple_slice_bytes": 1024,
                 "gpu.on_die_ns": 5}
NOISY_SPRAY = {"topology.planes": 2, "routing.spread": "packet_spray", "phy.ber": 2e-5}


def collective(method, *arguments, system="crossbar", **keywords):
    name, algorithm, protocol = method
    return simulate("collective", system, name, "--algorithm", algorithm, "--protocol", protocol, *arguments,
                    **keywords)


def wrong(result):
    assert result["rows"]
    return sum(row["wrong"] for row in result["rows"])


@pytest.mark.parametrize("method", METHODS, ids="-".join)
def test_every_method_is_right_for_odd_sizes_under_bit_errors(method):
    for ranks, dtype in ((2, "fp32"), (3, "bf16"), (8, "int32")):
        root = f"--root {ranks - 1}" if method[0] in ("broadcast", "reduce", "gather", "scatter") else ""
        result = collective(method, f"-b 5 -e 100K -f 23 --check --dtype {dtype}", root, SMALL_BUFFERS,
                            NOISY_SPRAY, {"topology.gpus": ranks})
        assert wrong(result) == 0
        assert result["link"]["frames_replayed"] > 0


@pytest.mark.parametrize("method", METHODS, ids="-".join)
def test_every_method_is_right_on_72_ranks(method):
    assert wrong(collective(method, "-b 1000 -e 1000 --check --dtype bf16", {"phy.ber": 1e-5})) == 0


@pytest.mark.parametrize("algorithm", ["ring", "tree", "direct", "in_switch"])
def test_a_planted_fault_in_the_adders_is_found(algorithm):
    result = collective(("all_reduce", algorithm, "simple"), "-g 4 -b 4K -e 4K --check",
                        {"fault.reduction_stuck_bits": 1}, status=4)
    assert wrong(result) == 4 * 1024


@pytest.mark.parametrize("name", [*VECTORS, *EXCHANGES])
@pytest.mark.parametrize("setting", ["peer_reads", "symmetric"])
def test_other_places_for_the_buffers_give_right_results(name, setting):
    algorithm = "direct" if name in EXCHANGES else "ring" if setting == "peer_reads" else "in_switch"
    result = collective((name, algorithm, "simple"), "-b 5 -e 100K -f 23 --check", SMALL_BUFFERS, NOISY_SPRAY,
                        {"topology.gpus": 5, f"collective.{setting}": "true"})
    assert wrong(result) == 0


@pytest.mark.parametrize("line", ["crossbar sendrecv", "dgx-2 all_reduce --algorithm one_shot"])
def test_no_piece_of_the_first_kernel_has_the_name_of_a_credit(line):
    assert wrong(simulate("collective", line, "-g 2 -b 2M -e 2M --protocol ll --check")) == 0


def vectors_moved(method, ranks):
    name, algorithm, protocol = method
    if name == "all_reduce":
        is_one_shot = algorithm == "one_shot" or (algorithm == "in_switch" and protocol != "simple")
        return (ranks - 1) * (ranks if is_one_shot else 2)
    return {"sendrecv": ranks, "gather": (ranks - 1) / ranks,
            "scatter": (ranks - 1) / ranks}.get(name, ranks - 1)


@pytest.mark.parametrize("method", [each for each in METHODS if each[:2] != ("all_reduce", "direct")],
                         ids="-".join)
def test_payload_and_wire_bytes_match_the_closed_form(method, tmp_path):
    """With flits of a byte and no headers, a packet has one flit or its payload."""
    ranks, size, counters = 4, 4 * 61440, tmp_path / "counters.csv"
    result = collective(method, f"-b {size} -e {size} --counters", counters,
                        {"topology.gpus": ranks, "packet.flit_bytes": 1, "link.buffer_flits": 8192,
                         "switch.output_flits": 1024, "collective.channels": 1})
    name, algorithm, protocol = method
    vectors = vectors_moved(method, ranks)
    assert result["payload_bytes"] == vectors * size

    with counters.open() as file:
        received = sum(int(row["flits"]) - int(row["packets"]) for row in csv.DictReader(file)
                       if row["chip"] == "switch0")
    if algorithm == "in_switch":
        # A multicast also reaches its source, and a reducing load brings one sum.
        simple = {"all_reduce": ranks + 1, "reduce_scatter": 1, "reduce": 1}.get(name, ranks)
        vectors = ranks * ranks if name == "all_reduce" and protocol != "simple" else simple
    flags = {"ll": 2, "ll128": 128 / 120, "simple": 1}[protocol]
    assert received == pytest.approx(vectors * size * flags * 255 / 256, rel=0.002)


@pytest.mark.parametrize("name, factor", [("all_reduce", 1.5), ("all_gather", 0.75), ("reduce_scatter", 0.75),
                                          ("alltoall", 0.75), ("broadcast", 1), ("reduce", 1),
                                          ("sendrecv", 1)])
def test_rows_follow_the_definitions_of_nccl_tests(name, factor):
    rows = simulate("collective crossbar", name, "-g 4 -b 1K -e 64K -f 8")["rows"]
    assert [row["size_bytes"] for row in rows] == [1024, 8192, 65536]
    for row in rows:
        assert row["algbw_gbyte_per_s"] == pytest.approx(row["size_bytes"] / row["time_us"] / 1000)
        assert row["busbw_gbyte_per_s"] == pytest.approx(factor * row["algbw_gbyte_per_s"])
        assert row["wrong"] is None


def only_row(method, size, *arguments, **keywords):
    return collective(method, f"-b {size} -e {size}", *arguments, **keywords)["rows"][0]


def test_launch_time_adds_to_fabric_time():
    free, dear = (only_row(("all_reduce", "ring", "ll"), "4K", "-g 4", {"collective.ll_launch_ns": ns})
                  for ns in (0, 5000))
    assert (dear["launch_us"], dear["fabric_us"]) == (5, free["time_us"])
    assert dear["time_us"] == pytest.approx(5 + free["time_us"])


def test_a_short_ring_grows_by_a_flagged_store_a_step():
    """A step is four die crossings, the memory, and 9 ns from port to port."""
    slow = {"gpu.on_die_ns": 100, "gpu.memory_latency_ns": 300}
    four, eight = (only_row(("all_gather", "ring", "ll"), 16 * ranks, f"-g {ranks}", slow)
                   for ranks in (4, 8))
    assert (eight["time_us"] - four["time_us"]) / 4 == pytest.approx(0.709, abs=0.003)


TWO_SLOW_CHANNELS = {"collective.channels": 2, "collective.channel_gbyte_per_s": 10}


@pytest.mark.parametrize("settings, protocol, gbyte_per_s", [
    ({}, "simple", 64), ({}, "ll128", 60), ({}, "ll", 32),
    # A channel waits after each slice for its last store, which takes about 90 ns there and back.
    (TWO_SLOW_CHANNELS, "simple", 2 * 32768 / (32768 / 10 + 90)),
    (TWO_SLOW_CHANNELS | {"collective.ll_share": 0.4}, "ll", 2 * 10 * 0.4 / 2)])
def test_a_long_broadcast_runs_at_the_slower_of_links_and_channels(settings, protocol, gbyte_per_s):
    row = only_row(("broadcast", "ring", protocol), "16M", "-g 2", {"collective.simple_slice_bytes": "32K"},
                   settings)
    assert row["busbw_gbyte_per_s"] == pytest.approx(gbyte_per_s, rel=0.02)


@pytest.mark.parametrize("gpus", [5, 8])
def test_rings_use_every_link_of_a_full_mesh(gpus):
    """Each store of four flits is answered by one."""
    mesh = {"topology.kind": "full_mesh", "topology.gpus": gpus, "collective.channels": gpus - 1,
            "collective.channel_gbyte_per_s": 10000}
    assert only_row(("all_gather", "ring", "simple"), "5M",
                    mesh)["busbw_gbyte_per_s"] > 0.97 * (gpus - 1) * 64 * 4 / 5


def test_stores_for_one_neighbour_do_not_wait_behind_those_for_another():
    """A link carries 48 GB/s. Channels come and go with their fences, so the links' backlogs differ."""
    (row,) = simulate("collective mi300x all_reduce -b 48M -e 48M --algorithm ring --protocol simple")["rows"]
    assert row["busbw_gbyte_per_s"] > 0.75 * 7 * 48


def test_groups_run_side_by_side_and_share_the_links_of_common_gpus():
    def times(groups):
        result = collective(("all_gather", "ring", "simple"), groups, "-b 1M -e 1M --check")
        assert wrong(result) == 0
        return [row["time_us"] for row in result["rows"]]
    alone, = times("-g 4")
    assert times("-g 0-3 -g 7,5,6,4") == pytest.approx([alone, alone], rel=0.01)
    assert max(times("-g 0-3 -g 3,2,1,0")) == pytest.approx(2 * alone, rel=0.15)


def test_groups_that_share_a_gpu_keep_their_barriers_apart():
    result = collective(("all_reduce", "in_switch", "simple"), "-g 3,2 -g 0,3 -g 3,1 -b 128K -e 128K --check")
    assert wrong(result) == 0


def test_accesses_that_outlast_the_stall_limit_are_no_stall():
    slow = {"transaction.tags": 1, "gpu.memory_latency_ns": 1000, "run.stall_ns": 5000}
    assert wrong(collective(("broadcast", "ring", "simple"), "-g 2 -b 4K -e 4K --check", slow)) == 0


def test_a_collective_above_4_gib_has_exact_byte_counts():
    size = 2**32 + 4100
    result = collective(("broadcast", "ring", "simple"), f"-b {size} -e {size}",
                        {"topology.gpus": 2, "gpu.compute_packet_bytes": 4096, "packet.flit_bytes": 4096})
    assert result["payload_bytes"] == result["rows"][0]["size_bytes"] == size
    assert result["rows"][0]["wire_bytes_per_gpu"] == pytest.approx(size, rel=0.001)


def test_alltoallv_moves_the_size_of_each_pair(tmp_path):
    sizes = tmp_path / "sizes.csv"
    sizes.write_text("Bytes;Src;Dst\n1M;0;1\n12;1;0\n4000;2;2\n70000;2;1\n")
    result = simulate("collective crossbar alltoallv -g 3 --check --sizes", sizes)
    assert (wrong(result), result["payload_bytes"]) == (0, 2**20 + 12 + 70000)
    assert result["rows"][0]["time_us"] > (2**20 + 70000) / 64e3


@pytest.mark.parametrize("settings", [
    {"topology.kind": "fat_tree", "topology.gpus_per_leaf": 3, "topology.spines": 2},
    {"routing.spread": "cell_spray", "cells.payload_bytes": 64}, {"packet.pack_bytes": 1024},
    {"switch.reduction_entries": 2, "link.buffer_flits": 8, "phy.ber": 5e-5},
    {"switch.architecture": "tiled"},
    {"phy.bit_true": "true", "phy.ber": 1e-5}], ids=str)
def test_the_switch_reduces_rightly_in_other_fabrics(settings):
    arguments = ("all_reduce", "in_switch", "simple"), "-b 40K -e 40K --check", {"topology.gpus": 8,
                                                                                 **settings}
    result = collective(*arguments)
    assert wrong(result) == 0
    assert outcome(collective(*arguments, "--window 1ns --chip-order shuffled")) == outcome(result)


@pytest.mark.parametrize("method", [("all_reduce", "in_switch", "simple"), ("all_reduce", "ring", "ll"),
                                    ("all_gather", "in_switch", "ll128")], ids="-".join)
def test_retries_keep_the_result_through_a_failed_link(method):
    result = collective(method, "-b 400K -e 400K --check --fault link_down:gpu1.0@2us",
                        {"topology.gpus": 4, "topology.planes": 3, "transaction.recovery": "retry"})
    assert wrong(result) == 0
    assert result["transaction"]["retries"] > 0


def test_a_lost_gpu_fails_the_collective():
    result = simulate("collective crossbar all_reduce -g 4 -b 1M -e 1M --fault gpu_down:gpu2@2us", status=5)
    assert result["rows"] == [] and result["ops"]["failed"] > 0


@pytest.mark.parametrize("settings, gbyte_per_s", [
    ({"switch.reduction_gbyte_per_s": 20}, 20 / 4), ({"switch.reduction_entries": 1, "gpu.on_die_ns": 245},
                                                     0.51)])
def test_the_adders_and_the_table_bound_a_reduction(settings, gbyte_per_s):
    """Four terms make a sum, and an entry is held for a round trip of about 500 ns."""
    row = only_row(("reduce", "in_switch", "simple"), "1M", "-g 4", settings)
    assert row["algbw_gbyte_per_s"] == pytest.approx(gbyte_per_s, rel=0.03)


def test_an_in_switch_all_reduce_keeps_the_links_to_the_gpus_evenly_busy(tmp_path):
    """Tags do not pace it here. For 128 B of the vector a GPU gets a load of 16 B and a store of 160 B, and
    for 128 B of its own block a sum of 144 B and an acknowledgement of 16 B. Were the loads and the stores to
    take turns, the responses of 144 B would add their time: 1.7 times as much in all."""
    counters = tmp_path / "counters.csv"
    row = only_row(("all_reduce", "in_switch", "simple"), "24M", "--counters", counters,
                   {"transaction.tags": 20000, "collective.symmetric": "true"}, system="hgx-h100")
    wire_us = row["size_bytes"] * (176 + 160 / 8) / 128 / 450e3
    assert wire_us < row["fabric_us"] < 1.5 * wire_us
    with counters.open() as file:
        sums = [int(each["packets"]) for each in csv.DictReader(file)
                if each["chip"].startswith("switch") and each["vc"] == "1"]
    assert max(sums) < 1.1 * min(sums)


def test_auto_takes_flags_for_short_vectors_and_none_for_long_ones():
    short, long = simulate("collective hgx-h100 all_gather -g 2 -b 1K -e 32M -f 32768")["rows"]
    assert short["protocol"] == "ll" != long["protocol"]


@pytest.mark.parametrize("arguments, cause", [
    *[(f"{name} --algorithm in_switch --protocol {protocol}", "carries no flags") for name, _,
      protocol in REFUSED],
    ("alltoall --algorithm tree", "use direct or ring"), ("all_gather --algorithm one_shot",
                                                          "only all_reduce"),
    ("all_reduce --algorithm in_switch --set topology.kind=full_mesh", "switch.reduction_entries"),
    ("all_reduce -g 1", "at least 2"), ("all_reduce -g 73", "only 72"), ("all_reduce -g 0,1,1", "twice"),
    ("all_reduce -b 2M -e 1M", "more than"), ("all_reduce --root 1", "no effect"), ("alltoallv", "--sizes"),
    ("all_reduce -e 1G --check", "at most 4 GiB"), ("all_reduce -f 1", "outside"),
    ("alreduce", "all_reduce")])
def test_what_cannot_run_is_refused_with_its_cause(arguments, cause):
    assert cause in flitwise("collective crossbar", arguments, status=2).stderr


def time_us(line, *more):
    return simulate("collective", line, *more)["rows"][0]["time_us"]


@pytest.mark.parametrize("line, rival", [("dgx-2 all_reduce -b 4M -e 4M --set collective.tuning=fastest",
                                          "--algorithm ring"),
                                         ("mi300x broadcast -b 4M -e 4M", "--protocol ll")])
def test_auto_counts_the_slices_that_fill_a_tree_or_chain(line, rival):
    assert time_us(line) < 1.2 * time_us(line, rival)


@pytest.mark.parametrize("gpus", [4, 6])
def test_rings_load_the_links_of_an_even_mesh_alike(gpus):
    settings = {"topology.gpus": gpus, "collective.channels": 30}
    result = simulate("collective mi300x all_reduce -b 4M -e 4M", settings)
    shares = [share for chip in result["link_use"] for share in chip["utilisation"]]
    assert min(shares) > 0.95 * max(shares)
