"""Compares the presets with published measurements, for docs/validation.md."""

import argparse
import csv
import json
import re
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from flitwise import sweep
from flitwise.drawing import new_figure
from flitwise.files import write_atomically
from flitwise.runs import Json
from picture import PICTURES, ROOT, save_picture
from validation_points import POINTS, Probe

PRESETS = {
    "A100": "dgx-a100",
    "H100": "hgx-h100",
    "H200": "hgx-h100",
    "B200": "hgx-b200",
    "GB200": "gb200-nvl72",
    "MI300X": "mi300x",
    "CloudMatrix384": "cloudmatrix384",
    "DGX2-V100": "dgx-2",
}
LARGEST = 512 << 20  # of the series
GIGABYTES = 8 << 30
# The series of collectives from which values were fitted, by GPUs and name.
FITTED_SERIES = {(2, "all_reduce"), (2, "alltoall"), (8, "all_reduce")}
ALSO_FITTED = ("A100", 2, "all_gather")
TABLE = re.compile(r"^\| Preset \|.*\n(\|.*\n)*", re.MULTILINE)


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


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def point_comparison(
    rows: list[dict[str, str]], system: str, what: str, is_fitted: bool, probes: dict[str, Probe]
) -> Comparison:
    def difference(values: list[float]) -> dict[int, float]:
        return {0: values[0] - sum(values[1:])}

    found = [
        next(row for row in rows if row["system"] == system and row["quantity"].startswith(quantity))
        for quantity in probes
    ]
    return Comparison(
        PRESETS[system],
        what,
        found[0]["unit"].replace("us", "ns"),
        found[0]["source"],
        is_fitted,
        difference([float(row["value"]) * (1000 if row["unit"] == "us" else 1) for row in found]),
        [probe.run for probe in probes.values()],
        lambda results: difference([probe.read(result) for probe, result in zip(probes.values(), results)]),
    )


def point_comparisons(rows: list[dict[str, str]]) -> list[Comparison]:
    return [point_comparison(rows, system, *point) for system, points in POINTS.items() for point in points]


