"""What the tests of sweeps and reports share."""

import csv
import sys
import time

import psutil

from driver import ROOT, flitwise

sys.path.insert(0, str(ROOT / "scripts"))
import flitwise as package  # noqa: E402, F401

SMALL = """format = 1
command = "traffic"
system = "crossbar"
seeds = 2
[options]
duration = "{duration}"
"topology.gpus" = {gpus}
[vary]
"link.cable_m" = [1, 30]
load = {{ from = 0.2, to = 0.6, step = 0.2 }}
"""
QUICK = SMALL.format(duration="2us", gpus=4)
SLOW = SMALL.format(duration="100us", gpus=32)


def sweep(folder, text, *options, out="out", **keywords):
    (folder / "study.toml").write_text(text)
    return flitwise("sweep", folder / "study.toml", "--out", folder / out, *options, **keywords)


def rows_of(out):
    with (out / "results.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def finished(out):
    """By file, what changes if its point is run again."""
    return {path.name: path.stat().st_mtime_ns for path in (out / "points").glob("*.json")}


def listening(pid):
    """The addresses at which a process listens, which psutil reads from /proc."""
    return [each.laddr for each in psutil.Process(pid).connections() if each.status == psutil.CONN_LISTEN]


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None
        time.sleep(0.01)
