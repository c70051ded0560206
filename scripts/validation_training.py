"""What scripts/validate compares of whole training steps."""

import argparse
import json

from comparisons import Comparison, read_rows
from flitwise.runs import Json

RACKS: Json = {"topology.gpus_per_node": 64}
NODES: Json = {"topology.gpus_per_node": 8}
# By the measured system: the preset, its nodes, and the rate in TFLOPS that was fitted to Qwen3-235B on it.
SYSTEMS: dict[str, tuple[str, Json, int]] = {
    "DGX-GB300": ("gb200-nvl72-racks", RACKS, 1409),
    "DGX-GB200": ("gb200-nvl72-racks", RACKS, 1151),
    "DGX-B300": ("hgx-b200", NODES, 986),
    "DGX-B200": ("hgx-b200", NODES, 604),
    "DGX-H100": ("scale-out-400g", {}, 266),
}
FITTED_MODEL = "Qwen3_235B_a22B"
MODELS = {"DeepSeekV3": "deepseek-v3", FITTED_MODEL: "qwen3-235b", "LLAMA3_70B": "llama3-70b"}
# arXiv 2407.21783, table 3.
LLAMA_405B = dict(model_type="llama", hidden_size=16384, num_hidden_layers=126, intermediate_size=53248,
                  num_attention_heads=128, num_key_value_heads=8, vocab_size=128256)


def step_comparison(row: dict[str, str], model: str) -> Comparison:
    """The GPUs that share a sequence by context parallelism count as replicas, each with its part of it."""
    preset, nodes, tflops = SYSTEMS[row["system"]]
    gpus, tp, pp, cp, sequence, batch, micro_batch = (
        int(row[key]) for key in ("gpus", "tp", "pp", "cp", "sequence", "global_batch", "micro_batch"))
    dp, ep = gpus // tp // pp, int(row["ep"].replace("n/a", "1"))
    run = {"command": "step", "model": model, "phase": "train", "dtype": "fp8", "tflops": tflops,
           "tokens": batch * sequence // dp, "micro-batches": batch * cp // dp // micro_batch,
           "sequence": sequence, "tp": tp, "pp": pp, "dp": dp, "ep": ep, "topology.gpus": gpus}
    is_fitted = row["model"] == FITTED_MODEL
    return Comparison(
        preset, f"{row['model']} on {gpus} {row['system'].removeprefix('DGX-')} at {tflops} TFLOPS",
        "tokens/s", row["source"], is_fitted, {0: float(row["tokens_per_s_per_gpu"])}, [run | nodes],
        lambda results: {0: results[0]["step"]["tokens_per_s_per_gpu"]},
        "" if is_fitted else "Other models with experts" if ep > 1 else "Dense models",
    )


def training_comparisons(options: argparse.Namespace) -> list[Comparison]:
    config = options.build / "llama3-405b.json"
    config.write_text(json.dumps(LLAMA_405B))
    models = MODELS | {"LLAMA3.1_405B": str(config.resolve())}
    rows = sorted(read_rows(options.measurements / "training.csv"), key=lambda row: row["system"])
    return [step_comparison(row, models[row["model"]]) for row in rows if not options.quick]
