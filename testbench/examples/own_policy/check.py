"""Checks that a policy changes the outcome as theory says. Usage: check.py POLICY FLITWISE PLUGIN"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

POLICY, FLITWISE, PLUGIN = sys.argv[1:]


def flitwise(line: str, *more: str, trace: str = "") -> str:
    words = [FLITWISE, *line.split(), *more, "--plugin", PLUGIN]
    return subprocess.run(words, input=trace, stdout=subprocess.PIPE, text=True, check=True).stdout


def latecomer_ns(allocator: str) -> float:
    rows = [f"0,{src},store,0,{256 * n},256" for src in (1, 2) for n in range(20)] + ["80,3,store,0,0,256"]
    with tempfile.TemporaryDirectory() as folder:
        ops = Path(folder, "ops.csv")
        trace = "\n".join(["time_ns,src,op,dst,address,bytes", *rows])
        flitwise(f"run crossbar - --set switch.allocator={allocator} --ops", str(ops), trace=trace)
        last = list(csv.DictReader(ops.read_text().splitlines()))[-1]
        return float(last["complete_ns"]) - float(last["issue_ns"])


def oldest_first() -> bool:
    """Two GPUs send 20 packets each to one output, which takes 4 ns for each. After 80 ns half are through,
    and a third GPU sends one. In round robin it passes the backlog; by age it waits for all 20, or 80 ns."""
    longer = latecomer_ns("oldest_first") - latecomer_ns("islip")
    print(f"the latecomer waits {longer} ns longer than under iSLIP; theory says 80, less a turn or two")
    return 72 <= longer <= 80


def accepted_load(spread: str) -> float:
    tree = "--set topology.gpus=128 --set topology.gpus_per_leaf=8 --set topology.spines=8"
    line = f"traffic fat-tree-1024 {tree} --pattern shift --shift 8 --load 1 --duration 5us --json -"
    result = json.loads(flitwise(line, "--set", f"routing.spread={spread}"))
    return float(result["throughput"]["accepted_load"])


def by_destination() -> bool:
    """A hash throws a leaf's 8 flows onto its 8 uplinks at random, and so leaves (7/8)^8 of them idle."""
    own, hashed, theory = accepted_load("by_destination"), accepted_load("flow_hash"), 1 - (7 / 8) ** 8
    print(f"by destination {own:.3f} of line rate, hashed {hashed:.3f}; theory says 1 and {theory:.3f}")
    return own > 0.98 and abs(hashed - theory) < 0.08


sys.exit(0 if {"oldest_first": oldest_first, "by_destination": by_destination}[POLICY]() else 1)
