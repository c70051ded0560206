"""flitwise step. The expected figures are worked out here from the models' papers."""

import json

import pytest

from driver import flitwise, simulate

SMALL = dict(model_type="qwen3_moe", hidden_size=256, num_hidden_layers=4, vocab_size=64,
             num_attention_heads=8, num_key_value_heads=2, intermediate_size=1024, moe_intermediate_size=128,
             num_experts=16, num_experts_per_tok=2)
DENSE = SMALL | dict(model_type="llama", num_experts=None, num_experts_per_tok=None)
# Its memory never limits, so compute is operations over the rate.
FAST = "crossbar --set gpu.memory_gbyte_per_s=100000"


@pytest.fixture
def step(tmp_path):
    def run(config, options, system=FAST):
        (tmp_path / "config.json").write_text(json.dumps(config))
        return simulate("step", system, tmp_path / "config.json", options)
    return run


def by_kind(result, field):
    return {row["kind"]: row[field] for row in result["rows"]}


# In billions: all parameters, and those that a token is multiplied with. Then layers, heads, and the sizes of
# a head's key and value together. The papers round to 671 and 37, 235 and 22, and 70.
@pytest.mark.parametrize("model, parameters, active, scores", [
    ("deepseek-v3", 671.03, 36.62, 61 * 128 * (192 + 128)),
    ("qwen3-235b", 235.09, 21.57, 94 * 64 * 256),
    ("llama3-70b", 70.55, 69.50, 80 * 64 * 256)])
def test_parameters_and_operations_are_those_of_the_paper(model, parameters, active, scores):
    result = simulate("step", FAST, model, "--phase train --tokens 8192 --tflops 100")["step"]
    operations = 3 * (2e9 * active + 2 * scores * 4096 / 2)
    assert result["parameters"] == pytest.approx(1e9 * parameters, rel=1e-4)
    assert result["operations_per_token"] == pytest.approx(operations, rel=3e-4)
    assert result["tokens_per_s_per_gpu"] == pytest.approx(100e12 / operations, rel=3e-4)


@pytest.mark.parametrize("model, layers, hidden", [("llama3-70b", 80, 8192), ("qwen3-235b", 94, 4096),
                                                   ("deepseek-v3", 61, 7168)])
def test_tensor_and_pipeline_bytes_are_megatrons(model, layers, hidden):
    """Four all-reduces a layer and one each for embedding and head. A GPU hands on its own share."""
    sent = by_kind(simulate("step crossbar", model, "--phase train --tokens 16 --tflops 1 --tp 4 --pp 2"),
                   "bytes_per_gpu")
    activations = 16 * hidden * 2
    assert sent["tensor"] == (4 * layers + 2) * 2 * 3 / 4 * activations / 2
    assert sent["pipeline"] == activations / 4


@pytest.mark.parametrize("model, layers, token_bytes, experts", [("deepseek-v3", 58, 7168 * (1 + 2), 256),
                                                                 ("qwen3-235b", 94, 4096 * (2 + 2), 128)])
def test_a_token_goes_once_to_each_other_gpu_that_has_one_of_its_experts(model, layers, token_bytes, experts):
    missed = 1.0
    for chosen in range(8):
        missed *= (experts * 3 / 4 - chosen) / (experts - chosen)
    result = simulate("step crossbar", model, "--phase prefill --tokens 128 --tflops 1 --ep 4")
    assert by_kind(result, "bytes_per_gpu")["expert"] == pytest.approx(
        layers * 128 * token_bytes * 3 * (1 - missed), rel=0.03)


@pytest.mark.parametrize("model, options, replicated", [
    ("llama3-70b", "--dp 2", 70.55e9), ("qwen3-235b", "--ep 2", 235.09e9 - 94 * 128 * 3 * 4096 * 1536),
    ("deepseek-v3", "--ep 2", 671.03e9 - 58 * 256 * 3 * 7168 * 2048)])
