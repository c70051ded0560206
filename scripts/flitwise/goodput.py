"""The figure of payload over time. Each run's events are marked on its curve, and named in a strip below."""

from bisect import bisect_left
from operator import itemgetter

import plotly.graph_objects as go

from .drawing import BOTTOM, LETTER, PLOT_WIDTH, TOP, Chart, colour, first_seeds, marked_title, new_figure
from .drawing import plain, with_legend, wrapped
from .events import Event, events_of
from .runs import Json, Run
from .words import listed, number_text

TIME, RATE = "Time (us)", "Payload of all GPUs (GB/s)"
SYMBOLS = {"fault": "x", "detection": "triangle-down", "repair": "diamond-open", "recovery": "circle"}
CURVES, ROW = 330, 19  # heights in pixels
MOST_ROWS = 12  # of one run


def rate_at(rows: list[Json], time_ns: float) -> float:
    """On the line that is drawn."""
    place = bisect_left([row["time_ns"] for row in rows], time_ns)
    before, after = rows[max(place - 1, 0)], rows[min(place, len(rows) - 1)]
    span = after["time_ns"] - before["time_ns"]
    share = (time_ns - before["time_ns"]) / span if span else 0
    return float(before["gbyte_per_s"] + share * (after["gbyte_per_s"] - before["gbyte_per_s"]))


def caption(event: Event, most_places: int = 3) -> str:
    places = f": {listed(event.places, most_places)}" if event.places else ""
    return f"{number_text(event.time_ns / 1000)} us, {event.what}{places}"


def arranged(events: list[Event], end_ns: float) -> list[tuple[int, str, str]]:
    """The row, the caption and its side for each event, so that no two captions overlap.

    Faults have the first choice. What finds no room goes to a last row, named only under the pointer.
    """
    taken: list[list[tuple[float, float]]] = [[] for _ in range(MOST_ROWS)]
    placed = [(MOST_ROWS, "", "middle right")] * len(events)
    for place, event in sorted(enumerate(events), key=lambda each: each[1].phase != "fault"):
        text = caption(event)
        x, width = PLOT_WIDTH * event.time_ns / end_ns, LETTER * len(text) + 15
        side = "right" if x + width < PLOT_WIDTH else "left"
        left, right = (x - 10, x + width) if side == "right" else (x - width, x + 10)
        for row, spans in enumerate(taken):
            if all(right < start or stop < left for start, stop in spans):
                spans.append((left, right))
                placed[place] = (row, plain(text), f"middle {side}")
                break
    return placed


def mark_events(figure: go.Figure, run: Run, index: int, events: list[Event], top: int, end_ns: float) -> int:
    """Takes the strip's rows from `top` on, and returns the first that it leaves."""
    group = dict(legendgroup=str(index), showlegend=False)
    marks = dict(
        x=[event.time_ns / 1000 for event in events],
        marker=dict(symbol=[SYMBOLS[event.phase] for event in events], size=10, color=colour(index)),
        hovertext=[wrapped(caption(event, 40), 80, 8) for event in events],
        hoverinfo="text",
        cliponaxis=False,
        **group,
    )
    rates = [rate_at(run.result["goodput"], event.time_ns) for event in events]
    figure.add_scatter(y=rates, mode="markers", **marks)
    figure.add_scatter(
        x=[0],
        y=[top],
        yaxis="y2",
        mode="text",
        text=[f"<b>{wrapped(run.title, 110, 1)}</b>"],
        textposition="middle right",
        textfont_color=colour(index),
        hoverinfo="skip",
        **group,
    )
    rows, texts, sides = zip(*arranged(events, end_ns))
    ys = [top + 1 + row for row in rows]
    figure.add_scatter(y=ys, yaxis="y2", mode="markers+text", text=texts, textposition=sides, **marks)
    return int(max(ys)) + 1


def numbers_of(run: Run, events: list[Event]) -> list[Json]:
    rates = [{TIME: row["time_ns"] / 1000, RATE: row["gbyte_per_s"]} for row in run.result["goodput"]]
    happenings = [
        {TIME: event.time_ns / 1000, RATE: None, "Event": event.what, "Link or chip": place}
        for event in events
        for place in event.places or [""]
    ]
    return [{"Run": run.title} | row for row in sorted(rates + happenings, key=itemgetter(TIME))]


def goodput(runs: list[Run]) -> Chart | None:
    runs = first_seeds(
        run for run in runs if len(run.result.get("goodput", [])) > (0 if events_of(run.result) else 2)
    )
    if not runs:
        return None
    figure = new_figure("Goodput", TIME, RATE, TOP + CURVES + BOTTOM).update_yaxes(rangemode="tozero")
    for index, run in enumerate(runs):
        figure.add_scatter(
            name=plain(marked_title(run)),
            legendgroup=str(index),
            showlegend=True,
            x=[row["time_ns"] / 1000 for row in run.result["goodput"]],
            y=[row["gbyte_per_s"] for row in run.result["goodput"]],
            line_color=colour(index),
            mode="lines",
        )
    events = [events_of(run.result) for run in runs]
    last = [run.result["goodput"][-1]["time_ns"] for run in runs] + [its[-1].time_ns for its in events if its]
    end_ns, rows = max(last) or 1, 0
    for index, run in enumerate(runs):
        if events[index]:
            rows = mark_events(figure, run, index, events[index], rows, end_ns)
    if rows:
        strip = ROW * (rows + 1)
        border = strip / (strip + CURVES)
        struck = sorted({event.time_ns / 1000 for its in events for event in its if event.phase == "fault"})
        line = dict(type="line", yref="y domain", y0=0, y1=1, line=dict(dash="dot", color="grey", width=1))
        figure.update_layout(
            title_text="Goodput, with faults, their detection and recovery",
            height=figure.layout.height + strip,
            xaxis=dict(anchor="y2", range=[0, end_ns / 1000]),
            yaxis_domain=[border, 1],
            yaxis2=dict(domain=[0, border], range=[rows, -1], visible=False, fixedrange=True),
            shapes=[line | dict(x0=time, x1=time) for time in struck],
        )
    return Chart(with_legend(figure), [row for each in zip(runs, events) for row in numbers_of(*each)])
