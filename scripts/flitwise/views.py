"""Figures of what happened inside runs. Each function gives None if no run has its data."""

import math
from collections import Counter

import plotly.graph_objects as go

from .drawing import bar_figure, colour, first_seeds, new_figure, plain, title_of, with_menu
from .runs import Json, Run

MARKED = {"p95": 0.05, "p99": 0.01, "p999": 0.001}
FIXED_STAGES = ("serdes", "propagation", "medium")  # of a cable, and the same both ways
PLACE_COLOURS = {"src": colour(0), "dst": colour(0), "cab": colour(1), "hop": colour(2)}


def waterfall(runs: list[Run]) -> go.Figure | None:
    runs = first_seeds(run for run in runs if run.result.get("path"))
    if not runs:
        return None
    figure = bar_figure("Latency, stage by stage", "Mean time since issue (ns)", 0)
    for run in runs:
        path = run.result["path"]
        times = [row["ns"] for row in path]
        figure.add_bar(
            y=[plain(f"{row['leg']} {row['place']}: {row['stage']}") for row in path],
            x=times,
            base=[sum(times[:place]) for place in range(len(times))],
            orientation="h",
            marker_color=[PLACE_COLOURS.get(row["place"][:3], colour(7)) for row in path],
            text=[f"{time:.1f}" for time in times],
            textposition="outside",
            cliponaxis=False,
            hovertemplate="%{y}: %{text} ns<extra></extra>",
            showlegend=False,
        )
    height = 170 + 17 * max(len(run.result["path"]) for run in runs)
    return with_menu(figure.update_layout(height=max(320, height), barmode="overlay", margin_r=50), runs)


def stacked(runs: list[Run], shares: list[Counter[str]], title: str, x_title: str) -> go.Figure:
    figure = bar_figure(title, x_title, len(runs))
    for part in dict.fromkeys(part for each in shares for part in each):
        figure.add_bar(
            name=plain(part),
            y=[title_of(run) for run in runs],
            x=[each[part] for each in shares],
            orientation="h",
            showlegend=True,
        )
    return figure.update_layout(height=max(figure.layout.height, 170 + 20 * len(figure.data)))


def response_places(path: list[Json]) -> dict[str, str]:
    """The request's name for each place of the response, which counts from its own start.

    There is none if the response does not retrace the request, as in a mean over routes of several lengths.
    """
    cables = max((int(row["place"][5:]) for row in path if row["place"].startswith("cable")), default=0)
    mirrored = {f"cable{n}": f"cable{cables + 1 - n}" for n in range(1, cables + 1)}
    mirrored |= {f"hop{n}": f"hop{cables - n}" for n in range(1, cables)}
    delays = {(row["leg"], row["place"], row["stage"]): row["ns"] for row in path}
    retraces = all(
        math.isclose(delays.get(("response", own, stage), 0), delays.get(("request", other, stage), 0))
        for own, other in mirrored.items()
        for stage in FIXED_STAGES
    )
    return mirrored if retraces else {}


def hops(runs: list[Run]) -> go.Figure | None:
    runs = first_seeds(run for run in runs if run.result.get("path"))
    if len(runs) < 2:
        return None
    shares = []
    for run in runs:
        shares.append(Counter({"GPUs": 0, "memory": 0}))
        on_the_way_back = response_places(run.result["path"])
        for row in run.result["path"]:
            place = row["place"]
            if place in ("src", "dst"):
                place = "memory" if row["stage"].startswith("memory") else "GPUs"
            elif row["leg"] == "response":
                place = on_the_way_back.get(place, f"response {place}")
            shares[-1][place] += row["ns"]
    return stacked(runs, shares, "Latency by hop, both ways summed", "Mean time (ns)")


def stalls(runs: list[Run]) -> go.Figure | None:
    runs = first_seeds(run for run in runs if run.result.get("bottleneck", {}).get("waits"))
    shares = [Counter({row["cause"]: row["ns"] for row in run.result["bottleneck"]["waits"]}) for run in runs]
    return stacked(runs, shares, "What operations waited for", "Mean wait (ns)") if runs else None


