"""What scripts/validate compares beyond one domain: MoE and collectives across nodes, and a dragonfly."""

import argparse

from comparisons import Comparison, collective_times, moe_times, read_rows, size_text
from flitwise.runs import Json

NODES = "scale-out-400g"
TOKENS = (2, 8, 32, 128, 512, 4096)
MOE_METHODS: dict[str, Json] = {
    "DeepEP-low-latency": {"method": "direct"},
    # As DeepEP's own benchmark of these kernels routes.
    "DeepEP-normal": {"method": "by_node", "routing": "uniform", "nodes-per-token": 4},
}
# By series, the sizes that stand for it. The measured rates of a series hardly change above 1 GiB.
GIB = 1 << 30
SIZES = {"H100-10x1": (GIB // 4, 8 * GIB), "H100-2x1": (8 * GIB,), "H100-2x8": (8 * GIB,),
         "H100-10x8": (GIB // 4, 8 * GIB)}
# On many GPUs, these take too long to settle for fast-forward to gain much.
PIPELINED = ("all_reduce", "all_gather")
# Packets of 4 KiB within a node, with 32 times the headers of those of 128 B, load the links alike.
LONG_PACKETS: Json = {
    "gpu.compute_packet_bytes": 4096, "packet.write_header_bytes": 1024, "packet.read_header_bytes": 512,
    "packet.read_request_bytes": 1024, "packet.write_response_bytes": 64, "tier1.link.buffer_flits": 4000,
    "switch.output_flits": 1300, "transaction.queue_flits": 4000,
}
# A balanced dragonfly of 9 groups, with the router, buffers and delays of BookSim2's dragonflyconfig.
DRAGONFLY: Json = {
    "command": "traffic", "warmup": "4us", "duration": "4us", "topology.kind": "dragonfly",
    "topology.gpus": 72, "topology.gpus_per_leaf": 2, "topology.leaves_per_group": 4,
    "link.buffer_flits": 256, "switch.architecture": "input_fifo", "switch.speedup": 2,
    "switch.output_flits": 256,
    "tier2.link.cable_m": 1.4, "tier3.link.cable_m": 19.4,
}
LOADS = (0.35, 0.55, 0.6, 1.0)
# The most that BookSim2 accepted at any offered load; docs/validation.md has its settings.
BOOKSIM = {("none", "uniform"): 0.979, ("none", "adversarial"): 0.125, ("valiant", "uniform"): 0.581,
           ("valiant", "adversarial"): 0.533, ("ugal", "uniform"): 0.980, ("ugal", "adversarial"): 0.316}


def moe_comparisons(rows: list[dict[str, str]], most_tokens: int) -> list[Comparison]:
    series: dict[tuple[str, int, str], dict[int, float]] = {}
    for row in rows:
        if (tokens := int(row["tokens_per_rank"])) in TOKENS and tokens <= most_tokens:
            key = row["library"], int(row["ep"]), row["phase"]
            series.setdefault(key, {})[tokens] = float(row["time_us"])
    return [
        Comparison(
            NODES, f"MoE {phase}, {method}, {gpus} GPUs, {max(measured)} tokens", "us", "aiconfigurator",
            True, measured,
            [dict(command="moe", gpus=gpus, tokens=tokens, dtype="fp8") | MOE_METHODS[library]
             for tokens in measured],
            moe_times(phase), f"MoE, {method}",
        )
        for (library, gpus, phase), measured in series.items()
        for method in [MOE_METHODS[library]["method"]]
    ]


def collective_comparison(system: str, gpus: int, name: str, source: str,
                          measured: dict[int, float]) -> Comparison:
    preset, total, group = "gb200-nvl72-racks", gpus, str(gpus)
    if system.startswith("H100"):
        nodes, each = map(int, system.split("-")[1].split("x"))
        preset, total = NODES, 8 * nodes
        group = ",".join(str(8 * node + place) for node in range(nodes) for place in range(each))
    is_long = gpus > 16 and name in PIPELINED
    run = {"command": "collective", "name": name, "gpus": group, "topology.gpus": total}
    return Comparison(
        preset,
        f"`{name}`, {system.split('-')[1]}, {size_text(max(measured))}{', long packets' * is_long}",
        "us", source, False, measured,
        [run | dict(b=size, e=size) | (LONG_PACKETS if is_long else {}) for size in measured],
        collective_times, "Collectives",
    )


def collective_comparisons(rows: list[dict[str, str]], options: argparse.Namespace) -> list[Comparison]:
    wanted = SIZES | ({"GB200-2racks": (8 * GIB,)} if options.racks else {})
    series: dict[tuple[str, int, str, str], dict[int, float]] = {}
    for row in rows:
        size, gpus = int(row["size_bytes"]), int(row["gpus"])
        is_wanted = any(0 <= each - size < 4096 for each in wanted.get(row["system"], ()))
        is_slow = gpus > 16 and size > GIB and row["collective"] in PIPELINED
        if is_wanted and (options.racks or not is_slow) and not (options.quick and gpus > 10):
            key = row["system"], gpus, row["collective"], row["source"]
            series.setdefault(key, {})[size] = float(row["time_us"])
    return [collective_comparison(*key, measured) for key, measured in series.items()]


def dragonfly_comparisons() -> list[Comparison]:
    return [
        Comparison(
            "crossbar", f"Saturation of a dragonfly, {routing.replace('none', 'minimal')}, {traffic}", "",
            "booksim2", False, {0: accepted},
            [DRAGONFLY | {"routing.non_minimal": routing, "load": load}
             | ({"pattern": "shift", "shift": 8} if traffic == "adversarial" else {}) for load in LOADS],
            lambda results: {0: max(result["throughput"]["accepted_load"] for result in results)},
            "Dragonfly",
        )
        for (routing, traffic), accepted in BOOKSIM.items()
    ]


def across_comparisons(options: argparse.Namespace) -> list[Comparison]:
    tokens = 8 if options.quick else max(TOKENS)
    return (
        moe_comparisons(read_rows(options.measurements / "moe_across_nodes.csv"), tokens)
        + collective_comparisons(read_rows(options.measurements / "collectives_across_nodes.csv"), options)
        + dragonfly_comparisons()
    )
