"""Transfers deliver every byte once, no faster than the links allow."""

import pytest

from driver import BASIC_PRESETS, ROOT, derived, row, shared_data, simulate

RACK_GBYTE_PER_S = 18 * 50


def test_htsim_permutation_delivers_64_megabytes_within_the_link_rate():
    result = simulate("run gb200-nvl72", shared_data("workloads/htsim_cm/csg_perm_32n_32c_2MB.cm"))
    assert result["payload_bytes"] == 64_000_000
    assert result["ops"] == {"issued": 32, "completed": 32, "failed": 0}
    assert 1 < result["time_ns"] / (2_000_000 / RACK_GBYTE_PER_S) < 2.5


def test_htsim_incast_is_bound_by_the_links_of_its_target(tmp_path):
    flows = "".join(f"{src}->0 id {src} start 0 size 1000001\n" for src in range(1, 6))
    (tmp_path / "incast.cm").write_text("Nodes 6\nConnections 5\n" + flows)
    result = simulate("run gb200-nvl72", tmp_path / "incast.cm")
    assert result["payload_bytes"] == 5_000_005
    assert 1 < result["time_ns"] / (5_000_005 / RACK_GBYTE_PER_S) < 1.6


# Spraying loads parallel links evenly; a hash does so only on average.
@pytest.mark.parametrize("spread, tolerance", [("packet_spray", 0.005), ("address_hash", 0.05)])
@pytest.mark.parametrize("system", BASIC_PRESETS)
def test_a_long_put_streams_at_the_described_efficiency(run_trace, system, spread, tolerance):
    figures = derived(system, {})
    settings = {"routing.spread": spread, "gpu.copy_gbyte_per_s": 10_000}
    short, long = (run_trace(system, [row(0, "put", 7, bytes=size)], settings)[0] for size in (2**23, 2**24))
    assert long["payload_bytes"] == 2**24
    expected = figures["gbyte_per_s_per_gpu"] * figures["tier1.put_efficiency"]
    assert 2**23 / (long["time_ns"] - short["time_ns"]) == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize("system", BASIC_PRESETS)
@pytest.mark.parametrize("trace", sorted({*ROOT.glob("traces/*.csv")} - {*ROOT.glob("traces/*_step.csv")}),
                         ids=lambda path: path.name)
def test_every_example_trace_meets_its_expectations(system, trace):
    rows = [line for line in trace.read_text().splitlines() if line and not line.startswith("#")][1:]
    result = simulate("run", system, trace)
    assert result["ops"] == {"issued": len(rows), "completed": len(rows), "failed": 0}
