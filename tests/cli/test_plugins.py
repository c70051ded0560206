"""Policies from a user's library, on the command line and in sweeps."""

import hashlib
import os
import shutil
from pathlib import Path

import pytest

from driver import BINARY, flitwise, outcome, simulate
from sweeps import finished, rows_of, sweep

BUILD = Path(BINARY).parents[1]
OWN = BUILD / "testbench/examples/own_policy/own.policy.so"
TRIAL = BUILD / "tests/trial.policy.so"
BUSY = "traffic crossbar --set topology.gpus=8 --load 0.9 --warmup 0ns --duration 2us"
INCAST = f"{BUSY} --pattern incast"
TREE = {"topology.kind": "fat_tree", "topology.gpus_per_leaf": 2, "topology.spines": 2}
STUDY = """format = 1
command = "traffic"
system = "crossbar"
[options]
plugin = "own"
load = 0.9
duration = "1us"
"topology.gpus" = 8
[vary]
"switch.allocator" = ["islip", "oldest_first"]
"""


def finding(*folders):
    return os.environ | {"FLITWISE_RTL_PATH": ":".join(map(str, folders))}


@pytest.mark.parametrize("line, setting", [
    ([BUSY], "switch.allocator=oldest_first"),
    ([BUSY, {"switch.architecture": "input_fifo"}], "switch.allocator=oldest_first"),
    ([BUSY, "--op load"], "link.arbiter=highest_first"),
    ([BUSY, TREE, "--op load --set switch.speedup=2"], "tier2.link.arbiter=highest_first"),
    ([BUSY, TREE], "routing.spread=by_destination"),
])
def test_a_policy_changes_the_result_and_threads_do_not(line, setting):
    line = [*line, "--plugin", OWN, "--plugin", TRIAL]
    with_policy = outcome(simulate(*line, "--set", setting))
    assert with_policy != outcome(simulate(*line))
    assert with_policy == outcome(simulate(*line, "--set", setting, "--threads 2 --chip-order shuffled"))


def test_a_plugin_that_no_setting_names_changes_nothing_and_is_recorded():
    result = simulate(BUSY, "--plugin own", env=finding("/nowhere", OWN.parent))
    assert outcome(result) == outcome(simulate(BUSY))
    assert result["config"]["inputs"] == [
        {"path": str(OWN), "sha256": hashlib.sha256(OWN.read_bytes()).hexdigest()}]


def test_a_system_file_may_name_a_policy(tmp_path):
    system = tmp_path / "mine.toml"
    system.write_text('format = 1\nbase = "crossbar"\n[switch]\nallocator = "oldest_first"\n')
    assert "oldest_first" in flitwise("describe", system, "--plugin", OWN).stdout
    assert "mine.toml:4: switch.allocator" in flitwise("describe", system, status=2).stderr


@pytest.mark.parametrize("line, message", [
    ([INCAST, {"switch.allocator": "grants_all"}],
     "switch0: the allocator 'grants_all' gave two grants for output 0"),
    ([BUSY, TREE, {"routing.spread": "port_zero"}], "the routing policy 'port_zero' chose port 0"),
])
def test_an_illegal_answer_fails_the_run(line, message):
    assert message in flitwise(*line, "--plugin", TRIAL, status=4).stderr


@pytest.mark.parametrize("line, message", [
    (["--plugin absent"], "there is no absent.policy.so"),
    (["--plugin", Path(__file__)], "invalid ELF header"),
    (["--plugin", OWN, "--plugin", OWN], "two policies named"),
    (["--plugin", OWN, {"switch.allocator": "oldest"}], "allowed: islip, oldest_first"),
    (["--plugin", OWN, {"link.arbiter": "oldest_first"}], "link.arbiter"),
    (["--plugin", OWN, {"switch.allocator": "oldest_first", "switch.architecture": "tiled"}],
     "switch.allocator"),
    (["--plugin", OWN, {"switch.allocator": "oldest_first"}, "--rtl allocator"], "the RTL is iSLIP"),
    (["--plugin", TRIAL, {"link.arbiter": "highest_first"}, "--rtl link"], "uses weighted round robin"),
])
def test_what_cannot_work_is_refused(line, message):
    assert message in flitwise(BUSY, *line, status=2).stderr


def test_a_sweep_varies_the_policy_and_runs_again_when_the_plugin_changes(tmp_path):
    library = Path(shutil.copy(OWN, tmp_path))
    sweep(tmp_path, STUDY, env=finding(tmp_path))
    first, second = rows_of(tmp_path / "out")
    assert first["latency_ns.mean"] != second["latency_ns.mean"]
    before = finished(tmp_path / "out")
    sweep(tmp_path, STUDY, env=finding(tmp_path))
    assert finished(tmp_path / "out") == before
    library.write_bytes(library.read_bytes() + b"rebuilt")
    sweep(tmp_path, STUDY, env=finding(tmp_path))
    assert not finished(tmp_path / "out").items() & before.items()


def test_a_sweep_finds_a_plugin_from_where_it_was_started(tmp_path):
    (tmp_path / "studies").mkdir()
    (tmp_path / "studies/own.toml").write_text(STUDY)
    shutil.copy(OWN, tmp_path)
    flitwise("sweep studies/own.toml --out out", cwd=tmp_path, env=finding("."))
    assert len(rows_of(tmp_path / "out")) == 2
