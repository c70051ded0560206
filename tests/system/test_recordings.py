"""--timeline and --waves."""

import csv
import json
import re
from collections import defaultdict

import pytest

from driver import flitwise, simulate, without

TRAFFIC = [
    "traffic crossbar --pattern incast --load 0.6 --duration 2us",
    {"topology.gpus": 3, "link.cable_m": 2},
]


def slices(path, category):
    return [event for event in json.loads(path.read_text())["traceEvents"] if event.get("cat") == category]


def read_vcd(path):
    """By full name, a list of (ns, value)."""
    names, scope, changes, time = {}, [], defaultdict(list), 0
    for words in map(str.split, path.read_text().splitlines()):
        if words[0] in ("$scope", "$upscope"):
            scope = scope + [words[2]] if words[0] == "$scope" else scope[:-1]
        elif words[0] == "$var":
            names[words[3]] = ".".join([*scope, words[4]])
        elif words[0][0] == "#":
            assert int(words[0][1:]) >= time
            time = int(words[0][1:])
        elif words[0][0] == "b":
            changes[names[words[1]]].append((time / 1000, int(words[0][1:], 2)))
    return changes


def test_recording_changes_no_result_and_the_order_of_chips_no_recording(tmp_path):
    results = [
        simulate(
            *TRAFFIC,
            "--chip-order",
            order,
            "--timeline",
            tmp_path / f"{order}.json",
            "--waves",
            tmp_path / f"{order}.vcd",
        )
        for order in ("forward", "reverse")
    ]
    assert without(results[0], "host") == without(simulate(*TRAFFIC), "host")
    for suffix in ("json", "vcd"):
        assert (tmp_path / f"forward.{suffix}").read_text() == (tmp_path / f"reverse.{suffix}").read_text()


def test_the_timeline_of_one_load_is_its_path(tmp_path):
    result = simulate("latency gb200-nvl72 --timeline", tmp_path / "t.json")
    stages = slices(tmp_path / "t.json", "stage")
    assert [(each["name"], each["args"]["ns"]) for each in stages] == [
        (row["stage"], pytest.approx(row["ns"], abs=1e-5)) for row in result["path"]
    ]
    for first, second in zip(stages, stages[1:]):
        assert first["ts"] + first["dur"] == pytest.approx(second["ts"])


def test_the_timeline_has_the_first_operations_of_the_chosen_gpus(tmp_path):
    simulate(
        *TRAFFIC, "--record-chips gpu2 --record-from 2.5us --record-ops 7 --timeline", tmp_path / "t.json"
    )
    operations = slices(tmp_path / "t.json", "operation")
    assert len(operations) == 7
    assert all(each["pid"] == 3 and 2.5 <= each["ts"] < 2.7 for each in operations)


def test_the_timeline_of_an_overload_has_the_backlog_that_was_measured(tmp_path):
    warmup_us = simulate(*TRAFFIC, "--timeline", tmp_path / "t.json")["throughput"]["warmup_ns"] / 1000
    operations = slices(tmp_path / "t.json", "operation")
    assert len(operations) == 100
    assert all(each["ts"] < warmup_us <= each["ts"] + each["dur"] + 1e-6 for each in operations)


def test_waves_agree_with_the_counters_and_stay_within_the_credits(tmp_path):
    result = simulate(
        *TRAFFIC, "--record-chips switch0,gpu1 --waves", tmp_path / "w.vcd", "--counters", tmp_path / "c.csv"
    )
    waves, end = read_vcd(tmp_path / "w.vcd"), result["bottleneck"]["duration_ns"]
    held = waves["switch0.port1.vc0_buffered_flits"]
    area = sum(flits * (until - since) for (since, flits), (until, _) in zip(held, [*held[1:], (end, 0)]))
    counted = next(
        row
        for row in csv.DictReader((tmp_path / "c.csv").open())
        if (row["chip"], row["port"], row["vc"]) == ("switch0", "1", "0")
    )
    assert area / end == pytest.approx(float(counted["mean_occupancy_flits"]), rel=1e-3)
    assert max(value for _, value in waves["gpu1.port0.vc0_credits_in_use"]) == 128
    assert max(value for _, value in waves["gpu1.port0.vc0_queued_flits"]) > 128
    assert max(value for _, value in waves["gpu1.port0.replay_frames"]) > 1


def test_waves_show_the_state_of_a_link_at_both_ends(tmp_path):
    result = simulate(
        "traffic ualink-72 --duration 3us --fault link_down:gpu0.0@1us+1us --waves",
        tmp_path / "w.vcd",
        {"topology.gpus": 2, "link.training_ns": 500, "transaction.recovery": "retry"},
    )
    waves = read_vcd(tmp_path / "w.vcd")
    codes = {"up": 0, "training": 2, "down": 3}
    expected = [(0, 0)] + [(row["time_ns"], codes[row["state"]]) for row in result["link_changes"]]
    assert len(expected) == 4
    assert waves["gpu0.port0.link_state"] == waves["switch0.port0.link_state"] == expected


def test_waves_are_bounded(tmp_path):
    done = flitwise("traffic crossbar --duration 40us --waves", tmp_path / "w.vcd")
    end = float(re.search(r"--waves ends at ([\d.]+) ns", done.stderr)[1])
    text = (tmp_path / "w.vcd").read_text()
    assert text.count("\nb") < 1_000_000 and int(text.rpartition("#")[2].split()[0]) == end * 1000
