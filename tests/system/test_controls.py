"""ACKs and credit returns take bytes of the reverse wire, and are merged over an interval."""

import pytest

from driver import accepted_load, derived

PAIR = {"topology.kind": "full_mesh", "topology.gpus": 2, "link.protocol": "pcie5"}
RATE = 63.0154  # GB/s


def efficiency(pattern, payload, *settings):
    return accepted_load(f"crossbar --load 1 --warmup 2us --duration 20us --pattern {pattern} --bytes",
                         payload, PAIR, {"gpu.compute_packet_bytes": payload}, *settings)


@pytest.mark.parametrize("payload", [64, 128, 256, 512])
def test_pcie_5_pays_24_bytes_a_write_and_both_ways_an_ack_and_a_credit_update_in_each_interval(payload):
    one_way = payload / (payload + 24)
    assert efficiency("pair", payload) == pytest.approx(one_way, rel=0.001)
    assert efficiency("pair_both", payload) == pytest.approx(one_way * (1 - 16 / (42.7 * RATE)), rel=0.002)


def test_controls_that_are_not_merged_cost_their_bytes_for_each_packet():
    at_once = {"link.control_interval_ns": 0}
    assert efficiency("pair_both", 256, at_once) == pytest.approx(256 / 296, rel=0.005)


def test_a_longer_interval_needs_a_larger_buffer():
    slow = {"link.control_interval_ns": 400}
    enough, more = (int(derived("crossbar", PAIR | each)["tier1.line_rate_buffer_flits"])
                    for each in ({}, slow))
    assert (more - enough) * 16 == pytest.approx((400 - 42.7) * RATE * 272 / 280, rel=0.03)
    assert efficiency("pair", 256, slow, {"link.buffer_flits": more}) == pytest.approx(256 / 280, rel=0.005)
    assert efficiency("pair", 256, slow, {"link.buffer_flits": enough}) < 0.3
