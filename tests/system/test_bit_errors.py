"""Bit errors come at the rate that theory gives, and lose or repeat nothing."""

from math import comb, sqrt

import pytest

from driver import row, simulate
from fabrics import NOISY

SCARCE = {
    "ample": {},
    "two_sequence_bits": {"link.sequence_bits": 2},
    "four_sequence_bits": {"link.sequence_bits": 4},
    "two_replay_frames": {"link.replay_frames": 2},
    "hasty_timer": {"link.replay_timeout_ns": 8, "link.max_replays": 1000},
    "two_tags": {"transaction.tags": 2},
    "least_buffers": {"link.buffer_flits": 18, "transaction.target_requests": 1,
                      "transaction.queue_flits": 1, "switch.output_flits": 1},
}


def assert_counts_exactly(run_trace, system, gpus, additions):
    rows = [row(gpu, "atomic_add", 0, 64, value=1) for gpu in range(gpus) for _ in range(additions)]
    result, ops = run_trace(system[0], rows, *system[1:])
    assert sorted(int(op["value"]) for op in ops) == list(range(len(rows)))
    assert 0.015 < result["link"]["frames_corrupted"] / result["link"]["frames_sent"] < 0.15
    assert result["link"]["frames_replayed"] > 0


def test_a_whole_rack_counts_exactly_through_corrupted_frames(run_trace):
    assert_counts_exactly(run_trace, ("gb200-nvl72", {"phy.ber": 1.7e-3}), 72, 200)


@pytest.mark.parametrize("scarce", SCARCE)
@pytest.mark.parametrize("name", NOISY)
def test_counter_returns_each_old_value_once(run_trace, name, scarce):
    assert_counts_exactly(run_trace, (*NOISY[name], SCARCE[scarce]), 8, 200)


@pytest.mark.parametrize("frame_bytes", [32, 256, 640, 2048])
def test_packets_that_span_or_share_fixed_frames_arrive_once(run_trace, frame_bytes):
    rows = [row(gpu, op, 1 - gpu, 3, bytes=100_001, value=7 if op == "put" else "")
            for gpu in (0, 1) for op in ("put", "get")]
    result, ops = run_trace("ualink-72", rows, NOISY["fixed_frames"][1], {"link.frame_bytes": frame_bytes})
    assert result["payload_bytes"] == 4 * 100_001
    assert [op["value"] for op in ops if op["op"] == "get"] == ["7", "7"]
    assert result["link"]["frames_corrupted"] > 0


def assert_binomial(hits, trials, share):
    assert trials * share > 200
    assert hits == pytest.approx(trials * share, abs=4 * sqrt(trials * share * (1 - share)))


@pytest.mark.parametrize("system", ["ualink-72", "gb200-nvl72"])
@pytest.mark.parametrize("fec, symbols, corrects, ber", [("rs544", 544, 15, 1.7e-3), ("rs272", 272, 7, 1e-3)])
def test_uncorrectable_codewords_follow_the_binomial_tail(system, fec, symbols, corrects, ber):
    hit = 1 - (1 - ber)**10
    tail = 1 - sum(comb(symbols, k) * hit**k * (1 - hit)**(symbols - k) for k in range(corrects + 1))
    settings = {"topology.gpus": 4, "phy.fec": fec, "phy.ber": ber}
    phy = simulate("traffic", system, settings, "--load 0.3 --duration 20us")["phy"]
    assert_binomial(phy["codewords_uncorrectable"], phy["codewords"], tail)


def test_without_fec_any_wrong_bit_corrupts_its_frame():
    link = simulate("traffic crossbar --load 0.3", {"topology.gpus": 32, "phy.ber": 2e-5})["link"]
    assert_binomial(link["frames_corrupted"], link["frames_sent"], 1 - (1 - 2e-5)**(8 * 256))