def distribution(runs: list[Run]) -> go.Figure | None:
    runs = first_seeds(run for run in runs if len(run.result.get("latency_quantiles", [])) > 2)
    if not runs:
        return None
    figure = new_figure("Latency distribution", "Latency (ns)", "Share of operations that are slower")
    for index, run in enumerate(runs):
        rows = [row for row in run.result["latency_quantiles"] if row["share"] < 1]
        common = dict(name=title_of(run), legendgroup=str(index), marker_color=colour(index))
        figure.add_scatter(
            x=[row["ns"] for row in rows],
            y=[1 - row["share"] for row in rows],
            mode="lines",
            line_color=colour(index),
            **common,
        )
        figure.add_scatter(
            x=[run.result["latency_ns"][key] for key in MARKED],
            y=list(MARKED.values()),
            mode="markers",
            showlegend=False,
            **common,
        )
    return figure.update_yaxes(
        type="log",
        tickvals=[1, 0.5, *MARKED.values(), 1e-4],
        ticktext=["all", "P50: 50%", "P95: 5%", "P99: 1%", "P99.9: 0.1%", "0.01%"],
    )


def link_use(runs: list[Run]) -> go.Figure | None:
    runs = first_seeds(run for run in runs if run.result.get("link_use"))
    if not runs:
        return None
    figure = new_figure("Use of each outgoing link", "Chip", "Port", 520)
    for run in runs:
        chips = run.result["link_use"]
        ports = range(max(len(chip["utilisation"]) for chip in chips))
        busy = [
            [100 * chip["utilisation"][port] if port < len(chip["utilisation"]) else None for chip in chips]
            for port in ports
        ]
        figure.add_heatmap(
            x=[plain(chip["chip"]) for chip in chips],
            z=busy,
            zmin=0,
            zmax=100,
            colorscale="Viridis",
            colorbar_title="Busy (%)",
            hoverongaps=False,
            hovertemplate="%{x}.%{y}: %{z:.1f}%<extra></extra>",
        )
    radix = max(len(trace.z) for trace in figure.data)
    figure.update_yaxes(showgrid=False, zeroline=False, dtick=radix // 10 + 1).update_xaxes(showgrid=False)
    return with_menu(figure, runs)


def goodput(runs: list[Run]) -> go.Figure | None:
    runs = first_seeds(run for run in runs if len(run.result.get("goodput", [])) > 2)
    if not runs:
        return None
    figure = new_figure("Goodput", "Time (us)", "Payload of all GPUs (GB/s)")
    for index, run in enumerate(runs):
        rows = run.result["goodput"]
        figure.add_scatter(
            name=title_of(run),
            x=[row["time_ns"] / 1000 for row in rows],
            line_color=colour(index),
            y=[row["gbyte_per_s"] for row in rows],
            mode="lines",
        )
    changes = {
        (row["time_ns"] / 1000, row["state"]) for run in runs for row in run.result.get("link_changes", [])
    }
    for time, state in sorted(changes)[:6]:
        figure.add_vline(
            time,
            line_dash="dot",
            line_color="grey",
            annotation_text=plain(f"link {state}"),
            annotation_textangle=-90,
            annotation_position="bottom left",
        )
    return figure.update_yaxes(rangemode="tozero")


def ranks(runs: list[Run]) -> go.Figure | None:
    """Without the runs whose exposed communication is unknown, of which a note tells."""
    runs = first_seeds(
        run
        for run in runs
        if all(row.get("exposed_communication_ns") is not None for row in run.result.get("ranks") or [{}])
    )
    slowest = [max(run.result["ranks"], key=lambda row: row["time_ns"] or 0) for run in runs]
    shares = [
        Counter(
            {
                "compute": row["compute_ns"] / 1000,
                "communication not hidden": row["exposed_communication_ns"] / 1000,
            }
        )
        for row in slowest
    ]
    return stacked(runs, shares, "The rank that ends last", "Time (us)") if runs else None
