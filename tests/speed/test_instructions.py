"""An operation costs no more instructions than it should. Unlike a time, their count is repeatable."""

import json
import re
import subprocess

import pytest

from driver import HANG_S, command_line

# A little above the counts in docs/performance.md.
BUDGETS = {
    "crossbar": ("crossbar --warmup 0ns", "2us", "6us", 4700),
    "tree": ("fat-tree-1024 --set topology.gpus=288 --warmup 0ns", "200ns", "1us", 9400),
    "rack": ("gb200-nvl72 --set topology.gpus=8 --op put --warmup 0ns", "3us", "6us", 9000),
}


def count(line, duration, folder):
    counter = ["valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={folder}/counts"]
    words = counter + command_line("traffic", line, "--json - --duration", duration)
    done = subprocess.run(words, capture_output=True, text=True, check=True, timeout=HANG_S)
    instructions = int(re.search(r"I +refs: +([\d,]+)", done.stderr)[1].replace(",", ""))
    return instructions, json.loads(done.stdout)["ops"]["issued"]


@pytest.mark.parametrize("name", BUDGETS)
def test_an_operation_stays_within_its_budget(name, tmp_path):
    line, *durations, budget = BUDGETS[name]
    short, long = (count(line, duration, tmp_path) for duration in durations)
    each = (long[0] - short[0]) / (long[1] - short[1])
    print(f"{name}: {each:.0f} instructions an operation")
    assert each < budget
