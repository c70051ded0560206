"""scripts/coverage sums Verilator's counts, and fails on each kind of hole."""

import subprocess
import sys
from pathlib import Path

import pytest

COVERAGE = Path(__file__).resolve().parents[2] / "scripts" / "coverage"

SOURCE = """\
module part (input wire [1:0] a_i);
  always_comb if (a_i[0]) b = 1;
`ifndef SYNTHESIS
  always_ff if (ProofTop) seen : cover (b);  // commented : cover (c);
`endif
endmodule
"""


def counts(taken, not_taken, seen):
    points = [
        (2, "branch", "if", taken), (2, "branch", "else", not_taken), (1, "toggle", "a_i[0]", 1),
        (1, "toggle", "a_i[1]", 0), (4, "branch", "if", 0), (4, "user", "seen", seen),
    ]
    return "".join(
        f"C '\1f\2/a/part.sv\1l\2{line}\1n\2{3}\1page\2v_{kind}/part__W2\1o\2{name}\1h\2.top' {count}\n"
        for line, kind, name, count in points
    )


def measure(folder, runs, source=SOURCE, status=0):
    """With a stand-in for flitwise, which hands over the given counts."""
    (folder / "part.sv").write_text(source)
    for number, run in enumerate(runs):
        (folder / f"{number}.dat").write_text(run)
    flitwise = folder / "flitwise"
    flitwise.write_text(f'#!/bin/sh\ncp ./*.dat "$FLITWISE_COVERAGE_DIR"\nexit {status}\n')
    flitwise.chmod(0o755)
    command = [sys.executable, COVERAGE, "--flitwise", flitwise, "--library", "x", "--rtl", ".", "--toggles"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_runs_are_summed_and_assertions_have_no_lines(tmp_path):
    done = measure(tmp_path, [counts(1, 0, 3), counts(0, 1, 4)])
    assert (done.returncode, done.stderr) == (0, "")
    words = " ".join(done.stdout.split())
    assert "seen 7 a_i: 1 of its bits never toggle" in words
    assert "part 2 of 2 (100.0%) 1 of 2 (50.0%) 1 of 1 (100.0%)" in words


@pytest.mark.parametrize("run, source, message", [
    (counts(1, 0, 1), SOURCE, "line coverage is under 95%"),
    (counts(1, 1, 0), SOURCE, "seen is never hit"),
    (counts(1, 1, 1), SOURCE + "never_built : cover (b);", "never_built is never hit"),
    (counts(1, 1, 1), SOURCE + "// verilator coverage_off", "part.sv:7: the exclusion needs a comment"),
    (counts(1, 1, 1).replace("part.sv", "other.sv"), SOURCE, "no block of the regression contains it"),
])
def test_a_hole_fails(tmp_path, run, source, message):
    done = measure(tmp_path, [run], source)
    assert done.returncode == 1
    assert message in done.stderr


def test_an_exclusion_is_printed_with_its_reason(tmp_path):
    done = measure(tmp_path, [counts(1, 1, 1)], SOURCE + "// Unreachable.\n// verilator coverage_off\n")
    assert done.returncode == 0
    assert "line 8 is excluded: Unreachable." in done.stdout


@pytest.mark.parametrize("runs, status, message", [
    ([counts(1, 1, 1)], 4, "the regression failed"),
    ([], 0, "wrote no counts"),
])
def test_there_are_no_figures_without_a_sound_run(tmp_path, runs, status, message):
    done = measure(tmp_path, runs, status=status)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
