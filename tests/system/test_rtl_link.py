"""The link's RTL inside a full run."""

import pytest

from driver import flitwise, simulate, without

LEAVES = ["credit_sender", "credit_receiver", "replay_sender", "replay_receiver"]
SMALL = {"topology.gpus": 3, "phy.ber": 1e-3}
SHORT = "--warmup 0us --duration 2us"


def same_with_rtl(command, options):
    plain, checked = simulate(*command), simulate(*command, *(f"--rtl {option}" for option in options))
    assert without(checked, "host", "rtl") == without(plain, "host", "rtl")
    return checked


def test_a_rack_under_bit_errors_gives_the_same_result_with_rtl():
    command = ["traffic gb200-nvl72 --load 0.1", SHORT, {"phy.ber": 1e-3}]
    result = same_with_rtl(command, ["link@gpu0", "allocator@switch0"])
    assert result["link"]["frames_replayed"] > 100
    assert result["rtl"]["instances"] == 18 + 1
    assert result["rtl"]["cycles_compared"] > 18 * 2000


@pytest.mark.parametrize("system, settings, options", [
    ("ualink-72", {}, ""),
    ("ualink-72", {"phy.bit_true": "true", "link.sequence_bits": 5, "phy.ber": 1.5e-3}, "--load 0.1"),
    ("ualink-72", {"link.buffer_flits": 8, "link.shared_flits": 20, "link.vc_weights": "[3,1]"}, "--op load"),
    ("gb200-nvl72", {"link.protocol": "sue", "link.flow_control": "credit"}, "--bytes 32 --load 0.05"),
    ("gb200-nvl72", {"link.training_ns": 100, "transaction.recovery": "retry"},
     "--fault link_down:gpu0.1@500ns+300ns --fault lane_down:gpu0.0@700ns"),
    ("crossbar", {"phy.ber": 1e-4, "link.replay_timeout_ns": 5}, ""),
])
def test_every_block_of_the_link_follows_the_model(system, settings, options):
    command = ["traffic", system, SHORT, options, SMALL | settings]
    result = same_with_rtl(command, [f"{block}@gpu0" for block in ["link", *LEAVES]] + ["link@switch0.1"])
    assert result["link"]["frames_replayed"] > 0


def test_leaves_follow_pauses_but_the_link_controller_is_refused():
    command = ["traffic ualink-72 --pattern incast --load 1", SHORT, SMALL,
               {"link.flow_control": "pause", "link.headroom_flits": 700}]
    assert same_with_rtl(command, LEAVES)["link"]["pauses"] > 0
    assert "link.flow_control is pause" in flitwise(*command, "--rtl link", status=2).stderr


def test_an_instance_that_two_options_name_runs_once():
    result = simulate("latency crossbar --rtl link --rtl link@gpu0.0", {"topology.gpus": 2})
    assert result["rtl"]["instances"] == 4


def test_a_long_sleep_is_not_clocked_to_its_end(run_trace):
    rows = [dict(src=0, op="store", dst=1, time_ns=time) for time in (0, 1e9)]
    result, _ = run_trace("crossbar", rows, "--rtl link@gpu0", {"topology.gpus": 2})
    assert 0 < result["rtl"]["cycles_compared"] < 100_000


def test_all_takes_the_blocks_that_fit_and_names_the_others():
    done = flitwise("latency hgx-h100 --rtl all@switch0")
    assert "leaves out switch_core" in done.stderr and "in lockstep" in done.stdout


def test_all_fails_and_names_the_blocks_that_saw_no_traffic():
    done = flitwise("traffic gb200-nvl72 --load 1e-6 --warmup 0 --duration 10ns --rtl all@switch0", status=4)
    assert "no traffic passed arbiter, allocator" in done.stderr and "0 of 72 saw traffic" in done.stdout


def test_all_only_notes_the_atomic_unit_of_a_job_without_atomics():
    done = flitwise("traffic crossbar --duration 1us --rtl all@gpu0", {"topology.gpus": 2})
    assert "note: --rtl all@gpu0: no traffic passed atomic" in done.stderr
