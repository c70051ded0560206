"""A measured figure beside the runs that should give it, and the table of such comparisons."""

import csv
import json
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from flitwise import sweep
from flitwise.runs import Json


@dataclass
class Comparison:
    """One figure, or a series of which the table quotes the last."""

    preset: str
    what: str
    unit: str
    source: str
    is_fitted: bool
    measured: dict[int, float]  # by size
    runs: list[Json]  # as cases of a study
    model: Callable[[list[Json]], dict[int, float]]  # from their results
    summed_as: str = ""


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def size_text(size: int) -> str:
    size += size >> 16  # nccl-tests rounds a size down to whole blocks
    return f"{size >> 30} GiB" if size >> 30 else f"{size >> 20} MiB" if size >> 20 else f"{size >> 10} KiB"


def collective_times(results: list[Json]) -> dict[int, float]:
    return {row["size_bytes"]: row["time_us"] for result in results for row in result["rows"]}


def moe_times(phase: str) -> Callable[[list[Json]], dict[int, float]]:
    return lambda results: {
        int(result["config"]["options"]["tokens"]): row["time_us"]
        for result in results
        for row in result["rows"]
        if row["phase"] == phase
    }


def simulate(comparisons: list[Comparison], build: Path, name: str) -> list[dict[int, float]]:
    """As a sweep, so that a run that was stopped goes on where it was."""

    def case(comparison: Comparison, run: Json) -> str:
        return "".join(
            f'"{key}" = {json.dumps(value)}\n' for key, value in (run | {"system": comparison.preset}).items()
        )

    cases = list(dict.fromkeys(case(each, run) for each in comparisons for run in each.runs))
    study = build / f"{name}.toml"
    study.write_text("".join(f'[[case]]\nlabel = "{index}"\n{text}' for index, text in enumerate(cases)))
    runs = dict(zip(cases, sweep(study, build / name, program=build / "bin" / "flitwise")))
    if any(run.status != "ok" for run in runs.values()):
        sys.exit("some runs failed")
    return [each.model([runs[case(each, run)].result for run in each.runs]) for each in comparisons]


def errors_of(comparison: Comparison, model: dict[int, float]) -> dict[int, float]:
    return {size: 100 * (model[size] / measured - 1) for size, measured in comparison.measured.items()}


def worst_text(errors: dict[int, float], comparison: Comparison) -> str:
    at = max(errors, key=lambda size: abs(errors[size]))
    return f"{errors[at]:+.0f}% at {at if 'MoE' in comparison.summed_as else size_text(at)}"


def table_text(compared: list[tuple[Comparison, dict[int, float]]]) -> str:
    def mean_error(errors: list[float]) -> str:
        return f"{statistics.fmean(map(abs, errors)):.1f}%"

    lines = [
        ["Preset", "Quantity", "Model", "Measured", "Error", "Mean of all sizes", "Worst", "Source", "Role"],
        ["---"] * 9,
    ]
    for each, model in compared:
        errors, last = errors_of(each, model), max(each.measured)
        digits = 0 if each.unit else 3
        lines.append(
            [
                f"`{each.preset}`",
                each.what,
                f"{model[last]:,.{digits}f} {each.unit}".strip(),
                f"{each.measured[last]:,.{digits}f}",
                f"{errors[last]:+.1f}%",
                mean_error(list(errors.values())) if len(errors) > 1 else "",
                worst_text(errors, each) if len(errors) > 1 else "",
                each.source,
                "fitted" if each.is_fitted else "predicted",
            ]
        )
    sums: dict[str, list[float]] = {}
    for each, model in compared:
        sums.setdefault(each.summed_as, []).extend(errors_of(each, model).values())
    lines += [
        ["", f"**{what}**, {len(found)} rows", "", "", "", mean_error(found), f"{max(found, key=abs):+.0f}%",
         "", ""]
        for what, found in sums.items()
        if what
    ]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
