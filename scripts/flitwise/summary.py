"""The table of runs side by side, with the columns that mean something for their command."""

from .curves import ROW_KEYS, Mean
from .runs import Json, Run, points_of
from .words import is_number, is_size, title_of_key, value_text, without_unit

TAIL = ("latency_ns.p95", "latency_ns.p99", "latency_ns.p999")
ENERGY = ("energy.link_watts", "energy.pj_per_payload_bit")
COLUMNS = {
    "latency": ("latency_ns.mean", *TAIL),
    "traffic": (
        "throughput.offered_load",
        "throughput.accepted_load",
        "throughput.gbyte_per_s_per_gpu",
        "latency_ns.mean",
        *TAIL,
        *ENERGY,
    ),
    "run": ("time_ns", "ops.completed", "latency_ns.mean", "latency_ns.p99", *ENERGY),
    "collective": (
        "rows.size_bytes",
        "rows.group",
        "rows.algorithm",
        "rows.protocol",
        "rows.time_us",
        "rows.algbw_gbyte_per_s",
        "rows.busbw_gbyte_per_s",
        "rows.wrong",
    ),
    "moe": (
        "rows.phase",
        "rows.time_us",
        "rows.fabric_us",
        "rows.gbyte_per_s_per_gpu",
        "rows.hottest_over_mean",
        "rows.tokens_per_us_per_gpu",
    ),
    "step": ("step.time_us", "step.tokens_per_s_per_gpu", "rows.kind", "rows.exposed_us"),
    "verify": ("blocks.name", "blocks.shape", "blocks.cycles", "blocks.transfers", "blocks.mismatches"),
}
OF_FAULTS = ("ops.failed", "recovery_ns")


def says_something(key: str, rows: list[Json]) -> bool:
    if key in TAIL:  # of a single operation, or of equal ones, they repeat the mean
        return any(row.get("latency_ns.min") != row.get("latency_ns.max") for row in rows)
    if key in ("rows.group", "ops.failed", *ENERGY):
        return any(row.get(key) for row in rows)
    return any(row.get(key) is not None for row in rows)


def cell(key: str, rows: list[Json]) -> str:
    rows = [row for row in rows if row.get(key) is not None]
    if not rows or key in ROW_KEYS or not all(is_number(row[key]) for row in rows):
        return ", ".join(dict.fromkeys(value_text(key, row[key]) for row in rows))
    if key.startswith("blocks."):
        return f"{sum(row[key] for row in rows):,}"
    mean = Mean.of(rows, key)
    return mean.marked_text() if key == "throughput.accepted_load" else mean.text()


def summary(command: str, runs: list[Run]) -> tuple[list[str], list[list[str]]]:
    """The head and the lines, for runs of one command: a line for each point, or each of its rows."""
    lines: dict[tuple[object, ...], list[Json]] = {}
    for title, seeds in points_of(runs).items():
        for row in (row for run in seeds for row in run.rows()):
            lines.setdefault((title, *map(row.get, ROW_KEYS)), []).append(row)
    every = [row for rows in lines.values() for row in rows]
    keys = [key for key in (*COLUMNS.get(command, ("time_ns",)), *OF_FAULTS) if says_something(key, every)]
    has_seeds = any(len(rows) > 1 for rows in lines.values())
    titles = [without_unit(title_of_key(key)) if is_size(key) else title_of_key(key) for key in keys]
    return ["Run", *["Seeds"] * has_seeds, *titles], [
        [str(title), *[str(len(rows))] * has_seeds, *(cell(key, rows) for key in keys)]
        for (title, *_), rows in lines.items()
    ]
