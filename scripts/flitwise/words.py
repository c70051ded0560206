"""How keys, numbers and sizes are written for a reader."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

SETTING = "config.settings."
RATE_SHARE = "share of line rate"
TITLES = {
    "time_ns": "Completion time (ns)",
    "recovery_ns": "Goodput settled after (ns)",
    "ops.issued": "Operations issued",
    "ops.completed": "Operations completed",
    "ops.failed": "Operations failed",
    "latency_ns.min": "Least latency (ns)",
    "latency_ns.mean": "Mean latency (ns)",
    "latency_ns.p50": "Median latency (ns)",
    "latency_ns.p95": "P95 latency (ns)",
    "latency_ns.p99": "P99 latency (ns)",
    "latency_ns.p999": "P99.9 latency (ns)",
    "latency_ns.max": "Greatest latency (ns)",
    "throughput.offered_load": f"Offered load ({RATE_SHARE})",
    "throughput.accepted_load": f"Accepted load ({RATE_SHARE})",
    "throughput.gbyte_per_s_per_gpu": "Throughput per GPU (GB/s)",
    "energy.link_watts": "Link power (W)",
    "energy.pj_per_payload_bit": "Energy per payload bit (pJ)",
    "rows.algbw_gbyte_per_s": "Algorithm bandwidth (GB/s)",
    "rows.busbw_gbyte_per_s": "Bus bandwidth (GB/s)",
    "rows.gbyte_per_s_per_gpu": "Throughput per GPU (GB/s)",
    "rows.tokens_per_us_per_gpu": "Token rate per GPU (tokens/us)",
    "rows.time_us": "Completion time (us)",
    "rows.launch_us": "Launch time (us)",
    "rows.fabric_us": "Time in the fabric (us)",
    "rows.fastest_us": "Time of the fastest GPU (us)",
    "rows.p50_us": "Time of the median GPU (us)",
    "rows.p95_us": "Time of the P95 GPU (us)",
    "rows.communication_share": "Communication (share of the time)",
    "rows.exposed_share": "Communication not hidden (share of the time)",
    "rows.hottest_over_mean": "Tokens of the hottest GPU (times the mean)",
    "rows.wire_bytes_per_gpu": "Sent on the wire per GPU (B)",
    "rows.wrong": "Wrong elements",
    "rows.exposed_us": "Time that nothing else hides (us)",
    "step.time_us": "Time of the step (us)",
    "step.tokens_per_s_per_gpu": "Token rate per GPU (tokens/s)",
    "step.exposed_share": "Communication not hidden (share of the step)",
    "step.communication_share": "Communication (share of the step)",
    "tp": "Tensor parallelism",
    "ep": "Expert parallelism",
    "pp": "Pipeline stages",
    "dp": "Data-parallel replicas",
    "blocks.name": "Block",
    "load": f"Offered load ({RATE_SHARE})",
    "bytes": "Size (B)",
    "min-bytes": "First size (B)",
    "max-bytes": "Last size (B)",
    "src": "Source GPU",
    "dst": "Target GPU",
    "g": "GPUs",
    "ngpus": "GPUs",
    "tokens": "Tokens per GPU",
    "hidden": "Elements of a token",
    "top-k": "Experts per token",
    "topology.gpus": "GPUs",
    "link.cable_m": "Cable length (m)",
    "link.ns_per_m": "Cable delay (ns/m)",
    "phy.ber": "Bit error ratio (errors per bit)",
    "phy.lane_gbit_per_s": "Lane rate (Gb/s)",
}
# By the end of a key, the longer first.
UNITS = {
    "gbyte_per_s": "GB/s",
    "gbit_per_s": "Gb/s",
    "pj_per_bit": "pJ/bit",
    "ns": "ns",
    "us": "us",
    "bytes": "B",
    "flits": "flits",
    "packets": "packets",
    "m": "m",
    "ghz": "GHz",
    "watts": "W",
}
SPELLINGS = dict(gpu="GPU", gpus="GPUs", phy="PHY", fec="FEC", serdes="SerDes", vc="VC", rtl="RTL", moe="MoE")
# The nccl-tests spellings of sizes, which a study may use.
SIZE_OPTIONS = ("b", "e", "i")
# Labels whose values speak for themselves.
BARE = (
    *("system", "command", "name", "model", "case", "file"),
    *("rows.phase", "rows.kind", "rows.size_bytes", "blocks.name"),
)


def is_number(value: object) -> bool:
    return type(value) in (int, float)


def is_size(key: str) -> bool:
    return key.endswith("bytes") or key in SIZE_OPTIONS


def title_of_key(key: str) -> str:
    """Words, then the unit in brackets if there is one. A key without a title is spelled out."""
    key = key.removeprefix(SETTING)
    if key in TITLES:
        return TITLES[key]
    if tier := re.fullmatch(r"tier(\d)\.(.+)", key):
        words, bracket, unit = title_of_key(tier[2]).partition(" (")
        return f"{words}, tier {tier[1]}{bracket}{unit}"
    words, unit = re.sub(r"[.-]", "_", re.sub(r"^(rows|blocks)\.", "", key)), ""
    if ending := next((ending for ending in UNITS if words.endswith(f"_{ending}")), None):
        words, unit = words.removesuffix(f"_{ending}"), f" ({UNITS[ending]})"
    elif ending := next((ending for ending in UNITS if f"_{ending}_" in words), None):
        words, unit = words.replace(f"_{ending}_", "_"), f" ({UNITS[ending]})"
    return capitalised(" ".join(SPELLINGS.get(word, word) for word in words.split("_"))) + unit


def without_unit(title: str) -> str:
    return title.partition(" (")[0]


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def in_sentence(text: str) -> str:
    return text[:1].lower() + text[1:] if text[1:2].islower() else text


def number_text(value: float) -> str:
    """Four significant digits, and all before the point."""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def size_text(size: float) -> str:
    """Exact, so that two sizes never read alike."""
    for power, unit in [(40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")]:
        if size >= 2**power and 4 * size % 2**power == 0:
            return f"{size / 2**power:.12g} {unit}"
    return f"{size:.15g} B"


def size_or_same(value: Any) -> Any:
    """The number in a text such as 64, 4K or 2MB."""
    if not isinstance(value, str) or not (size := re.fullmatch(r"(\d+) *([KMGT]?)(I?B)?", value.upper())):
        return value
    return int(size[1]) * (1000 if size[3] == "B" else 1024) ** " KMGT".index(size[2] or " ")


def value_text(key: str, value: Any) -> str:
    if is_size(key) and is_number(value):
        return size_text(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def name_of(labels: Mapping[str, Any]) -> str:
    return ", ".join(
        ("" if key in BARE else re.sub(r"^(rows|blocks)\.", "", key) + "=") + value_text(key, value)
        for key, value in labels.items()
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("ch") else "s")


def listed(items: Iterable[str], most: int = 6, separator: str = ", ") -> str:
    """Each once: a, b and c."""
    names = list(dict.fromkeys(items))
    if len(names) > most:
        names[most - 1:] = [f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [separator.join(names[:-1]), *names[-1:]]))


def file_stem(text: str) -> str:
    return "-".join(re.findall(r"\w+(?:\.\w+)*", text.lower()))[:60].strip("-.")
