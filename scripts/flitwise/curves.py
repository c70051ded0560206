"""Figures of result fields against what a study varies, with confidence intervals across seeds."""

import math
import statistics
from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import Any

import plotly.graph_objects as go

from .drawing import Chart, bar_figure, log_axis, new_figure, plain, spans_decades, with_legend
from .runs import Json, Run
from .words import SETTING, in_sentence, is_number, is_size, name_of, number_text, title_of_key, value_text
from .words import without_unit

# What tells a point's rows apart.
ROW_KEYS = ("rows.size_bytes", "rows.group", "rows.phase", "rows.kind", "blocks.name", "blocks.shape")
SATURATED = dict(symbol="circle-open", size=15, color="#b00", line_width=2)


@cache
def student_t(freedom: int) -> float:
    """The two-sided 95% point. Debian 12's SciPy cannot be installed beside Boost 1.81."""
    # With t = sqrt(freedom) * tan(angle), the density of the angle is proportional to cos^(freedom - 1).
    steps = 100_000
    last = min(math.pi / 2, 9 / freedom**0.5)
    areas = list(accumulate(math.cos((step + 0.5) * last / steps) ** (freedom - 1) for step in range(steps)))
    return float(freedom**0.5 * math.tan((bisect(areas, 0.95 * areas[-1]) + 0.5) * last / steps))


def interval(values: Sequence[float]) -> tuple[float, float]:
    """The mean, and the half-width of its 95% confidence interval by Student's t. One value has none."""
    if len(values) < 2:
        return values[0], 0
    return (
        statistics.fmean(values),
        student_t(len(values) - 1) * statistics.stdev(values) / len(values) ** 0.5,
    )


def samples(runs: list[Run], metric: str) -> list[tuple[Json, Json]]:
    """The rows that have the metric, each with those of its labels that differ among them."""
    found = []
    for run in runs:
        own, settings = run.choices, run.result.get("config", {}).get("settings", {})
        setting = {metric: settings.get(metric.removeprefix(SETTING))} if metric.startswith(SETTING) else {}
        rows = [row for each in run.rows() if is_number((row := each | own | setting).get(metric))]
        if not metric.startswith(("rows.", "blocks.")):
            found += [(own, row) for row in rows[:1]]
        else:
            found += [(own | {key: row[key] for key in ROW_KEYS if key in row}, row) for row in rows]
    differing = {key for labels, _ in found for key in labels if labels[key] != found[0][0].get(key)}
    differing |= {
        key for labels, _ in found[:1] for key in labels if any(key not in other for other, _ in found)
    }
    return [({key: value for key, value in labels.items() if key in differing}, row) for labels, row in found]


@dataclass
class Mean:
    """Of the seeds of one point. It is saturated if any of them is."""

    value: float
    half_width: float
    seeds: int
    saturated: bool

    @classmethod
    def of(cls, rows: list[Json], metric: str) -> "Mean":
        saturated = any(row.get("throughput.saturated") for row in rows)
        return cls(*interval([row[metric] for row in rows]), len(rows), saturated)

    def text(self) -> str:
        spread = f" ± {number_text(float(f'{self.half_width:.2g}'))}" if self.half_width else ""
        return number_text(self.value) + spread

    def marked_text(self) -> str:
        return self.text() + (", saturated" if self.saturated else "")

    def columns(self, metric: str) -> Json:
        return {
            title_of_key(metric): self.value,
            "Half-width of the 95% interval": self.half_width if self.seeds > 1 else None,
            "Seeds": self.seeds,
            "Saturated": self.saturated,
        }


def error_bars(means: Collection[Mean]) -> dict[str, Any]:
    return dict(array=[mean.half_width for mean in means], visible=any(mean.half_width for mean in means))


