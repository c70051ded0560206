"""What all figures share. A label wraps and makes its figure taller, so that the plot keeps its size."""

import html
import math
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import plotly.graph_objects as go
from plotly.colors import qualitative

from .runs import Json, Run

COLOURS = qualitative.D3 + qualitative.Set2 + qualitative.Dark2
MOST_SERIES = 24
# In pixels. The widths are estimates, since only the browser knows its font.
TOP, BOTTOM, BAR_LABELS, PLOT_WIDTH, LINE, LETTER = 70, 60, 270, 880, 16, 7


@dataclass
class Chart:
    figure: go.Figure
    numbers: list[Json]  # the rows of its CSV file


def plain(text: object) -> str:
    """Plotly reads tags in any label."""
    return html.escape(str(text), quote=False)


def wrapped(text: str, letters: int, most_lines: int) -> str:
    """As plain text. What is too long even so loses its middle."""
    lines = textwrap.wrap(text, letters, break_on_hyphens=False, drop_whitespace=False)
    if len(lines) > most_lines:
        lines[most_lines - 1:] = [f"{lines[most_lines - 1][: letters // 3]}…{text[-2 * letters // 3 + 2:]}"]
    return "<br>".join(map(plain, lines))


def colour(index: int) -> str:
    return str(COLOURS[index % len(COLOURS)])


def new_figure(title: str, x_title: str, y_title: str, height: int = 460) -> go.Figure:
    axis = dict(automargin=True, exponentformat="none", separatethousands=True)
    return go.Figure(
        layout=dict(
            template="plotly_white",
            colorway=COLOURS,
            height=height,
            title=dict(text=plain(title), x=0.01),
            margin=dict(t=TOP, r=30, b=BOTTOM),
            xaxis=dict(title=plain(x_title), **axis),
            yaxis=dict(title=plain(y_title), **axis),
            hoverlabel=dict(namelength=-1),
            legend=dict(traceorder="normal"),
        )
    )


def bar_figure(title: str, x_title: str, names: Sequence[str]) -> go.Figure:
    """For horizontal bars, the first at the top. The y of each is its name as plain text."""
    ticks = [wrapped(name, BAR_LABELS // LETTER - 2, 6) for name in names]
    pitch = 14 + LINE * max((tick.count("<br>") + 1 for tick in ticks), default=1)
    figure = new_figure(title, x_title, "", TOP + BOTTOM + max(60, pitch * len(names)))
    figure.update_yaxes(autorange="reversed", type="category", ticks="outside", tickcolor="white")
    if names:
        figure.update_yaxes(tickvals=list(map(plain, names)), ticktext=ticks)
    return figure.update_layout(barmode="stack", margin_l=BAR_LABELS)


def with_legend(figure: go.Figure, width: int = PLOT_WIDTH) -> go.Figure:
    """Adds room under the plot, and puts the legend there."""
    traces = [trace for trace in figure.data if trace.showlegend]
    if not traces:
        return figure
    for trace in traces:
        trace.name = wrapped(html.unescape(trace.name), width // LETTER - 8, 3)
    entries = [trace.name.split("<br>") for trace in traces]
    columns = max(1, width // (45 + LETTER * max(len(line) for entry in entries for line in entry)))
    plot = figure.layout.height - TOP - BOTTOM
    # Plotly scrolls a legend that is taller than half of the figure.
    room = 15 + math.ceil(len(entries) / columns) * (3 + LINE * max(map(len, entries)))
    room = min(room, figure.layout.height)
    return figure.update_layout(
        height=figure.layout.height + room,
        margin_b=BOTTOM + room,
        legend=dict(orientation="h", x=0, y=-BOTTOM / plot, yanchor="top", tracegroupgap=0),
    )


def log_axis(values: Sequence[float]) -> Json:
    powers = range(math.floor(math.log10(min(values))), math.ceil(math.log10(max(values))) + 1)
    ticks = [digit * 10.0**power for power in powers for digit in ((1, 2, 5) if len(powers) < 6 else (1,))]
    return dict(type="log", tickvals=ticks, ticktext=[f"{tick:,.12g}" for tick in ticks])


def spans_decades(values: Iterable[float]) -> bool:
    ordered = sorted(values)
    return len(ordered) > 2 and 0 < 20 * ordered[0] <= ordered[-1]


def first_seeds(runs: Iterable[Run]) -> list[Run]:
    """One run of each point. If there are too many to draw, each label's values are shown about equally."""
    points: dict[str, Run] = {}
    for run in runs:
        points.setdefault(run.name, run)
    shown: Counter[tuple[str, object]] = Counter()
    left = dict(points)
    for _ in range(min(MOST_SERIES, len(points))):
        name = min(left, key=lambda name: sum(shown[label] for label in left[name].labels.items()))
        shown.update(left.pop(name).labels.items())
    return [run for name, run in points.items() if name not in left]


def marked_title(run: Run) -> str:
    return run.title + (" (saturated)" if run.saturated else "")


def with_menu(figure: go.Figure, runs: Sequence[Run]) -> go.Figure:
    """For a figure with a trace for each run: shows one at a time, and names it under the title."""
    common = figure.layout.title.text
    titles = [f"{common}<br><sub>{wrapped(marked_title(run), 130, 1)}</sub>" for run in runs]
    for trace in figure.data[1:]:
        trace.visible = False
    buttons = [
        dict(
            label=plain(marked_title(run)),
            method="update",
            args=[{"visible": [run is other for other in runs]}, {"title.text": title}],
        )
        for run, title in zip(runs, titles)
    ]
    menus = [dict(buttons=buttons, x=1, y=1.02, xanchor="right", yanchor="bottom")] if runs[1:] else []
    return figure.update_layout(title_text=titles[0], margin_t=TOP + 20, updatemenus=menus)
