"""Which figures there are, and which of them mean something for a run."""

from collections.abc import Callable, Sequence

import plotly.graph_objects as go

from . import views
from .curves import curve, samples
from .drawing import Chart
from .events import events_of
from .goodput import goodput
from .runs import Run

# The columns that a report draws unless a study names its own, and the commands that each is drawn for.
USUAL_METRICS = {
    "latency_ns.mean": ("latency",),
    "throughput.accepted_load": ("traffic",),
    "latency_ns.p99": ("traffic",),
    "time_ns": ("run",),
    "rows.time_us": ("collective", "moe"),
    "step.tokens_per_s_per_gpu": ("step",),
    "step.exposed_share": ("step",),
}


def load(runs: list[Run]) -> Chart | None:
    loaded = [run for run in runs if run.result.get("throughput", {}).get("offered_load")]
    if len({run.result["throughput"]["offered_load"] for run in loaded}) < 2:
        return None
    return curve(loaded, "latency_ns.mean", "Latency against load", "throughput.offered_load")


def sizes_of(runs: list[Run]) -> set[int]:
    rows = (row for run in runs if run.command == "collective" for row in run.result.get("rows", []))
    return {row["size_bytes"] for row in rows}


def busbw(runs: list[Run]) -> Chart | None:
    if len(sizes_of(runs)) < 2:
        return None
    return curve(runs, "rows.busbw_gbyte_per_s", "Bus bandwidth against size", "rows.size_bytes")


VIEWS: dict[str, Callable[[list[Run]], Chart | None]] = {
    view.__name__: view
    for view in (
        load,
        busbw,
        goodput,
        views.busiest_links,
        views.stalls,
        views.hops,
        views.waterfall,
        views.distribution,
        views.link_use,
        views.ranks,
    )
}


def loads_the_fabric(run: Run) -> bool:
    """A probe of latency alone does not."""
    return run.command != "latency" or "background" in run.result["config"].get("options", {})


def means_something(view: str, run: Run) -> bool:
    if view == "goodput":  # the sizes of a collective would follow each other unmarked
        return bool(events_of(run.result)) or (
            run.command not in ("latency", "step") and len(sizes_of([run])) < 2
        )
    if view in ("busiest_links", "link_use", "stalls"):
        return loads_the_fabric(run)
    if view in ("hops", "waterfall", "distribution"):  # a kernel's accesses mix data with flags and polls
        return run.command not in ("collective", "moe", "step")
    return True


def charts(runs: list[Run], metrics: Sequence[str] = (), every: bool = False) -> dict[str, Chart]:
    """`metrics` come first. They show all runs that have the data, and with `every` so do the rest."""
    made: dict[str, Chart | None] = {}
    for metric, commands in () if metrics else USUAL_METRICS.items():
        its = [run for run in runs if run.command in commands]
        if any(labels for labels, _ in samples(its, metric)):
            made[metric] = curve(its, metric)
    for name in dict.fromkeys([*metrics, *VIEWS]):
        its = [run for run in runs if every or name in metrics or means_something(name, run)]
        made[name] = VIEWS[name](its) if name in VIEWS else curve(its, name)
    return {name: chart for name, chart in made.items() if chart is not None}


def figures(runs: list[Run], metrics: Sequence[str] = ()) -> dict[str, go.Figure]:
    """All that the runs have data for. `metrics` come first: columns, or names of the other figures."""
    return {name: chart.figure for name, chart in charts(runs, metrics, every=True).items()}
