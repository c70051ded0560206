"""The report: one HTML file that needs no network."""

import html
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path

import plotly.graph_objects as go

from . import views
from .curves import axis_title, curve, interval, is_number, samples
from .drawing import MOST_SERIES
from .files import InputError, spare_inputs, write_atomically
from .runs import Run

SUMMARY = (
    "time_ns",
    "latency_ns.mean",
    "latency_ns.p95",
    "latency_ns.p99",
    "latency_ns.p999",
    "throughput.accepted_load",
    "throughput.gbyte_per_s_per_gpu",
)
VIEWS = (
    views.goodput,
    views.hops,
    views.waterfall,
    views.distribution,
    views.stalls,
    views.link_use,
    views.ranks,
)
PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title><link rel="icon" href="data:,">
<style>
body {{ font: 15px system-ui, sans-serif; color: #222; max-width: 1150px; margin: 0 auto; padding: 0 1em }}
table {{ border-collapse: collapse; font-size: 13px }} .wide {{ overflow: auto; max-height: 36em }}
th, td {{ padding: .3em .7em; border-bottom: 1px solid #ddd; text-align: right }}
th:first-child, td:first-child, .failed td, .failed th {{ text-align: left }} .failed td {{ color: #a00 }}
.notes td, .notes th {{ text-align: left }}
td:first-child {{ min-width: 14em }}
</style>
<script>{plotly}</script></head><body>
{body}
</body></html>
"""


def usual_metrics(runs: list[Run]) -> list[str]:
    commands = {run.result.get("config", {}).get("command") for run in runs}
    usual = {
        "latency": ["latency_ns.mean"],
        "traffic": ["throughput.accepted_load", "latency_ns.p99"],
        "run": ["time_ns"],
        "collective": ["rows.time_us"],
        "moe": ["rows.time_us"],
    }
    return [metric for command, metrics in usual.items() if command in commands for metric in metrics]


def figures(runs: list[Run], metrics: Sequence[str] = ()) -> dict[str, go.Figure]:
    """All that the runs have data for. `metrics` come first: columns, or names of the other figures."""
    made = {
        metric: curve(runs, metric)
        for metric in metrics or usual_metrics(runs)
        if metrics or any(labels for labels, _ in samples(runs, metric))
    }
    loaded = [run for run in runs if run.result.get("throughput", {}).get("offered_load")]
    if len({run.result["throughput"]["offered_load"] for run in loaded}) > 1:
        made["load"] = curve(loaded, "latency_ns.mean", "Latency against load", "throughput.offered_load")
    if len({row.get("size_bytes") for run in runs for row in run.result.get("rows", [])}) > 1:
        made["busbw"] = curve(runs, "rows.busbw_gbyte_per_s", "Bus bandwidth against size", "rows.size_bytes")
    made |= {view.__name__: view(runs) for view in VIEWS}
    return {name: figure for name, figure in made.items() if figure is not None}


def figure_html(name: str, figure: go.Figure) -> str:
    data = figure.to_json().replace("<", "\\u003c")
    return (
        f'<div class="figure" id="{html.escape(name)}"></div><script>{{ const figure = {data};\n'
        "Plotly.newPlot(document.currentScript.previousSibling, figure.data, figure.layout, "
        "{responsive: true, displaylogo: false}) }</script>"
    )


def table_html(head: Sequence[str], rows: Sequence[Sequence[object]], kind: str = "") -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(str(cell))}</{tag}>" for cell in cells) + "</tr>\n"

    lines = line("th", head) + "".join(line("td", row) for row in rows)
    return f'<div class="wide {kind}"><table>{lines}</table></div>'


def summary_html(runs: list[Run]) -> str:
    def cell(values: list[float]) -> str:
        mean, width = interval(values) if values else (None, 0)
        return (
            ""
            if mean is None
            else f"{mean:,.6g}" + (f" ± {float(f'{width:.2g}'):,g}" if len(values) > 1 else "")
        )

    points: dict[str, list[dict[str, float]]] = {}
    for run in filter(lambda run: run.result, runs):
        blocks = run.result.get("blocks", [])
        sums = {
            key: sum(row[key] for row in blocks) for key in ("cycles", "transfers", "mismatches") if blocks
        }
        points.setdefault(run.name, []).append(next(run.rows()) | sums)
    columns = [
        key
        for key in (*SUMMARY, "cycles", "transfers", "mismatches")
        if any(is_number(row.get(key)) for rows in points.values() for row in rows)
    ]
    lines = [
        [name, len(rows), *(cell([row[key] for row in rows if is_number(row.get(key))]) for key in columns)]
        for name, rows in points.items()
    ]
    return (
        "<h2>Runs side by side</h2><p>Means over seeds. ± and error bars are 95% confidence intervals.</p>"
        + table_html(["Run", "Seeds", *map(axis_title, columns)], lines)
    )


def notes_of(runs: list[Run]) -> dict[str, str]:
    """Each note once, with the runs that have it."""
    names: dict[str, dict[str, None]] = {}
    for run in runs:
        for note in run.notes:
            names.setdefault(note, {})[run.name] = None
    points = len({run.name for run in runs})
    return {note: "all runs" if len(its) == points else "; ".join(its) for note, its in names.items()}


def page_html(title: str, body: str) -> str:
    from plotly.offline import get_plotlyjs  # slow to load, and not needed to refuse bad input

    return PAGE.format(title=html.escape(title), plotly=get_plotlyjs(), body=body)


def report(runs: list[Run], out: str | Path, title: str = "Flitwise", metrics: Sequence[str] = ()) -> None:
    """Also prints the notes of the runs on stderr."""
    spare_inputs([Path(out)], {source for run in runs for source in run.sources})
    parts = [f"<h1>{html.escape(title)}</h1>"]
    if failed := [
        [run.name, run.seed, run.status, run.error or "; ".join(run.result.get("problems", []))]
        for run in runs
        if run.status != "ok"
    ]:
        parts.append(table_html(["Run", "Seed", "Status", "Cause"], failed, "failed"))
    if (points := len({run.name for run in runs})) > MOST_SERIES:
        parts.append(f"<p>Figures that show single runs have {MOST_SERIES} of the {points} points.</p>")
    try:
        if notes := notes_of(runs):
            parts += ["<h2>Notes</h2>", table_html(["Note", "Runs"], list(notes.items()), "notes")]
        drawn = figures(runs, metrics)
        parts += [summary_html(runs), *(figure_html(name, figure) for name, figure in drawn.items())]
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise InputError(f"a result is damaged: {error!r}") from error
    for note, names in notes.items():
        print(f"note: {note} ({textwrap.shorten(names, 100, placeholder=' ...')})", file=sys.stderr)
    write_atomically(Path(out), page_html(title, "\n".join(parts)))
    for metric in metrics:
        if metric in drawn or not any(run.result for run in runs):
            continue
        if metric not in ("load", "busbw", *(view.__name__ for view in VIEWS)):
            raise InputError(f"plot: no result has a number under '{metric}'; see the columns of results.csv")
        print(f"note: plot: no result has data for the figure '{metric}'", file=sys.stderr)
