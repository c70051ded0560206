"""No module of rtl/ has a latch, and scripts/synthesise would notice one."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def synthesise(*arguments):
    return subprocess.run([sys.executable, ROOT / "scripts" / "synthesise", *arguments], capture_output=True,
                          text=True)


def write_module(folder, body):
    ports = "input wire clk, a, b, c, output logic y"
    (folder / "sample.sv").write_text(f"module sample ({ports});\n{body}\nendmodule\n")
    return folder


def test_no_module_has_a_latch():
    done = synthesise("--check")
    assert done.returncode == 0, done.stderr
    checked = {line.removesuffix(": no latch") for line in done.stdout.splitlines()}
    assert checked >= {"endpoint", "link_controller", "port", "resequencer", "switch_core", "tiled_switch"}


@pytest.mark.parametrize("body, message", [
    ("always @* if (a) y = b;", "$dlatch"),
    ("always_latch if (a) y = b;", "$dlatch"),
    ("always_comb if (a) y = b;", "Latch inferred"),
    ("assign y = a ? b : y ^ c;", "logic loop"),
    ("wire open; assign y = a & open;", "no driver"),
])
def test_a_latch_a_loop_or_an_open_wire_is_refused(tmp_path, body, message):
    done = synthesise("--check", "--rtl", write_module(tmp_path, body))
    assert done.returncode == 1
    assert message in done.stderr


def test_cells_and_depth_are_counted_between_flip_flops(tmp_path):
    body = "logic q; always_ff @(posedge clk) q <= a ^ b ^ c; assign y = q ^ a;"
    done = synthesise("--rtl", write_module(tmp_path, body))
    assert done.stdout.splitlines()[-1] == "| `sample` | defaults | 4 | 1 | 0 | 2 |", done.stderr


def test_a_ram_is_counted_in_bits_and_ends_a_path():
    cells, flip_flops, ram_bits, depth = synthesise("fifo").stdout.splitlines()[-1].split("|")[3:7]
    assert (int(flip_flops), int(ram_bits)) == (2 + 2 + 1, 8 * 4)
    assert int(depth) < 10 and int(cells) < 8 * 4