def bars(means: dict[str, Mean], metric: str, title: str) -> Chart:
    errors = error_bars(means.values())
    figure = bar_figure(title, title_of_key(metric), list(means)).add_bar(
        y=list(map(plain, means)),
        x=[mean.value for mean in means.values()],
        orientation="h",
        error_x=errors,
        marker_color=["#f2b5b0" if mean.saturated else "#9ecae1" for mean in means.values()],
        text=[mean.marked_text() for mean in means.values()],
        textposition="auto",
        insidetextanchor="start",
        textangle=0,
        cliponaxis=False,
        hovertemplate="%{y}: %{text}<extra></extra>",
    )
    return Chart(figure, [{"Run": name} | mean.columns(metric) for name, mean in means.items()])


def place_ticks(figure: go.Figure, key: str, places: list[float]) -> None:
    spread = spans_decades(place for place in places if place != 0)
    ticks = places[:: len(places) // 12 + 1]
    if spread and 0 in places:  # which a logarithmic axis has no place for
        figure.update_xaxes(type="category", categoryarray=places)
    elif spread or (is_size(key) and places[0] > 0):
        figure.update_xaxes(type="log")
    elif not is_size(key):
        figure.update_xaxes(exponentformat="e" if places[-1] < 1e-3 else "none")  # as for an error ratio
        return
    figure.update_xaxes(tickvals=ticks, ticktext=[value_text(key, tick) for tick in ticks])


def lines(series: dict[str, dict[Any, Mean]], metric: str, x_key: str, title: str) -> Chart:
    x_title = title_of_key(x_key)
    figure = new_figure(title, without_unit(x_title) if is_size(x_key) else x_title, title_of_key(metric))
    for name, means in series.items():
        figure.add_scatter(
            name=plain(name),
            showlegend=bool(name),
            x=list(means),
            y=[mean.value for mean in means.values()],
            mode="lines+markers",
            error_y=error_bars(means.values()),
            hovertext=[f"{value_text(x_key, x)}: {mean.marked_text()}" for x, mean in means.items()],
            hoverinfo="text+name" if name else "text",
        )
    points = [(name, x, mean) for name, means in series.items() for x, mean in means.items()]
    if saturated := [(x, mean.value) for _, x, mean in points if mean.saturated]:
        xs, ys = zip(*saturated)
        figure.add_scatter(
            name="saturated", x=xs, y=ys, mode="markers", marker=SATURATED, showlegend=True, hoverinfo="skip"
        )
    place_ticks(figure, x_key, sorted({x for _, x, _ in points}))
    values = [mean.value for _, _, mean in points]
    is_time = title_of_key(metric).endswith(("(ns)", "(us)"))
    figure.update_yaxes(log_axis(values) if is_time and spans_decades(values) else dict(rangemode="tozero"))
    rows = [{"Series": name, x_title: x} | mean.columns(metric) for name, x, mean in points]
    return Chart(with_legend(figure), rows)


def grouped(found: list[tuple[Json, Json]], metric: str, x_key: str) -> dict[str, dict[Any, Mean]]:
    """By series, then by x."""
    seeds: dict[str, dict[Any, list[Json]]] = defaultdict(lambda: defaultdict(list))
    for labels, row in found:
        # A label that is the option behind the field is on the axis too.
        rest = {
            key: value for key, value in labels.items() if not (x_key == key or x_key.endswith(f"_{key}"))
        }
        seeds[name_of(rest)][row.get(x_key)].append(row)
    return {name: {x: Mean.of(its[x], metric) for x in sorted(its)} for name, its in seeds.items()}


def curve(runs: list[Run], metric: str, title: str = "", against: str = "") -> Chart | None:
    """Against `against`, or else the numeric label with the most values; bars if it gives no line."""
    found = samples(runs, metric)
    if not found:
        return None
    numeric = [key for key in found[0][0] if all(is_number(labels.get(key)) for labels, _ in found)]
    x_key = against or max(
        reversed(numeric), key=lambda key: len({each[key] for each, _ in found}), default=""
    )
    series, words = grouped(found, metric, x_key), without_unit(title_of_key(metric))
    if against or any(len(its) > 1 for its in series.values()):
        title = title or f"{words} against {in_sentence(without_unit(title_of_key(x_key)))}"
        return lines(series, metric, x_key, title)
    means = {name or runs[0].title: its[None] for name, its in grouped(found, metric, "").items()}
    return bars(means, metric, title or words)
