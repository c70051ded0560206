"""Sweeps and reports for Flitwise.

    import flitwise
    runs = flitwise.sweep("buffers.toml", "out")
    flitwise.table(runs).groupby("link.cable_m")["latency_ns.p99"].mean()
    flitwise.figures(runs)["waterfall"].show()
"""

from .catalogue import figures
from .files import InputError
from .page import report
from .runs import Run, read_runs, table
from .sweeps import sweep

__all__ = ["InputError", "Run", "figures", "read_runs", "report", "sweep", "table"]
