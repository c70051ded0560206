"""Faults in mid-run: what fails, what goes on, and what a retry guarantees."""

import random

import pytest

from driver import flitwise, outcome, row, simulate
from fabrics import SPRAY, TREE

RETRY = {"transaction.recovery": "retry"}
SMALL_RACK = {"topology.gpus": 4}
LINK = "link_down:gpu0.3@5us"
TRAY = "switch_down:switch0,switch1@5us"


def mean_goodput(result, start_ns, end_ns):
    rates = [each["gbyte_per_s"] for each in result["goodput"] if start_ns < each["time_ns"] <= end_ns]
    return sum(rates) / len(rates)


@pytest.mark.parametrize("fault", [LINK, TRAY])
def test_contended_atomics_survive_exactly_once(run_trace, fault):
    """The counters lie on lines of their own, so that every link carries some."""
    counters, additions = 36, 8
    rows = [row(gpu, "atomic_add", 0, 256 * counter, value=1)
            for gpu in range(1, 72) for _ in range(additions) for counter in range(counters)]
    result, ops = run_trace("gb200-nvl72", rows, RETRY, "--fault", fault)
    for counter in range(counters):
        assert sorted(int(op["value"]) for op in ops[counter::counters]) == list(range(71 * additions))
    assert result["transaction"]["retries"] == sum(int(op["attempts"]) - 1 for op in ops) > 0
    assert result["transaction"]["duplicates"] > 0


@pytest.mark.parametrize("spread", ["address_hash", "packet_spray"])
@pytest.mark.parametrize("system, fault, links_left", [
    ("gb200-nvl72", LINK, 17), ("gb200-nvl72", TRAY, 16), ("gb200-nvl72", "lane_down:gpu1.3@5us", 17.5),
    ("hgx-h100", "link_down:gpu1.5@5us", 17), ("hgx-h100", "lane_down:gpu1.3@5us", 17.5)])
def test_a_stream_settles_at_the_share_of_links_left(system, fault, links_left, spread):
    result = simulate("traffic --pattern pair --op put --load 1 --duration 120us", system, SMALL_RACK, RETRY,
                      {"routing.spread": spread, "gpu.copy_gbyte_per_s": 10_000}, "--fault", fault)
    settled = mean_goodput(result, 25_000, 122_000) / mean_goodput(result, 2_500, 5_000)
    assert settled == pytest.approx(links_left / 18, rel=0.03)
    # The other ports carry on meanwhile, so the share that stays lost may be all that is ever lost.
    # Over unequal links it wanders by more than the 3% that count as settled.
    if not fault.startswith("lane_down"):
        assert 0 <= result["recovery_ns"] < 25_000
    assert result["ops"]["failed"] == 0


def test_a_lost_lane_slows_a_link_and_loses_nothing():
    result = simulate("traffic crossbar --pattern pair --load 1.5 --duration 30us",
                      "--fault lane_down:gpu0.0@5us+15us")
    assert mean_goodput(result, 8_000, 20_000) == pytest.approx(64 * 3 / 4, rel=0.01)
    assert mean_goodput(result, 22_000, 32_000) == pytest.approx(64, rel=0.01)
    assert [change["state"] for change in result["link_changes"]] == ["degraded", "up"]


def test_a_link_retrains_and_carries_traffic_again():
    settings = {"link.training_ns": 3000, "fault.detection_ns": 200, **SMALL_RACK, **RETRY}
    result = simulate("traffic ualink-72 --pattern pair --load 1 --duration 40us", settings,
                      "--fault link_down:gpu0.1@5us+10us")
    assert [(change["time_ns"], change["link"], change["state"]) for change in result["link_changes"]] == [
        (5200, "gpu0.1", "down"), (15_000, "gpu0.1", "training"), (18_000, "gpu0.1", "up")]
    before = mean_goodput(result, 2_000, 5_000)
    assert mean_goodput(result, 12_000, 18_000) == pytest.approx(before * 3 / 4, rel=0.03)
    assert mean_goodput(result, 25_000, 42_000) == pytest.approx(before, rel=0.03)


def test_too_many_replays_take_a_link_down_until_the_noise_ends(run_trace):
    rows = [row(0, "put", 1, bytes=2**20, value=7), row(0, "load", 1, 2**20 - 8, expect=7)]
    result, _ = run_trace("crossbar", rows, RETRY, "--fault ber=0.5:gpu0.0@2us+50us")
    assert [change["state"] for change in result["link_changes"]] == ["down", "training", "up"]
    assert result["payload_bytes"] == 2**20 + 8


def test_an_outage_shorter_than_its_detection_is_replayed(run_trace):
    result, _ = run_trace("crossbar", [row(0, "put", 1, bytes=2**18)], "--fault link_down:gpu0.0@1us+100ns")
    assert result["link"]["frames_replayed"] > 0 == result["link"]["links_failed"]


