"""Expert-parallel dispatch and combine."""

import json

import pytest

from driver import flitwise, shared_data, simulate

MOE = "moe crossbar -g 8 --tokens 256 --hidden 512"
TOKEN = 1024


def received(result):
    return [rank["tokens_received"] for rank in result["ranks"]]


def test_balanced_routing_sends_each_token_once_to_top_k_gpus_at_the_line_rate():
    result = simulate(MOE, "--top-k 8")
    assert [row["phase"] for row in result["rows"]] == ["dispatch", "combine"]
    assert result["payload_bytes"] == 2 * 8 * 256 * 7 * TOKEN
    assert result["rows"][0]["time_us"] == pytest.approx(256 * 7 * TOKEN / 64e3 * 5 / 4, rel=0.1)


def test_an_fp8_dispatch_is_combined_in_two_bytes():
    dispatch, combine = simulate(MOE, "--dtype fp8")["rows"]
    assert 2 * dispatch["payload_bytes"] == combine["payload_bytes"]


def test_uniform_routing_reaches_as_many_gpus_as_chance_says():
    missed = 1
    for drawn in range(8):
        missed *= (224 - drawn) / (256 - drawn)
    assert sum(received(simulate(MOE, "--routing uniform"))) == pytest.approx(2048 * 8 * (1 - missed),
                                                                              rel=0.02)


def test_skew_makes_a_hot_gpu_that_all_wait_for():
    balanced, skewed = (simulate(MOE, "--top-k 1 --experts 8 --routing", routing)
                        for routing in ("balanced", "zipf"))
    harmonic = sum(1 / place for place in range(1, 9))
    assert skewed["rows"][0]["hottest_over_mean"] == pytest.approx(8 / harmonic, rel=0.08)
    assert skewed["rows"][0]["time_us"] > 2 * balanced["rows"][0]["time_us"]


def test_a_burst_shares_its_experts():
    assert all(count % 64 == 0 for count in received(simulate(MOE, "--routing bursty --burst 64")))


def test_measured_loads_are_kept_in_either_format(tmp_path):
    counts = [9, 1, 1, 5, 4, 4, 0, 16]
    table, sglang = tmp_path / "load.csv", tmp_path / "load.json"
    table.write_text("layer,expert,tokens\n0,0,1\n" + "".join(f"1,{e},{n}\n" for e, n in enumerate(counts)))
    sglang.write_text(json.dumps({"logical_count": [[1] * 8, counts]}))
    first, second = (received(simulate(MOE, "--top-k 2 --layer 1 --expert-load", path))
                     for path in (table, sglang))
    assert first == second == pytest.approx([4096 * count / 40 for count in counts], abs=70)


def test_a_published_load_gives_its_hottest_gpu():
    """The hottest of Mixtral's 8 experts has 1.3 times the mean."""
    result = simulate("moe crossbar -g 8 --tokens 2048 --hidden 8 --top-k 2 --expert-load",
                      shared_data("workloads/moe/mistral_github.csv"))
    assert result["rows"][0]["hottest_over_mean"] == pytest.approx(1.3, abs=0.04)


@pytest.mark.parametrize("arguments, cause", [
    ("--top-k 300", "--top-k"), ("--experts 4", "without one"), ("--zipf 2", "no effect"),
    ("--layer 1", "no effect"),
    ("--tokens 0", "--tokens"), ("-g 4", "--gpus is given twice")])
def test_bad_options_are_refused(arguments, cause):
    assert cause in flitwise(MOE, arguments, status=2).stderr


@pytest.mark.parametrize("tflops, compute_us", [
    (1, 6 * 512 * 256 * 16 * 8 / 1e6), (1e6, 3 * 512 * 256 * 2 * 32 / 3350e3)])
def test_experts_are_bound_by_arithmetic_or_by_reading_their_weights(tflops, compute_us):
    result = simulate("moe hgx-h100 --tokens 16 --hidden 512 --expert-size 256 --tflops", tflops)
    dispatch, combine, experts, layer = result["rows"]
    communication_us = dispatch["time_us"] + combine["time_us"]
    assert experts["time_us"] == pytest.approx(compute_us)
    assert layer["time_us"] == pytest.approx(compute_us + communication_us)
    assert layer["communication_share"] == pytest.approx(communication_us / layer["time_us"])
    assert layer["exposed_share"] == pytest.approx(max(0, 1 - compute_us / communication_us))
