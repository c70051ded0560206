"""No default decides a comparison: software costs are shared, and a system has only the units it asks for."""

import pytest

from driver import PRESETS, flitwise, simulate

SCRATCH = """[topology]
gpus = 8
planes = 4
[link]
protocol = "ualink"
"""
TEXTBOOK = {"crossbar", "fat-tree-1024"}
# Their GPU's software was measured.
MEASURED = {"dgx-a100", "hgx-h100", "hgx-h100-4", "scale-out-400g", "hgx-b200", "gb200-nvl4", "gb200-nvl72",
            "gb200-nvl72-racks"}
# Their number of channels is a multiple of their number of links.
OWN_CHANNELS = {"mi300x", "mi355x", "gaudi3", "dgx-1", "dgx-2"}


@pytest.fixture
def scratch(tmp_path):
    path = tmp_path / "scratch.toml"
    path.write_text(SCRATCH)
    return path


def software(system, *options):
    return {row["key"].removeprefix("collective."): row
            for row in simulate("describe", system, *options)["settings"]
            if row["key"].startswith("collective.")}


@pytest.fixture
def shared(scratch):
    return software(scratch, {"switch.reduction_entries": 64, "topology.gpus_per_node": 4})


def test_a_file_from_scratch_pays_every_cost_and_names_its_source(shared):
    for row in (shared[f"{name}_ns"] for name in ("poll", "fence", "launch", "peer", "dispatch_launch")):
        assert row["value"] > 0 and row["origin"] == "fitted", row
        assert row["note"].endswith(("(aiconfigurator)", "(tensorrt-llm)"))


@pytest.mark.parametrize("system", sorted(set(PRESETS) - TEXTBOOK - {"atlas950-8192"}))
def test_only_a_measurement_replaces_a_shared_cost(system, shared):
    own = {key: row for key, row in software(system).items()
           if key not in ("tuning", "nccl_release") and row["value"] != shared[key]["value"]}
    if system in MEASURED:
        assert all(row["origin"] == "fitted" for key, row in own.items() if key.endswith(("_ns", "_per_s")))
    else:
        assert set(own) == ({"channels"} if system in OWN_CHANNELS else set())


@pytest.mark.parametrize("system", sorted(TEXTBOOK))
def test_the_software_of_a_textbook_preset_takes_no_time(system):
    assert {row["value"] for key, row in software(system).items() if key.endswith("_ns")} == {0, "auto"}


@pytest.mark.parametrize("method",
                         ["all_reduce --protocol ll128", "all_gather --protocol simple", "alltoall"])
def test_a_textbook_preset_has_no_launch(method):
    assert simulate("collective crossbar", method, "-g 4 -e 1K")["rows"][0]["launch_us"] == 0


def test_all_pay_the_launches_of_moe_so_the_faster_links_win():
    a100, b200 = (simulate("moe", system, "-g 8 --tokens 16")["rows"] for system in ("dgx-a100", "hgx-b200"))
    assert [row["launch_us"] for row in a100] == [row["launch_us"] for row in b200] == [12, 12]
    assert sum(row["time_us"] for row in b200) < sum(row["time_us"] for row in a100)


def test_a_switch_reduces_only_if_the_file_asks_for_it(scratch):
    command = "collective", scratch, "all_reduce -b 1M -e 1M", {"collective.launch_ns": 90000}
    assert simulate(*command)["rows"][0]["algorithm"] == "ring"
    assert "switch.reduction_entries" in flitwise(*command, "--algorithm in_switch", status=2).stderr
    unit = {"switch.reduction_entries": 4096, "collective.in_switch_launch_ns": 55000}
    assert simulate(*command, unit)["rows"][0]["algorithm"] == "in_switch"


@pytest.mark.parametrize("key", ["switch.reduction_gbyte_per_s", "collective.in_switch_launch_ns"])
def test_a_file_that_describes_the_reduction_unit_has_one(scratch, key):
    section, name = key.split(".")
    scratch.write_text(f"{SCRATCH}[{section}]\n{name} = 500\n")
    result = simulate("collective", scratch, "all_reduce -b 4K -e 4K --algorithm in_switch --check")
    assert [(row["algorithm"], row["wrong"]) for row in result["rows"]] == [("in_switch", 0)]
    assert "would have no effect" in flitwise("describe ualink-72", {key: 500}, status=2).stderr