@pytest.mark.parametrize("recovery", ["isolate", "retry"])
def test_a_dead_gpu_fails_its_operations_and_their_dependants_alone(run_trace, recovery):
    rows = [row(0, "put", 3, bytes=2**30, id="doomed"), row(0, "load", 1, id="after", after="doomed"),
            row(0, "load", 1, id="free"), row(0, "fence", id="fence"),
            row(0, "store", 1, 64, value=1, id="flag"),
            row(1, "put", 2, bytes=2**23, id="bystander"), row(1, "wait", 1, 64, value=1, id="waiter"),
            row(3, "load", 2, time_ns=9000, id="dead")]
    result, ops = run_trace("gb200-nvl72", rows, SMALL_RACK, {"transaction.recovery": recovery},
                            "--fault gpu_down:gpu3@3us", status=5)
    statuses = {op["id"]: op["status"] for op in ops}
    assert statuses.pop("doomed") in ("unreachable", "timeout")
    assert statuses == {"after": "aborted", "free": "ok", "fence": "aborted", "flag": "aborted",
                        "bystander": "ok", "waiter": "aborted", "dead": "gpu_down"}
    assert result["ops"] == {"issued": 8, "completed": 2, "failed": 6}
    assert any("doomed" in line and "gpu3" in line for line in result["problems"])


def test_a_partition_fails_only_what_crosses_it(run_trace):
    rows = [row(0, "put", 1, bytes=2**19), row(2, "put", 7, bytes=2**19)]
    _, ops = run_trace("fat-tree-1024", rows, TREE, RETRY, "--fault switch_down:switch3,switch4@2us",
                       status=5)
    assert [op["status"] for op in ops] == ["ok", "unreachable"]


def test_isolate_fails_the_operations_that_met_the_fault():
    result = simulate("traffic gb200-nvl72 --op put --duration 20us", SMALL_RACK, "--fault", LINK, status=5)
    assert result["ops"]["failed"] == result["link"]["packets_discarded"] > 0
    assert result["throughput"]["accepted_load"] == pytest.approx(0.5, rel=0.02)


@pytest.mark.parametrize("recovery", ["isolate", "retry"])
@pytest.mark.parametrize("command", ["latency", "traffic --duration 1us"])
@pytest.mark.parametrize("system", ["crossbar", "ualink-72", "gb200-nvl72"])
def test_pure_noise_fails_every_operation(system, command, recovery):
    result = simulate(command, system, SMALL_RACK, {"phy.ber": 0.5, "transaction.recovery": recovery},
                      status=5)
    assert result["ops"]["failed"] > 0 == result["ops"]["completed"]


def random_faults(rng, gpus, ports, switches):
    def fault():
        port = f"gpu{rng.randrange(gpus)}.{rng.randrange(ports)}"
        what = rng.choice([f"link_down:{port}", f"lane_down:{port}", f"ber=0.5:{port}", f"ber=2e-4:{port}",
                           f"switch_down:switch{rng.randrange(switches)}"])
        return f"--fault {what}@{rng.randrange(6000)}ns+{rng.randrange(1, 4000)}ns"
    return " ".join(fault() for _ in range(rng.randrange(2, 8)))


STORMS = {
    "planes": ("crossbar", {"topology.gpus": 4, "topology.planes": 2}, 2, 2),
    "tree": ("fat-tree-1024", {**TREE, "topology.gpus": 4, "topology.gpus_per_leaf": 2}, 1, 4),
    "fixed_frames": ("ualink-72", {"topology.gpus": 4, **SPRAY}, 4, 4),
    "packed_and_paused": ("ualink-72", {"topology.gpus": 4, "link.protocol": "sue"}, 4, 4),
}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("name", STORMS)
def test_retry_keeps_order_through_a_storm_of_passing_faults(run_trace, name, seed):
    """Some requests go again at once, and meet the links while they are still changing."""
    system, settings, ports, switches = STORMS[name]
    rng = random.Random(seed)
    hasty = {"transaction.timeout_ns": rng.choice([1, 30, 3000]), "transaction.max_retries": 200,
             "link.training_ns": 300, "link.max_replays": 4, "fault.detection_ns": rng.choice([0, 200]),
             "fault.notification_ns": rng.choice([0, 300]), **RETRY}
    rows, memory = [], {}
    for step in range(1, 2400):
        src, dst, word = rng.randrange(4), rng.randrange(4), rng.randrange(12)
        address, op = 4096 * word + 1024 * src, rng.choice(["store", "atomic_add", "load"])
        old = memory.get((dst, address), 0)
        memory[dst, address] = {"store": step, "atomic_add": old + step, "load": old}[op]
        rows.append(row(src, op, dst, address, bytes=8 if op == "atomic_add" else 600, time_ns=3 * step,
                        value="" if op == "load" else step, expect="" if op == "store" else old))
    options = (settings, hasty, random_faults(rng, 4, ports, switches))
    result, _ = run_trace(system, rows, *options)
    assert result["payload_bytes"] == sum(each["bytes"] for each in rows if each["src"] != each["dst"])
    again, _ = run_trace(system, rows, *options, "--window 1ns --chip-order shuffled")
    assert outcome(again) == outcome(result)


