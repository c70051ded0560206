"""Outputs are written whole or not at all, and never over an input. A failed write is exit status 1."""

import json
import os
import resource
import subprocess

import pytest

from driver import HANG_S, command_line, flitwise
from workloads import chakra_ring, write_chakra

RUN = "run crossbar trace.csv"
RUN_OUTPUTS = ["--json", "--ops", "--counters", "--timeline", "--waves"]
VERIFY = "verify --block crc32 --seeds 1 --cycles 100"


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {
        "trace.csv": "src,op,dst,bytes\n0,put,1,1000\n1,load,0,8\n",
        "base.toml": 'base = "crossbar"\n',
        "system.toml": 'base = "base.toml"\n',
        "sizes.csv": "src,dst,bytes\n0,1,64\n",
        "experts.csv": "layer,expert,tokens\n0,0,5\n0,1,5\n",
        "flows.cm": "Nodes 2\nConnections 1\n0->1 id 1 start 0 size 64\n",
    }.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "symbolic").symlink_to("trace.csv")
    (tmp_path / "dangling").symlink_to("new")
    os.link(tmp_path / "trace.csv", tmp_path / "hard")
    write_chakra(tmp_path / "chakra", chakra_ring(2, 1024))


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def run_into(stdout, command):
    return subprocess.run(command_line(command), stdout=stdout, stderr=subprocess.PIPE, text=True,
                          timeout=HANG_S)


@pytest.mark.parametrize("command", [
    *(f"{RUN} {option} trace.csv" for option in RUN_OUTPUTS),
    f"{RUN} --json chakra/../trace.csv",
    f"{RUN} --json symbolic",
    f"{RUN} --json hard",
    "run crossbar symbolic --ops trace.csv",
    "run crossbar flows.cm --ops flows.cm",
    "run crossbar chakra --ops chakra/job.1.et",
    "describe system.toml --json system.toml",
    "describe system.toml --json base.toml",
    "latency system.toml --counters base.toml",
    "collective crossbar alltoallv -g 2 --sizes sizes.csv -J sizes.csv",
    "moe crossbar -g 2 --top-k 1 --expert-load experts.csv --json experts.csv",
    f"{RUN} --json new --ops ./new",
    f"{RUN} --json new --counters dangling",
    f"{RUN} --json sizes.csv --waves sizes.csv",
    f"{VERIFY} --json new --junit new",
])
def test_an_output_over_an_input_or_another_output_is_refused(tmp_path, command):
    before = files_in(tmp_path)
    assert "would overwrite" in flitwise(command, status=2).stderr
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("command, name", [
    ("run crossbar - --ops", "trace.csv"),
    ("run crossbar /dev/stdin --ops", "trace.csv"),
    ("run crossbar - --format htsim --json", "flows.cm"),
    ("collective crossbar alltoallv -g 2 --sizes - --json", "sizes.csv"),
])
def test_the_file_on_standard_input_is_an_input(tmp_path, command, name):
    before = files_in(tmp_path)
    with open(name) as file:
        assert "would overwrite" in flitwise(command, name, status=2, stdin=file).stderr
    assert files_in(tmp_path) == before


def test_standard_output_is_not_appended_to_an_input(tmp_path):
    before = files_in(tmp_path)
    with open("trace.csv", "a") as file:
        assert run_into(file, RUN).returncode == 2
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("other", ["-", "/dev/stdout"])
def test_standard_output_takes_one_output(other):
    assert "only one output" in flitwise(RUN, "--json - --ops", other, status=2).stderr


@pytest.mark.parametrize("command", [*(f"{RUN} {option}" for option in RUN_OUTPUTS), "systems --json",
                                     "describe crossbar --json", f"{VERIFY} --junit", f"{VERIFY} --waves"])
@pytest.mark.parametrize("name", ["sizes.csv", "new"])
def test_a_write_that_is_cut_short_changes_no_file(tmp_path, command, name):
    before = files_in(tmp_path)
    done = flitwise(command, name, status=1,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64)))
    assert f"cannot write '{name}'" in done.stderr
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("command", [
    "--help", "--version", "systems", "settings", "describe crossbar", "latency crossbar", RUN,
    f"{RUN} --json -", f"{RUN} --ops -", "run crossbar flows.cm", "traffic crossbar --pattern pair",
    "collective crossbar all_reduce -g 2 -e 1K", "moe crossbar -g 2 --tokens 1", "verify --list", VERIFY,
])
def test_a_full_standard_output_is_a_failure(command):
    with open("/dev/full", "w") as full:
        done = run_into(full, command)
    assert done.returncode == 1 and "cannot write standard output" in done.stderr


def test_a_failed_write_spares_the_other_outputs(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = run_into(writer, f"{RUN} --json result.json --counters /dev/full --ops ops.csv")
    os.close(writer)
    assert done.returncode == 1 and done.stderr.count("cannot write") == 2
    assert json.loads((tmp_path / "result.json").read_text())["payload_bytes"] == 1008
    assert len((tmp_path / "ops.csv").read_text().splitlines()) == 3


def test_a_replaced_file_keeps_its_permissions_and_symbolic_links(tmp_path):
    (tmp_path / "new").write_text("older and longer " * 10_000)
    (tmp_path / "new").chmod(0o640)
    flitwise(RUN, "--json dangling --ops ops.csv", umask=0o022)
    assert (tmp_path / "dangling").is_symlink()
    assert json.loads((tmp_path / "new").read_text())["payload_bytes"] == 1008
    assert [(tmp_path / name).stat().st_mode & 0o777 for name in ("new", "ops.csv")] == [0o640, 0o644]


def test_an_open_descriptor_is_written_as_it_is():
    reader, writer = os.pipe()
    flitwise(RUN, f"--ops /dev/fd/{writer}", pass_fds=[writer])
    os.close(writer)
    with open(reader) as pipe:
        assert len(pipe.readlines()) == 3
