"""What commit 4afc1f4 stored still opens whole. The model's times may change, so none is compared."""

import json
import shutil

import pytest

from driver import BINARY, ROOT, flitwise, simulate
from sweeps import finished, package, rows_of

FILES = ROOT / "tests/released/files"
COMMANDS = {
    "latency": "latency listed.toml --dst 2",
    "traffic": "traffic long_cables.toml --load 0.2 --duration 1us --warmup 1us",
    "collective": "collective pod.toml all_reduce -b 1K -e 2K",
    "moe": "moe pod.toml --tokens 1 --hidden 256 --experts 8 --top-k 2",
    "goal": "run pod.toml exchange.goal",
    "verify": "verify --block crc32 --shape 8 --seeds 1 --cycles 100",
}


def stored(name):
    return json.loads((FILES / "results" / f"{name}.json").read_text())


def fields(value, path=""):
    """Every field, also of rows, with the kind of its value. A null promises only the field."""
    found = {path}
    if isinstance(value, dict):
        return found.union(*(fields(each, f"{path}/{key}") for key, each in value.items()))
    if isinstance(value, list):
        return found.union(*(fields(each, path) for each in value))
    if value is None:
        return found
    return found | {f"{path}: {'float' if type(value) is int else type(value).__name__}"}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_still_gives_every_field(name):
    old, new = stored(name), simulate(COMMANDS[name], cwd=FILES)
    assert [new[key] for key in ("format", "version", "status")] == [old["format"], 1, "ok"]
    # Which stage is the main wait, and whether there is one, is a finding.
    old.get("bottleneck", {}).pop("main_wait", None)
    # The settings repeat the input, where any default may become "auto".
    old.get("config", {}).update(settings=dict.fromkeys(old.get("config", {}).get("settings", {})))
    assert fields(old) - fields(new) == set()


@pytest.mark.parametrize(
    "system, given",
    [
        ("long_cables.toml", {"link.cable_m": 10, "link.medium": "cpo", "gpu.memory_bytes": 80 << 30}),
        ("listed.toml", {"topology.kind": "custom", "topology.gpus": 3, "tier2.link.cable_m": 30}),
    ],
)
def test_a_system_file_keeps_its_meaning(system, given):
    settings = {row["key"]: row["value"] for row in simulate("describe", FILES / system)["settings"]}
    assert {key: settings[key] for key in given} == given


@pytest.mark.parametrize(
    "trace, payload",
    [
        ("flag.csv", 8 + 8 + 4096),
        ("exchange.goal", 64 + 8),
        ("reduce_scatter.xml --bytes 4K", 2 * 2048),
        ("chakra", 2 * 4096),
    ],
)
def test_a_trace_still_moves_all_its_bytes(trace, payload):
    assert simulate("run pod.toml", trace, cwd=FILES)["payload_bytes"] == payload


def test_a_matrix_runs_once_the_priority_that_was_skipped_is_taken_out():
    assert "remove prio" in flitwise("run pod.toml triggers.cm --start-unit us", cwd=FILES, status=2).stderr
    matrix = (FILES / "triggers.cm").read_text().replace(" prio 1", "")
    result = simulate("run pod.toml - --format htsim --start-unit us", cwd=FILES, input=matrix)
    assert result["payload_bytes"] == 2000 + 1000 + 1000 + 64 + 64


def test_results_open_whole_in_the_api_and_in_a_report(tmp_path):
    paths = [FILES / "results" / f"{name}.json" for name in COMMANDS]
    runs = package.read_runs(*paths)
    assert [run.result for run in runs] == [stored(name) for name in COMMANDS]
    assert set(package.table(runs)["time_ns"].dropna()) == {run.result["time_ns"] for run in runs[:-1]}
    flitwise("report", *paths, FILES / "sweep", "--out", tmp_path / "all.html")
    page = (tmp_path / "all.html").read_text()
    for name in ("busbw", "hops", "waterfall", "distribution", "stalls", "link_use", "goodput", "ranks"):
        assert f'<div class="figure" id="{name}">' in page
    assert "a lane is down" in page


def test_the_folder_of_a_sweep_gives_its_table_again(tmp_path):
    runs = package.read_runs(FILES / "sweep")
    (tmp_path / "results.csv").write_text(package.runs.csv_text(runs))
    for old, new in zip(rows_of(FILES / "sweep"), rows_of(tmp_path), strict=True):
        assert old.items() <= new.items()
    table = package.table(runs)
    assert list(table.groupby("link.cable_m")["latency_ns.p99"].mean().index) == [1, 3]
    assert len(package.figures(runs)["waterfall"].data) == 4


def test_a_sweep_that_goes_on_keeps_the_old_points_and_shows_none_of_them(tmp_path):
    folder = shutil.copytree(FILES, tmp_path / "files")
    out = folder / "sweep"
    old = finished(out)
    runs = package.sweep(folder / "study.toml", out, program=BINARY)
    assert [run.status for run in runs] == ["ok"] * 4
    assert old.items() < finished(out).items()
    assert old.keys().isdisjoint(run.sources[-1].name for run in package.read_runs(out))
    for before, after in zip(rows_of(FILES / "sweep"), rows_of(out), strict=True):
        assert before.keys() <= after.keys()
        assert all(before[key] == after[key] for key in ("case", "link.cable_m", "seed", "payload_bytes"))
