"""Power, energy and SRAM, against sums by hand."""

import pytest

from driver import derived, simulate

LINKS = {"topology.gpus": 8, "link.serdes_pj_per_bit": 3, "link.medium_pj_per_bit": 7}


def test_power_is_paid_for_every_lane_both_ways():
    # 8 GPUs with 4 links of 800 Gb/s, at 10 pJ for a bit.
    assert derived("ualink-72", LINKS)["link_watts"] == pytest.approx(8 * 4 * 2 * 800e9 * 10e-12)


@pytest.mark.parametrize("load", [0.2, 0.8])
def test_a_payload_bit_pays_for_two_cables_and_their_idle_time(load):
    result = simulate("traffic ualink-72 --duration 4us --load", load, LINKS)
    assert result["energy"]["link_watts"] == pytest.approx(512)
    assert result["energy"]["pj_per_payload_bit"] == pytest.approx(2 * 10 / load, rel=0.03)


def test_a_medium_brings_its_power():
    watts = [derived("ualink-72", {"link.medium": medium})["tier1.watts"]
             for medium in ("copper", "cpo", "npo", "lpo", "dsp_optics")]
    assert watts == sorted(set(watts))


def test_sram_counts_replay_and_cell_buffers():
    figures = derived("ualink-72", {"link.replay_frames": 10, "switch.reduction_entries": 100})
    assert figures["switch_replay_bytes"] == 72 * 10 * 640
    assert figures["switch_reduction_bytes"] == 100 * 256
    cells = derived("ualink-72",
                    {"routing.spread": "cell_spray", "cells.edge": "switch", "topology.planes": 1})
    assert figures["switch_cell_bytes"] == 0 < cells["switch_cell_bytes"]
    for each in (figures, cells):
        parts = ("receive", "core", "replay", "cell", "reduction")
        assert each["switch_sram_bytes"] == sum(each[f"switch_{part}_bytes"] for part in parts)


def test_a_replay_buffer_holds_no_more_than_a_round_trip():
    figures = derived("sue-64", {})
    round_trip = figures["tier1.gbyte_per_s"] * figures["tier1.credit_round_trip_ns"]
    assert round_trip / 4 < figures["switch_replay_bytes"] / figures["radix"] < round_trip + 8192