def collective_comparisons(rows: list[dict[str, str]], largest: int) -> list[Comparison]:
    def times(results: list[Json]) -> dict[int, float]:
        return {row["size_bytes"]: row["time_us"] for result in results for row in result["rows"]}

    series: dict[tuple[str, int, str], dict[int, float]] = {}
    for row in rows:
        if row["source"] == "aiconfigurator" and 1024 <= int(row["size_bytes"]) <= largest:
            sizes = series.setdefault((row["system"], int(row["gpus"]), row["collective"]), {})
            sizes[int(row["size_bytes"])] = float(row["time_us"])
    return [
        Comparison(
            PRESETS[system],
            f"`{name}`, {gpus} GPUs, {largest >> 20} MiB",
            "us",
            "aiconfigurator",
            (gpus, name) in FITTED_SERIES or (system, gpus, name) == ALSO_FITTED,
            measured,
            [
                dict(command="collective", name=name, gpus=gpus, b=first, e=last)
                for first, last in [(largest, largest), (1024, largest // 2)]
            ],
            times,
        )
        for (system, gpus, name), measured in series.items()
    ]


def other_collectives(rows: list[dict[str, str]], size: int) -> list[Comparison]:
    """Sources that launch kernels in other ways agree only at large sizes."""
    return [
        Comparison(
            PRESETS[row["system"]],
            f"`{row['collective']}`, {row['gpus']} GPUs, {size >> 30} GiB",
            "us",
            row["source"],
            False,
            {size: float(row["time_us"])},
            [dict(command="collective", name=row["collective"], gpus=int(row["gpus"]), b=size, e=size)],
            lambda results: {size: results[0]["rows"][0]["time_us"]},
        )
        for row in rows
        if row["source"] in ("dgxc-benchmarking", "coreweave", "rccl-smoketest")
        and int(row["size_bytes"]) == size
    ]


def moe_comparisons(rows: list[dict[str, str]], most_tokens: int) -> list[Comparison]:
    def times(phase: str) -> Callable[[list[Json]], dict[int, float]]:
        return lambda results: {
            int(result["config"]["options"]["tokens"]): row["time_us"]
            for result in results
            for row in result["rows"]
            if row["phase"] == phase
        }

    series: dict[tuple[int, str], dict[int, float]] = {}
    for row in rows:
        if row["system"] == "GB200" and int(row["tokens_per_rank"]) <= most_tokens:
            series.setdefault((int(row["ep"]), row["phase"]), {})[int(row["tokens_per_rank"])] = float(
                row["time_us"]
            )
    return [
        Comparison(
            PRESETS["GB200"],
            f"MoE {phase}, {gpus} GPUs, {max(measured)} tokens",
            "us",
            "tensorrt-llm",
            gpus == 8,
            measured,
            [dict(command="moe", gpus=gpus, tokens=tokens) for tokens in measured],
            times(phase),
        )
        for (gpus, phase), measured in series.items()
    ]


def simulate(comparisons: list[Comparison], build: Path) -> list[dict[int, float]]:
    """As a sweep, so that a run that was stopped goes on where it was."""

    def case(comparison: Comparison, run: Json) -> str:
        return "".join(
            f'"{key}" = {json.dumps(value)}\n' for key, value in (run | {"system": comparison.preset}).items()
        )

    cases = list(dict.fromkeys(case(each, run) for each in comparisons for run in each.runs))
    study = build / "validation.toml"
    study.write_text("".join(f'[[case]]\nlabel = "{index}"\n{text}' for index, text in enumerate(cases)))
    runs = dict(zip(cases, sweep(study, build / "validation", program=build / "bin" / "flitwise")))
    if any(run.status != "ok" for run in runs.values()):
        sys.exit("some runs failed")
    return [each.model([runs[case(each, run)].result for run in each.runs]) for each in comparisons]


def errors_of(comparison: Comparison, model: dict[int, float]) -> dict[int, float]:
    return {size: 100 * (model[size] / measured - 1) for size, measured in comparison.measured.items()}


def table_text(compared: list[tuple[Comparison, dict[int, float]]]) -> str:
    def mean_error(errors: list[float]) -> str:
        return f"{statistics.fmean(map(abs, errors)):.1f}%"

    lines = [
        ["Preset", "Quantity", "Model", "Measured", "Error", "Mean of all sizes", "Source", "Role"],
        ["---"] * 8,
    ]
    for each, model in compared:
        errors, last = errors_of(each, model), max(each.measured)
        lines.append(
            [
                f"`{each.preset}`",
                each.what,
                f"{model[last]:,.0f} {each.unit}",
                f"{each.measured[last]:,.0f}",
                f"{errors[last]:+.1f}%",
                mean_error(list(errors.values())) if len(errors) > 1 else "",
                each.source,
                "fitted" if each.is_fitted else "predicted",
            ]
        )
    for what, source, roles in [
        ("All collectives", "aiconfigurator", (True, False)),
        ("Predicted collectives", "aiconfigurator", (False,)),
        ("All of MoE", "tensorrt-llm", (True, False)),
    ]:
        series = [
            errors_of(each, model)
            for each, model in compared
            if each.source == source and each.is_fitted in roles
        ]
        lines.append(
            [
                "",
                f"**{what}**, mean absolute",
                "",
                "",
                mean_error([errors[max(errors)] for errors in series]),
                mean_error([error for errors in series for error in errors.values()]),
                source,
                "",
            ]
        )
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def draw(compared: list[tuple[Comparison, dict[int, float]]]) -> None:
    figure = new_figure(
        "Collectives against nccl-tests: dotted series were fitted, and solid ones predicted",
        "Size (B)",
        "Error of the model's time (%)",
    )
    presets = list(dict.fromkeys(PRESETS.values()))
    for each, model in compared:
        if each.source == "aiconfigurator":
            errors = errors_of(each, model)
            figure.add_scatter(
                x=list(errors),
                y=list(errors.values()),
                name=each.preset,
                mode="lines",
                showlegend=each.what.startswith("`all_gather`, 2 "),
                line=dict(
                    color=figure.layout.colorway[presets.index(each.preset)],
                    width=1.5,
                    dash="dot" if each.is_fitted else "solid",
                ),
            )
    ticks = {1 << 10: "1K", 1 << 15: "32K", 1 << 20: "1M", 1 << 25: "32M", LARGEST: "512M"}
    figure.update_xaxes(type="log", tickvals=list(ticks), ticktext=list(ticks.values()))
    save_picture(figure, PICTURES / "validation.png")


def main(build: Path, words: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="scripts/validate", description=__doc__)
    parser.add_argument(
        "--measurements",
        type=Path,
        default=ROOT.parent / "shared/data/measured",
        metavar="FOLDER",
        help="with points.csv, collectives.csv and moe.csv (default: ../shared/data/measured)",
    )
    parser.add_argument(
        "--quick", action="store_true", help="stop at 4 MiB and 16 tokens, and only print the table"
    )
    options = parser.parse_args(words)
    try:
        collectives = read_rows(options.measurements / "collectives.csv")
        comparisons = (
            point_comparisons(read_rows(options.measurements / "points.csv"))
            + collective_comparisons(collectives, 4 << 20 if options.quick else LARGEST)
            + ([] if options.quick else other_collectives(collectives, GIGABYTES))
            + moe_comparisons(read_rows(options.measurements / "moe.csv"), 16 if options.quick else 2048)
        )
    except OSError as error:
        parser.error(
            f"{error}; the measurements are not part of Flitwise, and docs/validation.md names their sources"
        )
    compared = list(zip(comparisons, simulate(comparisons, build)))
    print(table_text(compared), end="")
    if not options.quick:
        page = ROOT / "docs" / "validation.md"
        write_atomically(page, TABLE.sub(table_text(compared), page.read_text(encoding="utf-8")))
        draw(compared)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
