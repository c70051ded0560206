"""Fixtures for the tests that go through the binary."""

import csv

import pytest

from driver import flitwise, simulate, write_trace
from own_rtl import install


@pytest.fixture
def run_trace(tmp_path):
    """Runs rows, given as dicts, as a native trace. Returns the result and the rows of --ops."""
    def run(system, rows, *options, **keywords):
        trace, ops = write_trace(tmp_path / "trace.csv", rows), tmp_path / "ops.csv"
        result = simulate("run", system, trace, "--ops", ops, *options, **keywords)
        with ops.open() as file:
            return result, list(csv.DictReader(file))
    return run


@pytest.fixture
def run_workload(tmp_path):
    """Runs a path, or text under a file name. Returns the result, and the rows of --ops by src and id."""
    def run(workload, text=None, *options, system="crossbar", **keywords):
        if text is not None:
            workload = tmp_path / workload
            workload.write_bytes(text.encode() if isinstance(text, str) else text)
        result = simulate("run", system, workload, "--ops", tmp_path / "ops.csv", *options, **keywords)
        with (tmp_path / "ops.csv").open() as file:
            rows = [row | {key: float(row[key] or "nan") for key in ("issue_ns", "complete_ns")}
                    for row in csv.DictReader(file)]
        return result, {(int(row["src"]), row["id"]): row for row in rows}
    return run


@pytest.fixture
def refusal(tmp_path):
    """The message that refuses such a workload."""
    def run(workload, text=None, *options):
        if text is not None:
            workload = tmp_path / workload
            workload.write_bytes(text.encode() if isinstance(text, str) else text)
        return flitwise("run crossbar", workload, *options, status=2).stderr
    return run


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    return install(tmp_path_factory.mktemp("the prefix"))
