"""The result, the table of operations and the exit status are as documented."""

import json

import pytest

from driver import ROOT, flitwise, outcome, row, simulate, without

FIELDS = {
    "ops": "issued completed failed",
    "latency_ns": "min mean p50 p95 p99 p999 max",
    "throughput": "offered_load accepted_load gbyte_per_s_per_gpu saturated warmup_ns",
    "phy": "codewords codewords_uncorrectable",
    "link": "frames_sent frames_corrupted frames_replayed replay_timeouts credit_stall_ns",
    "switch": "flit_hops",
    "rtl": "instances cycles_compared",
    "host": "cpu_s wall_s peak_rss_bytes commit",
}
COMMANDS = [("latency hgx-h100",), ("traffic crossbar --duration 1us",),
            ("run hgx-h100", ROOT / "traces" / "ping_pong.csv")]
each_command = pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])


@each_command
def test_result_has_every_documented_field(command):
    result = simulate(*command, "--seed 5")
    assert [result[key] for key in ("format", "version", "status", "seed")] == ["flitwise-result", 1, "ok", 5]
    for group, names in FIELDS.items():
        assert set(names.split()) <= set(result[group]), group
    assert {tuple(each) for each in result["path"]} == {("leg", "place", "stage", "ns")}
    assert {tuple(each) for each in result["goodput"]} == {("time_ns", "gbyte_per_s")}
    ranks = [result["latency_ns"][key] for key in ("min", "p50", "p95", "p99", "p999", "max")]
    assert ranks == sorted(ranks) and 0 < ranks[-1] <= result["time_ns"]


@each_command
def test_json_file_holds_the_same_result_while_stdout_holds_a_table(tmp_path, command):
    table = flitwise(*command, "--json", tmp_path / "result.json").stdout
    assert "serdes" in table or "atency" in table
    assert without(json.loads((tmp_path / "result.json").read_text()), "host") == without(
        simulate(*command), "host")


def test_recorded_config_repeats_the_run():
    first = simulate("traffic ualink-72 --pattern shift --load 0.3 --duration 1us", {"topology.gpus": 4})
    config = first["config"]
    options = " ".join(f"--{key.lstrip('-')} {value}" for key, value in config["options"].items())
    assert outcome(simulate(config["command"], config["system"], config["settings"], options)) == outcome(
        first)


def test_recorded_inputs_change_with_the_contents_of_the_trace(run_trace):
    first, second = (run_trace("crossbar", [row(0, "load", dst)])[0]["config"]["inputs"] for dst in (1, 2))
    assert first != second


def test_ops_lists_each_row_in_trace_order(run_trace):
    result, ops = run_trace("crossbar", [row(2, "load", 1, bytes=4, time_ns=500, id="late"),
                                         row(0, "store", 1, value=0x1_0000_002A)])
    assert ",".join(ops[0]) == "id,src,op,dst,bytes,issue_ns,complete_ns,status,value,attempts"
    assert [[op[key] for key in ("id", "src", "op", "dst", "bytes", "status", "attempts")] for op in ops] == [
        ["late", "2", "load", "1", "4", "ok", "1"], ["2", "0", "store", "1", "8", "ok", "1"]]
    assert ops[0]["value"] == "42"
    assert (float(ops[0]["complete_ns"]), 12) == (result["time_ns"], result["payload_bytes"])


@pytest.mark.parametrize("more", [[], [row(1, "wait", 1, value=1)]], ids=["alone", "with_a_stall"])
def test_a_missed_expectation_gives_status_4(run_trace, more):
    result, _ = run_trace("crossbar", [row(0, "load", 1, expect=77), *more], status=4)
    assert result["status"] == "check_failed"
    assert any("77" in line for line in result["problems"])


def test_rtl_that_saw_no_traffic_gives_status_4():
    result = simulate("latency crossbar --dst 0 --rtl allocator", {"topology.gpus": 2}, status=4)
    assert result["status"] == "check_failed"
