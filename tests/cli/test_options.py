"""Commands and options do what their help says."""

import re

import pytest

from driver import PRESETS, flitwise, outcome, simulate


@pytest.mark.parametrize("command", ["systems", "describe", "settings", "latency", "run", "traffic"])
def test_each_command_is_listed_and_has_help(command):
    assert command in flitwise("--help").stdout
    assert f"flitwise {command}" in flitwise(command, "--help").stdout


def test_systems_lists_every_preset_with_its_size_and_rate():
    systems = {each["name"]: each for each in simulate("systems")["systems"]}
    assert sorted(systems) == PRESETS
    assert [systems["gb200-nvl72"][key] for key in ("gpus", "gbyte_per_s_per_gpu")] == [72, 900]
    table = flitwise("systems").stdout
    assert all(name in table and each["evidence"] in table for name, each in systems.items())


def test_set_overrides_a_file_which_overrides_its_base(tmp_path):
    (tmp_path / "mine.toml").write_text('format = 1\nbase = "hgx-h100"\n[link]\ncable_m = 3\nns_per_m = 7\n')
    described = simulate("describe", tmp_path / "mine.toml", {"link.cable_m": 9})["settings"]
    values = {each["key"]: each["value"] for each in described}
    assert [values[key] for key in ("topology.gpus", "link.ns_per_m", "link.cable_m")] == [8, 7, 9]


@pytest.mark.parametrize("size, count", [("300", 300), ("4K", 4096), ("4KiB", 4096), ("2MB", 2_000_000)])
def test_bytes_and_samples_set_the_payload(size, count):
    assert simulate("latency crossbar --samples 2 --bytes", size)["payload_bytes"] == 2 * count


def test_latency_defaults_to_one_load_of_256_bytes():
    explicit = simulate("latency hgx-h100 --op load --bytes 256 --src 0 --dst 1 --samples 1 --seed 1")
    assert outcome(simulate("latency hgx-h100")) == outcome(explicit)


def test_duration_follows_the_warmup():
    result = simulate("traffic crossbar --pattern pair --warmup 3us --duration 500ns")
    assert 3400 < result["time_ns"] <= 3500


def test_a_trace_may_come_from_standard_input():
    assert simulate("run crossbar -", input="src,op,dst,bytes\n0,put,1,1000\n")["payload_bytes"] == 1000


@pytest.mark.parametrize("unit, start_ns", [("ps", 5), ("ns", 5000), ("us", 5_000_000)])
def test_format_and_start_unit_say_how_to_read_a_matrix(unit, start_ns):
    matrix = "Nodes 2\nConnections 1\n0->1 id 1 start 5000 size 64\n"
    result = simulate("run crossbar - --format htsim --start-unit", unit, input=matrix)
    assert result["time_ns"] - result["latency_ns"]["max"] == start_ns


def test_an_option_may_be_repeated_with_the_same_value():
    assert simulate("latency crossbar --bytes 64 --bytes 64")["payload_bytes"] == 64


def test_every_background_runs_and_is_recorded():
    def run(*backgrounds):
        return simulate("traffic crossbar --pattern pair --load 0.01 --warmup 1us --duration 10us",
                        {"topology.gpus": 8}, *(f"--background {each}" for each in backgrounds))
    both, one = run("shift:0.2", "uniform:0.3"), run("uniform:0.5")
    assert both["switch"]["flit_hops"] == pytest.approx(one["switch"]["flit_hops"], rel=0.05)
    assert both["config"]["options"]["background"] == ["shift:0.2", "uniform:0.3"]
    assert one["config"]["options"]["background"] == "uniform:0.5"


def test_traffic_warms_up_by_itself_unless_told_otherwise():
    assert re.search(r"--warmup TIME\W+auto", flitwise("traffic --help").stdout)
    line = "traffic crossbar --pattern pair --duration 1us --set link.cable_m=1000"
    usual = simulate(line)
    assert outcome(usual) == outcome(simulate(line, "--warmup auto"))
    assert usual["throughput"]["warmup_ns"] > 4 * 1000 * 5
    assert simulate(line, "--warmup 3us")["throughput"]["warmup_ns"] == 3000


def test_a_general_key_sets_the_tiers_that_have_none_of_their_own():
    described = simulate("describe fat-tree-1024", {"link.cable_m": 7, "tier2.link.cable_m": 9})["settings"]
    values = {each["key"]: each["value"] for each in described}
    assert [values.get(f"tier{tier}.link.cable_m", values["link.cable_m"]) for tier in (1, 2)] == [7, 9]


def test_a_longer_cable_shows_only_at_its_place_in_the_path(tmp_path):
    system = tmp_path / "asymmetric.toml"
    system.write_text('base = "crossbar"\n[topology]\nkind = "custom"\ngpus = 2\n'
                      'links = ["gpu0 switch0", "gpu1 switch0 tier2"]\n[link]\ncable_m = 1\nns_per_m = 5\n')
    path = simulate("latency", system, {"tier2.link.cable_m": 30})["path"]
    assert {(each["leg"], each["place"]): each["ns"] for each in path if each["stage"] == "propagation"} == {
        ("request", "cable1"): 5, ("request", "cable2"): 150,
        ("response", "cable1"): 150, ("response", "cable2"): 5}