def test_half_of_the_replicated_gradients_and_weights_go_to_the_other_gpu(model, options, replicated):
    result = simulate("step crossbar", model, "--phase train --tokens 2 --tflops 1", options,
                      {"topology.gpus": 2})
    assert by_kind(result, "bytes_per_gpu")["data"] == pytest.approx(2 * 2 * replicated / 2, rel=1e-3)
    assert any("extrapolated" in note for note in result["notes"])


def test_decode_reads_the_weights_and_the_cache():
    result = simulate("step hgx-h100 llama3-70b --phase decode --tokens 8 --tflops 1000",
                      "--sequence 8192")
    read = 2 * 69.50e9 + 8 * 8192 * 80 * 2 * 8 * 128 * 2
    assert result["step"]["time_us"] == pytest.approx(read / 3350e3, rel=1e-3)
    assert "roofline" in result["notes"][0] and "more than gpu.memory_bytes" in result["notes"][1]


def test_a_call_takes_as_long_as_the_built_in_collective(step):
    [call] = step(DENSE, "--phase decode --tokens 32 --tflops 1 --tp 4", "hgx-h100")["calls"]
    assert (call["op"], call["count"], call["size_bytes"]) == ("all_reduce", 2 * 4 + 1, 32 * 256 * 2)
    assert 1000 * call["time_us"] == simulate("collective hgx-h100 all_reduce -g 4 -b 16K -e 16K")["time_ns"]


def test_a_second_micro_batch_hides_communication(step):
    options = "--phase train --tokens 64 --micro-batches 2 --tflops 0.02 --tp 2"
    serial, overlapped = step(DENSE, options + " --no-overlap"), step(DENSE, options)
    running = by_kind(serial, "time_us")
    assert serial["step"]["time_us"] == pytest.approx(running["compute"] + running["tensor"])
    assert serial["step"]["exposed_share"] == pytest.approx(serial["step"]["communication_share"])
    assert by_kind(overlapped, "time_us") == pytest.approx(running)
    assert by_kind(overlapped, "exposed_us")["tensor"] < 0.2 * running["tensor"]


@pytest.mark.parametrize("overlap", ["", "--no-overlap"])
def test_a_pipeline_idles_while_it_fills_and_drains(step, overlap):
    options = f"--phase train --tokens 256 --micro-batches 16 --tflops 0.001 --pp 4 {overlap}"
    result = step(DENSE | dict(num_hidden_layers=16), options)
    assert result["step"]["idle_share"] == pytest.approx(3 / (16 + 3), abs=0.01)
    assert sum(by_kind(result, "exposed_us").values()) == pytest.approx(result["step"]["time_us"])


@pytest.mark.parametrize("system, options", [
    ("hgx-h100", "--phase train --tp 2 --ep 4 --pp 2"), ("hgx-h100", "--phase decode --tp 2 --ep 4"),
    ("scale-out-400g --set topology.gpus=16", "--phase train --ep 16")])
def test_its_trace_moves_the_same_bytes_in_about_the_same_time(step, tmp_path, system, options):
    result = step(SMALL | dict(num_hidden_layers=2),
                  f"{options} --tokens 64 --tflops 0.2 --trace {tmp_path}/s.csv", system)
    replayed = simulate("run", system, tmp_path / "s.csv")
    sent = sum(by_kind(result, "bytes_per_gpu").values())
    assert replayed["payload_bytes"] == pytest.approx(sent * result["step"]["gpus"], rel=1e-4)
    assert replayed["time_ns"] == pytest.approx(1000 * result["step"]["time_us"], rel=0.03)


