"""scripts/mutate plants each kind of fault in hardware only, and keeps honest accounts."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
sys.path.insert(0, str(SCRIPTS))

from rtl_tools.mutants import mutants_of, read_equivalents, sample  # noqa: E402
from rtl_tools.project import ToolError, blocks_by_module, read_modules  # noqa: E402

MUTATE = runpy.run_path(str(SCRIPTS / "mutate"))
Fate = MUTATE["Fate"]

COUNTER = """\
module counter #(parameter int Width = 4) (input wire [Width-1:0] step_i);
  localparam int Top = Width - 1;
  // assign commented = a + b;
  assign full = count_q[Top:0] <= (Width + 1)'(limit) && !hold;
  assign next = a || b ? x : y;
  part u_part (.clk_i, .rst_ni, .go_i(a & b), .done_o(done));
  always_ff @(posedge clk_i) begin
    if (!rst_ni) count_q <= '0;
    else count_q[0] <= 1'b1;
  end
`ifndef SYNTHESIS
`ifdef FORMAL
`endif
  assign asserted = a + b;
`endif
endmodule
"""
MUTANTS = mutants_of("counter", COUNTER)


def mutate(*arguments):
    return subprocess.run([sys.executable, SCRIPTS / "mutate", *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("kind, becomes", [
    ("operator", "assign full = count_q[Top:0] < (Width + 1)'(limit) && !hold;"),
    ("operator", "assign full = count_q[Top:0] <= (Width + 1)'(limit) && hold;"),
    ("dropped term", "assign full = 1'b1 && !hold;"),
    ("dropped term", "assign next = a || 1'b0 ? x : y;"),
    ("negated condition", "assign next = !(a || b) ? x : y;"),
    ("stuck condition", "if (1'b0) count_q <= '0;"),
    ("stuck signal", "assign next = '0;"),
    ("stuck signal", "part u_part (.clk_i, .rst_ni('1), .go_i(a & b), .done_o(done));"),
    ("constant", "else count_q[0] <= 1'b0;"),
    ("dropped assignment", "if (!rst_ni) begin end"),
    ("dropped assignment", "else begin end"),
])
def test_each_kind_of_fault_is_planted_on_its_line(kind, becomes):
    [mutant] = [mutant for mutant in MUTANTS if mutant.key.becomes == becomes]
    assert mutant.kind == kind
    lines = COUNTER.splitlines()
    lines[mutant.line - 1] = becomes
    assert mutant.apply(COUNTER).split() == " ".join(lines).split()


@pytest.mark.parametrize("kept", [
    "parameter int Width = 4", "Top = Width - 1", "commented = a + b", "asserted = a + b", ".done_o(done)",
])
def test_sizes_comments_outputs_and_assertions_are_left_alone(kept):
    assert all(kept in mutant.apply(COUNTER) for mutant in MUTANTS)


def test_a_sample_repeats_with_its_seed_and_reaches_every_module():
    modules = read_modules()
    possible = [mutants_of(*module) for module in modules.items()]
    drawn = sample(possible, 100, 1)
    assert len({mutant.key for mutant in drawn}) == 100
    assert {mutant.key.module for mutant in drawn} == set(modules)
    assert drawn == sample(possible, 100, 1) != sample(possible, 100, 2)


def test_a_module_meets_every_block_that_contains_it_and_the_smallest_first():
    modules = {"top": "  counter u_counter ();\n", "counter": COUNTER, "part": "", "other": "// part u_no"}
    shapes = ("flitwise_block(whole top SMALL 2 HEAVY 9)\n"
              "flitwise_block(p part PARAMETERS A B\n  SMALL 2x3 4x5)\nflitwise_block(o other SMALL 1)")
    assert blocks_by_module(shapes, modules)["part"] == ["p_2x3", "p_4x5", "whole_2"]


def test_an_equivalent_must_match_a_mutant():
    entry = '[[counter]]\nwas = "else count_q[0] <= 1\'b1;"\nbecomes = ["else begin end"]\nreason = "Why."'
    moved = {mutant.key for mutant in mutants_of("counter", "\n\n" + COUNTER)}
    assert list(read_equivalents(entry, moved).values()) == ["Why."]
    with pytest.raises(ToolError, match="no such mutant"):
        read_equivalents(entry.replace("count_q", "gone_q"), moved)
    with pytest.raises(ToolError, match="reason"):
        read_equivalents(entry.replace("reason", "cause"), moved)


def test_the_listed_equivalents_match_the_rtl():
    done = mutate("--list")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("fate, is_listed, passes, raw, adjusted", [
    (Fate.SURVIVED, False, False, "19 of 20", "19 of 20"),
    (Fate.SURVIVED, True, True, "19 of 20", "19 of 19"),
    (Fate.CAUGHT, True, False, "20 of 20", "20 of 20"),
    (Fate.TIMED_OUT, True, True, "19 of 20", "19 of 20"),
    (Fate.NOT_COMPILED, False, True, "19 of 19", "19 of 19"),
])
def test_only_a_failed_regression_counts_as_caught(capsys, fate, is_listed, passes, raw, adjusted,
                                                   monkeypatch):
    monkeypatch.setitem(MUTATE["describe"].__globals__, "path_of", "rtl/{}.sv".format)
    results = [(MUTANTS[0], fate)] + [(mutant, Fate.CAUGHT) for mutant in MUTANTS[1:20]]
    assert MUTATE["report"](results, {MUTANTS[0].key: "Why."} if is_listed else {}) == passes
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("rtl/counter.sv:4: ")
    assert raw in lines[-2] and adjusted in lines[-1]


@pytest.mark.parametrize("arguments, message", [(["nothing"], "no module"), (["--count", "0"], "above 0")])
def test_bad_options_are_refused(arguments, message):
    done = mutate(*arguments)
    assert done.returncode == 2
    assert message in done.stderr


def test_real_mutants_are_compiled_and_caught():
    done = mutate("--count", "2", "--jobs", "1", "--flitwise", os.environ["FLITWISE_BINARY"], "atomic_alu")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "2 of 2 (100.0%)" in done.stdout