@pytest.mark.parametrize("fault, cause", [
    ("link_down:gpu0@5us", "takes a port"), ("link_down:gpu0.18@5us", "ports 0 to 17"),
    ("link_down:gpu72.0@5us", "gpu0 to gpu71"), ("gpu_down:switch0@5us", "whole chip"),
    ("ber:gpu0.0@5us", "takes a value"), ("ber=0.6:gpu0.0@5us", "0.5"), ("melt:gpu0@5us", "link_down"),
    ("gpu_down:gpu0", "KIND:TARGET@TIME"), ("gpu_down:gpu0@5", "unit"),
    ("gpu_down:gpu0@5us+0", "more than 0")])
def test_a_bad_fault_is_refused_with_its_cause(fault, cause):
    assert cause in flitwise("latency gb200-nvl72 --fault", fault, status=2).stderr


def test_retry_waits_for_a_link_that_is_back_before_its_loss_is_announced(run_trace):
    rows = [row(0, "atomic_add", 1, value=1, time_ns=50 * step, expect=step) for step in range(60)]
    result, _ = run_trace("crossbar", rows, RETRY, {"link.training_ns": 200},
                          "--fault link_down:gpu0.0@300ns+700ns")
    assert result["ops"]["completed"] == 60


def test_a_slow_store_does_not_fail_for_a_fault_elsewhere(run_trace):
    rows = [row(0, "store", 1, 0, value=1), row(0, "load", 1, 0, time_ns=40000, expect=1)]
    noise = [f"--fault ber=0.5:gpu0.{port}@0+8us" for port in range(4)]
    _, ops = run_trace("ualink-72", rows, SMALL_RACK, SPRAY, *noise, "--fault link_down:gpu3.0@0")
    assert float(ops[0]["complete_ns"]) > 8000


@pytest.mark.parametrize("settings", [{}, SPRAY, {"routing.spread": "cell_spray"},
                                      {"routing.spread": "cell_spray", "cells.edge": "switch"}])
def test_a_fault_on_an_idle_gpu_fails_nothing(run_trace, settings):
    rows = [row(gpu, "put", 0, bytes=2**18) for gpu in range(1, 31)]
    result, _ = run_trace("crossbar", rows, settings, "--fault link_down:gpu71.0@1us")
    assert result["ops"]["completed"] == 30
    assert result["link"]["links_failed"] == 1


def test_a_fault_outside_a_group_fails_none_of_its_reductions(run_trace):
    rows = [row(gpu, "reduce_load", group="0-7", dtype="int32", bytes=2**16) for gpu in range(8)]
    result, _ = run_trace("crossbar", rows, {"switch.reduction_entries": 4},
                          "--fault link_down:gpu71.0@100ns")
    assert result["time_ns"] > 5000
    assert result["reduction"]["expired"] == 0


def test_a_request_whose_response_has_no_route_fails_and_frees_its_tag(run_trace):
    """Routes take dimensions in order, so only the way back from GPU 0 uses the dead link."""
    torus = {"topology.kind": "torus", "topology.gpus": 9, "topology.dimensions": "[3,3]",
             "transaction.tags": 1, "routing.detours": "false"}
    rows = [row(4, "load", 0, time_ns=10_000), row(4, "load", 5, time_ns=10_001)]
    _, ops = run_trace("crossbar", rows, torus, "--fault link_down:gpu0.0@0ns", status=5)
    assert [op["status"] for op in ops] == ["unreachable", "ok"]


def test_a_store_of_a_gpu_that_was_down_never_undoes_a_later_one(run_trace):
    """The first store waits in a switch behind a noisy link, while its GPU goes down and comes back."""
    rows = [row(0, "store", 1, 0, value=1), row(0, "store", 1, 0, value=2, time_ns=4000),
            row(0, "load", 1, 0, time_ns=40000, expect=2)]
    for port in range(4):
        _, ops = run_trace("ualink-72", rows, SMALL_RACK, SPRAY, {"link.training_ns": 300},
                           f"--fault ber=0.5:gpu1.{port}@0+8us --fault gpu_down:gpu0@700ns+100ns", status=5)
        assert [op["status"] for op in ops] == ["gpu_down", "ok", "ok"]


def test_a_lost_lane_costs_no_link_however_late_it_is_detected(run_trace):
    result, _ = run_trace("crossbar", [row(0, "put", 1, bytes=2**20)], {"fault.detection_ns": 3000},
                          "--fault lane_down:gpu0.0@1us")
    assert [change["state"] for change in result["link_changes"]] == ["degraded"]


def test_a_fault_that_ends_is_no_repair_of_one_that_does_not(run_trace):
    result, _ = run_trace("crossbar", [row(0, "put", 1, bytes=2**20)], RETRY,
                          "--fault link_down:gpu0.0@1us --fault ber=1e-9:gpu0.0@0+1s", status=5)
    assert result["time_ns"] < 5000


def test_recovery_from_a_total_outage_lasts_until_deliveries_resume(run_trace):
    result, _ = run_trace("crossbar", [row(0, "put", 1, bytes=2**20)], RETRY,
                          "--fault link_down:gpu0.0@1us+1ms")
    assert result["recovery_ns"] == pytest.approx(1_011_000, rel=0.01)