# The counts that their makers give, in billions.
@pytest.mark.parametrize("config, parameters", [
    (dict(model_type="mixtral", hidden_size=4096, num_hidden_layers=32, vocab_size=32000,
          num_attention_heads=32, num_key_value_heads=8, intermediate_size=14336, num_local_experts=8,
          num_experts_per_tok=2), 46.7),
    (dict(model_type="deepseek_v2", hidden_size=2048, num_hidden_layers=27, vocab_size=102400,
          num_attention_heads=16, kv_lora_rank=512, q_lora_rank=None, qk_rope_head_dim=64,
          qk_nope_head_dim=128, v_head_dim=128,
          intermediate_size=10944, moe_intermediate_size=1408, n_routed_experts=64,
          n_shared_experts=2, num_experts_per_tok=6, first_k_dense_replace=1), 15.7),
    (dict(model_type="gpt_bigcode", n_embd=6144, n_layer=40, n_head=48, multi_query=True, vocab_size=49152),
     15.5),
    (dict(text_config=dict(model_type="gemma3_text", hidden_size=2560, intermediate_size=10240,
                           num_hidden_layers=34)), 3.88),
    (dict(model_type="gpt2", n_embd=1600, n_layer=48, n_head=25, vocab_size=50257), 1.558),
    (dict(text_config=dict(model_type="llama4_text", hidden_size=5120, num_hidden_layers=48,
                           vocab_size=202048, num_attention_heads=40, num_key_value_heads=8,
                           intermediate_size=8192,
                           intermediate_size_mlp=16384, num_local_experts=128, num_experts_per_tok=1,
                           interleave_moe_layer_step=2)), 400)])
def test_a_config_gives_the_published_count_of_parameters(step, config, parameters):
    result = step(config, "--phase decode --tokens 1 --tflops 1")
    assert result["step"]["parameters"] == pytest.approx(1e9 * parameters, rel=3e-3)


@pytest.mark.parametrize("quantised, bits", [
    (dict(quant_method="fp8"), 8), (dict(quant_method="mxfp4"), 4), (dict(quant_method="awq", bits=4), 4),
    (dict(config_groups=dict(group_0=dict(weights=dict(num_bits=8)))), 8), (dict(quant_method="other"), 16)])
def test_weights_are_as_narrow_as_the_config_says(step, quantised, bits):
    result = step(DENSE | dict(quantization_config=quantised), "--phase decode --tokens 1 --tflops 1")["step"]
    assert result["weight_bytes_per_gpu"] == result["parameters"] * bits / 8


def test_a_note_tells_when_micro_batches_read_the_weights_again():
    result = simulate("step hgx-h100 llama3-70b --phase decode --tokens 2 --micro-batches 2 --tflops 600")
    assert "adds 98% to compute" in result["notes"][-1]


def test_a_window_shortens_the_context_of_its_layers(step):
    def operations(**more):
        return step(DENSE | more, "--phase decode --tokens 1 --tflops 1")["step"]["operations_per_token"]

    types = ["sliding_attention", "full_attention"] * 2
    assert operations() - operations(sliding_window=96, layer_types=types) == 2 * 2 * 2 * 256 * (4096 - 96)
    assert operations() == operations(sliding_window=96, use_sliding_window=False)


@pytest.mark.parametrize("config, options, named", [
    (DENSE, "--ep 2", "no experts"), (SMALL, "--ep 32", "only 16"), (SMALL, "--tp 3", "8 heads"),
    (SMALL, "--ep 4 --dp 6", "does not divide"), (SMALL, "--dp 99", "needs 99 GPUs"),
    (SMALL, "--method direct", "no effect"), (SMALL, "--fault gpu_down:gpu1@0", "--trace"),
    (SMALL | dict(hidden_size=None), "", "has no hidden_size"),
    (SMALL | dict(num_experts_per_tok=17), "", "from 1 to 16"),
    (SMALL | dict(layer_types=["linear_attention"] * 4), "", "not modelled")])
def test_what_cannot_run_is_refused_with_its_cause(config, options, named):
    assert named in flitwise("step crossbar - --phase train --tokens 8 --tflops 1", options,
                             input=json.dumps(config), status=2).stderr


def test_a_line_through_two_sizes_comes_close_to_the_whole_collective(step):
    wide = DENSE | dict(num_hidden_layers=1, intermediate_size=1 << 16)
    line, whole = (step(wide, f"--phase train --tokens 2 --tflops 1 --dp 2 {exact}", "hgx-h100")["calls"][0]
                   for exact in ("", "--exact"))
    assert (line["basis"], whole["basis"]) == ("line", "run")
    assert line["time_us"] == pytest.approx(whole["time_us"], rel=0.05)
