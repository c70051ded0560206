"""The codes, bursts and the bit-true mode, in whole systems."""

from math import comb, sqrt

import pytest

from driver import derived, outcome, row, simulate
from fabrics import NOISY

# Lengths of the codewords, bits of a symbol, symbols corrected, and a BER at which a few per cent fail.
CODES = {
    "rs544": ([544], 10, 15, 1.7e-3),
    "rs272": ([272], 10, 7, 1.2e-3),
    "rs128": ([128], 8, 4, 1.4e-3),
    "pcie6": ([86, 85, 85], 8, 1, 2e-4),
}
BIT_TRUE = {"phy.bit_true": "true"}
MODES = {"statistical": {}, "bit_true": BIT_TRUE}


def binomial_tail(fec):
    lengths, bits, corrects, ber = CODES[fec]
    hit = 1 - (1 - ber)**bits
    return 1 - sum(comb(n, k) * hit**k * (1 - hit)**(n - k)
                   for n in lengths for k in range(corrects + 1)) / len(lengths)


def stream(*settings):
    return simulate("traffic ualink-72 --load 0.3 --duration 20us", {"topology.gpus": 2}, *settings)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("fec", CODES)
def test_uncorrectable_codewords_follow_the_binomial_tail(fec, mode):
    phy = stream({"phy.fec": fec, "phy.ber": CODES[fec][-1]}, MODES[mode])["phy"]
    expected = phy["codewords"] * binomial_tail(fec)
    assert expected > 400
    assert phy["codewords_uncorrectable"] == pytest.approx(expected, abs=4 * sqrt(expected))


@pytest.mark.parametrize("fec, ways, ber", [("rs544", 1, 2.5e-3), ("rs544", 2, 3e-3), ("rs544", 4, 3.6e-3),
                                            ("rs272", 2, 1.8e-3), ("rs128", 2, 1.5e-3), ("pcie6", 1, 2e-4)])
def test_both_modes_agree_under_bursts(fec, ways, ber):
    settings = {"phy.fec": fec, "phy.fec_interleave": ways, "phy.ber": ber, "phy.burst_probability": 0.75}
    share = derived("ualink-72", settings)["tier1.uncorrectable_share"]
    lost = []
    for mode in MODES.values():
        result = stream(settings, mode)
        expected = result["phy"]["codewords"] * share
        assert expected > 100
        # At worst, the codewords of a group all fail together.
        together = ways * len(CODES[fec][0])
        assert abs(result["phy"]["codewords_uncorrectable"] - expected) < 4 * sqrt(expected * together)
        lost.append(result["link"]["frames_corrupted"] / result["link"]["frames_sent"])
    assert lost[0] == pytest.approx(lost[1], rel=0.3)


@pytest.mark.parametrize("name", NOISY)
def test_a_counter_is_exact_through_real_bit_flips(run_trace, name):
    rows = [row(gpu, "atomic_add", 0, 64, value=1) for gpu in range(8) for _ in range(100)]
    result, ops = run_trace(NOISY[name][0], rows, NOISY[name][1], BIT_TRUE)
    assert sorted(int(op["value"]) for op in ops) == list(range(len(rows)))
    assert result["link"]["frames_replayed"] > 0


@pytest.mark.parametrize("scarce", [{}, {"link.sequence_bits": 2}, {"link.replay_timeout_ns": 8}])
@pytest.mark.parametrize("code", [{"phy.fec": "none", "phy.ber": 1e-4},
                                  {"phy.fec": "pcie6", "phy.ber": 4e-4}])
def test_packets_that_span_bit_true_frames_arrive_once(run_trace, code, scarce):
    rows = [row(0, "put", 1, 3, bytes=100_001, value=7), row(0, "get", 1, 3, bytes=100_001)]
    small = {"topology.gpus": 2, "link.frame_bytes": 128}
    result, ops = run_trace("ualink-72", rows, small, code, scarce, BIT_TRUE)
    assert (result["payload_bytes"], ops[1]["value"]) == (2 * 100_001, "7")
    assert result["link"]["frames_corrupted"] > 0


def test_the_crc_alone_catches_every_wrong_bit_where_headers_take_no_bytes():
    link = simulate("traffic crossbar --load 0.3", {"topology.gpus": 16, "phy.ber": 2e-5}, BIT_TRUE)["link"]
    expected = link["frames_sent"] * (1 - (1 - 2e-5)**(8 * 256))
    assert link["frames_corrupted"] == pytest.approx(expected, abs=4 * sqrt(expected))


@pytest.mark.parametrize("system", ["crossbar", "ualink-72", "gb200-nvl72"])
def test_without_errors_the_mode_changes_no_result(system):
    command = ("traffic", system, "--duration 1us", {"topology.gpus": 2})
    assert outcome(simulate(*command, BIT_TRUE)) == outcome(simulate(*command))


def test_bit_true_results_do_not_depend_on_the_schedule():
    noisy = {"topology.gpus": 3, "phy.ber": 2e-3, "phy.burst_probability": 0.2}
    command = ("traffic ualink-72 --duration 1us", noisy, BIT_TRUE)
    assert outcome(simulate(*command)) == outcome(simulate(*command, "--window 1ns --chip-order shuffled"))


@pytest.mark.parametrize("fec, frame_bytes", [("rs544", 640), ("rs272", 640), ("pcie6", 250), ("pcie6", 256)])
def test_a_frame_that_ends_with_a_codeword_waits_only_for_its_decoding(fec, frame_bytes):
    settings = {"phy.fec": fec, "phy.fec_processing_ns": 2, "link.frame_bytes": frame_bytes}
    path = simulate("latency ualink-72 --bytes 64", settings)["path"]
    assert [stage["ns"] for stage in path if stage["stage"] == "fec"] == pytest.approx([2] * 4)


def test_a_short_packet_waits_for_the_end_of_its_codeword(run_trace):
    """A codeword is ten slots of 1 ns. The request takes one, and its response the first of another."""
    direct = {"topology.kind": "full_mesh", "topology.gpus": 2, "phy.fec": "rs544"}
    _, ops = run_trace("crossbar", [row(0, "load", 1, time_ns=101 * place) for place in range(10)], direct)
    assert [float(op["complete_ns"]) - float(op["issue_ns"]) for op in ops] == [
        (10 - place) + 10 + 3 for place in range(10)]
