"""Compares the presets with published measurements, for docs/validation.md."""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from comparisons import (Comparison, collective_times, errors_of, moe_times, read_rows, simulate, size_text,
                         table_text)
from flitwise.drawing import new_figure
from flitwise.files import write_atomically
from flitwise.runs import Json
from picture import PICTURES, ROOT, save_picture
from validation_across import across_comparisons
from validation_points import POINTS, Probe
from validation_training import training_comparisons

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
LARGEST = 8 << 30
# The series of collectives from which values were fitted, by GPUs and name.
FITTED_SERIES = {(2, "all_reduce"), (2, "alltoall"), (8, "all_reduce")}
ALSO_FITTED = {("A100", 2, "all_gather"), ("H100", 8, "alltoall")}
# Sources that launch kernels in other ways agree with the presets' only at large sizes. Each takes seconds
# or minutes to simulate, so these few stand for them.
LARGE_SIZES = (256 << 20, LARGEST)
MOST_GPUS = 8  # unless --racks
# What a source's algorithm stands for.
METHODS: dict[str, Json] = {
    "auto": {},
    "ring": {"algorithm": "ring"},
    "tree": {"algorithm": "tree"},
    "nvls": {"algorithm": "in_switch"},
    **{f"auto/{protocol}": {"protocol": protocol} for protocol in ("simple", "ll", "ll128")},
    "symmetric": {"collective.symmetric": True},
}
TABLE = re.compile(r"^\| Preset \|.*\n(\|.*\n)*", re.MULTILINE)
FITTED = re.compile(r"^\| Fitted values of \|.*\n(\|.*\n)*", re.MULTILINE)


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


def is_compared(row: dict[str, str]) -> bool:
    size = int(row["size_bytes"])
    if row["source"] in ("aiconfigurator", "nccl-tests-333"):
        return size >= 1024
    if row["source"] == "chiu-symmetric":  # its shared host takes 23 us to enqueue any size
        return row["algorithm"] in METHODS and size >= 4 << 20
    return size in LARGE_SIZES


def collective_comparison(key: tuple[str, int, str, str, str], measured: dict[int, float]) -> Comparison:
    system, gpus, name, method, source = key
    run = dict(command="collective", name=name, gpus=gpus) | METHODS[method]
    if source == "nccl-tests-333":
        run["collective.launch"] = "graph"
    is_fitted = source == "aiconfigurator" and ((gpus, name) in FITTED_SERIES or key[:3] in ALSO_FITTED)
    summed_as = "Fitted collectives" if is_fitted else "Predicted collectives"
    if method != "auto":
        summed_as = "On symmetric memory" if method == "symmetric" else "Forced algorithms and protocols"
    return Comparison(
        PRESETS[system],
        f"`{name}`, {'' if method == 'auto' else method + ', '}{gpus} GPUs, {size_text(max(measured))}",
        "us",
        source,
        is_fitted or source == "nccl-tests-333",
        measured,
        [run | dict(b=size, e=size) for size in measured],
        collective_times,
        summed_as,
    )


def collective_comparisons(rows: list[dict[str, str]], largest: int, most_gpus: int) -> list[Comparison]:
    series: dict[tuple[str, int, str, str, str], dict[int, float]] = {}
    for row in rows:
        size, gpus = int(row["size_bytes"]), int(row["gpus"])
        if is_compared(row) and size <= largest and gpus <= most_gpus:
            key = row["system"], gpus, row["collective"], row["algorithm"], row["source"]
            series.setdefault(key, {})[size] = float(row["time_us"])
    return [collective_comparison(key, measured) for key, measured in series.items()]


def moe_comparisons(rows: list[dict[str, str]], most_tokens: int) -> list[Comparison]:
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
            moe_times(phase),
            "MoE",
        )
        for (gpus, phase), measured in series.items()
    ]


def fitted_text(program: Path) -> str:
    """A value counts if the preset's own file or its base fits it."""
    lines = ["| Fitted values of | Hardware | Software | Shared defaults that it keeps |",
             "|---|---|---|---|"]
    for preset in dict.fromkeys(PRESETS.values()):
        described = json.loads(subprocess.check_output([program, "describe", preset, "--json=-"]))
        counts = Counter(
            (row["key"].startswith("collective."), row["note"].startswith("default"))
            for row in described["settings"]
            if row["origin"] == "fitted"
        )
        hardware, software, shared = counts[False, False], counts[True, False], counts[True, True]
        lines.append(f"| `{preset}` | {hardware} | {software} | {shared} |")
    return "".join(f"{line}\n" for line in lines)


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
    ticks = {1 << 10: "1K", 1 << 15: "32K", 1 << 20: "1M", 1 << 25: "32M", 1 << 29: "512M"}
    figure.update_xaxes(type="log", tickvals=list(ticks), ticktext=list(ticks.values()))
    save_picture(figure, PICTURES / "validation.png")


def domain_comparisons(options: argparse.Namespace) -> list[Comparison]:
    collectives = [
        row for name in ("collectives", "collectives_by_method")
        for row in read_rows(options.measurements / f"{name}.csv")
    ]
    return (
        point_comparisons(read_rows(options.measurements / "points.csv"))
        + collective_comparisons(collectives, 4 << 20 if options.quick else LARGEST,
                                 sys.maxsize if options.racks else MOST_GPUS)
        + moe_comparisons(read_rows(options.measurements / "moe.csv"), 16 if options.quick else 2048)
    )


# By name: the heading in docs/validation.md under which its table stands, and its comparisons.
PARTS = {"domain": ("Results", domain_comparisons), "across": ("Across nodes", across_comparisons),
         "training": ("Training steps", training_comparisons)}


def with_table(page: str, heading: str, table: str) -> str:
    found = TABLE.search(page, page.index(f"## {heading}\n"))
    assert found
    return page[:found.start()] + table + page[found.end():]


def main(build: Path, words: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="scripts/validate", description=__doc__)
    parser.add_argument("--measurements", type=Path, default=ROOT.parent / "shared/data/measured",
                        metavar="FOLDER", help="with the tables of them (default: ../shared/data/measured)")
    parser.add_argument("--only", choices=PARTS, help="one of the page's tables")
    parser.add_argument("--quick", action="store_true", help="stop at small sizes, and only print the tables")
    parser.add_argument("--racks", action="store_true",
                        help="also run collectives on up to a rack, and on two, for minutes each")
    options = parser.parse_args(words, argparse.Namespace(build=build))
    page = ROOT / "docs" / "validation.md"
    for name in [options.only] if options.only else PARTS:
        heading, make = PARTS[name]
        try:
            comparisons = make(options)
        except OSError as error:
            parser.error(f"{error}; the measurements are not part of Flitwise, and docs/validation.md "
                         "names their sources")
        if not comparisons:
            continue
        compared = list(zip(comparisons, simulate(comparisons, build, f"validation-{name}")))
        print(table_text(compared))
        if not options.quick:
            text = page.read_text(encoding="utf-8")
            write_atomically(page, with_table(text, heading, table_text(compared)))
            if name == "domain":
                draw(compared)
    fitted = fitted_text(build / "bin" / "flitwise")
    print(fitted, end="")
    if not options.quick:
        write_atomically(page, FITTED.sub(fitted, page.read_text(encoding="utf-8")))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
