"""Other projects' files, as published, against the counts of an independent parser.

FLITWISE_LARGE=1 adds those that move more than 200 MB.
"""

import os
import re

import pytest

from driver import ROOT, flitwise, shared_data, simulate

SOURCES = ROOT.parent / "shared/data/workloads/SOURCES.md"
ROWS = re.findall(r"^\| (\S+) \|.*\| (.*) \|$", SOURCES.read_text(), re.MULTILINE) if SOURCES.exists() else []
BUFFER = 3 << 16
# What a rank sends, by collective and ranks, for each byte of its input.
SHARES = {"0": lambda n: 2 * (n - 1) / n,
          "2": lambda n: n - 1,
          "6": lambda n: (n - 1) / n,
          "7": lambda n: (n - 1) / n}


def published():
    for name, counts in ROWS:
        def number(pattern):
            return int(re.search(pattern, counts)[1])

        if name.startswith("chakra/") and name.endswith("/"):
            kind = re.search(r"by enum \{(\d?)", counts)[1]
            yield name, "", number(r"coll\) (\d+)") * (SHARES[kind](number(r"(\d+) rank")) if kind else 1)
        elif name.startswith("msccl/"):
            yield name, f"--bytes {BUFFER}", number(r"= (\d+) x buffer") * BUFFER
        elif name.startswith(("goal/", "htsim_cm/")) and "uet_a2a" not in name:
            yield name, "", number(r"(\d+) bytes")


@pytest.mark.parametrize("name, options, payload", published())
def test_it_moves_its_bytes(name, options, payload):
    if payload > 200e6 and not os.environ.get("FLITWISE_LARGE"):
        pytest.skip("large")
    path = shared_data(f"workloads/{name}")
    is_wide = path.suffix == ".cm" and int(re.search(r"Nodes (\d+)", path.read_text())[1]) > 72
    assert simulate("run", "fat-tree-1024" if is_wide else "crossbar",
                    path, options)["payload_bytes"] == payload


@pytest.mark.parametrize("name, payload", [
    ("stage_dp2tp2pp2", None), ("stage_dp4tp2_pg_name", 19_398_656), ("stage_dp4tp2_comm_group", 19_398_656)])
def test_a_stage_trace_needs_only_the_rate_of_compute(name, payload):
    result = simulate("run crossbar", shared_data(f"workloads/chakra/{name}"), "--tflops 500")
    assert payload in (None, result["payload_bytes"])
    for row in result["ranks"]:
        assert row["compute_ns"] > 0 and 0 < row["exposed_communication_ns"] <= row["communication_ns"]


def test_the_broken_matrix_is_refused():
    stderr = flitwise("run crossbar", shared_data("workloads/htsim_cm/uet_a2a.cm"), status=2).stderr
    assert "says 3600, but the file has 240" in stderr


def test_the_lone_pytorch_rank_has_seven_collectives(run_workload):
    result, ops = run_workload(shared_data("workloads/chakra/mlcommons_pytorch_rank0"), None, "--replicate 2")
    collectives = [row for (src, _), row in ops.items() if src == 1 and row["bytes"]]
    assert sorted(row["op"] for row in collectives) == ["all_reduce"] * 5 + ["broadcast"] * 2
    assert sum(int(row["bytes"]) for row in collectives) == 102_441_032
    assert result["ranks"][0]["exposed_communication_ns"] is None
    assert result["payload_bytes"] == sum(
        int(row["bytes"]) * (1 + (row["op"] == "all_reduce")) for row in collectives)
