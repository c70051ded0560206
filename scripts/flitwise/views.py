"""Figures of what happened inside runs. Each function gives None if no run has its data."""

import math
import re
from collections import Counter

from .drawing import BAR_LABELS, PLOT_WIDTH, Chart, bar_figure, colour, first_seeds, marked_title, new_figure
from .drawing import log_axis, plain, spans_decades, with_legend, with_menu
from .runs import Json, Run
from .words import number_text

MARKED = {"p95": 0.05, "p99": 0.01, "p999": 0.001}
FIXED_STAGES = ("serdes", "propagation", "medium")  # of a cable, and the same both ways
PLACE_COLOURS = {"src": colour(0), "dst": colour(0), "cab": colour(1), "hop": colour(2), "nic": colour(3),
                 "io_": colour(4)}
USES = ("payload", "headers", "padding", "controls", "replays")
MOST_LINKS = 12
PLACES = {"src": "source", "dst": "target"}


def stage_name(row: Json) -> str:
    place = PLACES.get(row["place"]) or re.sub(r"(\d+)$", r" \1", row["place"]).replace("io_die", "I/O die")
    return f"{row['leg']}, {place}: {row['stage'].replace('_', ' ')}"


def waterfall(runs: list[Run]) -> Chart | None:
    runs = first_seeds(run for run in runs if run.result.get("path"))
    if not runs:
        return None
    figure = bar_figure("Latency, stage by stage", "Mean time since issue (ns)", [])
    for run in runs:
        path = run.result["path"]
        times = [row["ns"] for row in path]
        figure.add_bar(
            y=[plain(stage_name(row)) for row in path],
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
    figure.update_layout(height=max(320, height), barmode="overlay", margin_r=50, yaxis_dtick=1)
    numbers = [
        {"Run": run.title, "Leg": row["leg"], "Place": row["place"], "Stage": row["stage"]}
        | {"Mean time (ns)": row["ns"]}
        for run in runs
        for row in run.result["path"]
    ]
    return Chart(with_menu(figure, runs), numbers)


def stacked(names: list[str], shares: list[Counter[str]], title: str, quantity: str, unit: str) -> Chart:
    """Each part carries its value if that fits in it, and each bar its sum."""
    figure = bar_figure(title, f"{quantity} ({unit})", names)
    parts = list(dict.fromkeys(part for each in shares for part in each))
    sums = [sum(each.values()) for each in shares]
    for part in parts:
        figure.add_bar(
            name=plain(part),
            y=list(map(plain, names)),
            x=[each[part] for each in shares],
            orientation="h",
            showlegend=True,
            text=[number_text(float(f"{each[part]:.3g}")) if each[part] else "" for each in shares],
            textposition="inside",
            insidetextanchor="middle",
            textangle=0,
            hovertemplate=f"%{{x:,.4~r}} {unit}",
        )
    figure.update_layout(
        uniformtext=dict(minsize=10, mode="hide"),
        xaxis_range=[0, 1.1 * max(sums) or 1],
        annotations=[
            dict(x=total, y=plain(name), text=number_text(total), xanchor="left", showarrow=False)
            for name, total in zip(names, sums)
        ],
    )
    numbers = [
        {"Run": name} | {f"{part} ({unit})": each[part] for part in parts} | {f"Sum ({unit})": total}
        for name, each, total in zip(names, shares, sums)
    ]
    return Chart(with_legend(figure, PLOT_WIDTH - BAR_LABELS // 2), numbers)


def stacked_runs(runs: list[Run], shares: list[Counter[str]], title: str, quantity: str, unit: str) -> Chart:
    chart = stacked(list(map(marked_title, runs)), shares, title, quantity, unit)
    for run, row in zip(runs, chart.numbers):
        row["Run"] = run.title
    return chart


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


def hops(runs: list[Run]) -> Chart | None:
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
            elif place.startswith(("nic", "io_die")):
                place = "NICs" if place.startswith("nic") else "I/O dies"
            elif row["leg"] == "response":
                place = on_the_way_back.get(place, f"response {place}")
            shares[-1][place] += row["ns"]
    return stacked_runs(runs, shares, "Latency by hop, both ways summed", "Mean time", "ns")


def stalls(runs: list[Run]) -> Chart | None:
    runs = first_seeds(run for run in runs if run.result.get("bottleneck", {}).get("waits"))
    shares = [Counter({row["cause"]: row["ns"] for row in run.result["bottleneck"]["waits"]}) for run in runs]
    return stacked_runs(runs, shares, "What operations waited for", "Mean wait", "ns") if runs else None


def distribution(runs: list[Run]) -> Chart | None:
    runs = first_seeds(run for run in runs if len(run.result.get("latency_quantiles", [])) > 2)
    if not runs:
        return None
    figure = new_figure("Latency distribution", "Latency (ns)", "Share of operations that are slower")
    for index, run in enumerate(runs):
        rows = [row for row in run.result["latency_quantiles"] if row["share"] < 1]
        common = dict(name=plain(marked_title(run)), legendgroup=str(index), marker_color=colour(index))
        figure.add_scatter(
            x=[row["ns"] for row in rows],
            y=[1 - row["share"] for row in rows],
            mode="lines",
            line_color=colour(index),
            showlegend=True,
            **common,
        )
        resolved = [key for key, share in MARKED.items() if share * run.result["ops"]["completed"] >= 1]
        figure.add_scatter(
            x=[run.result["latency_ns"][key] for key in resolved],
            y=[MARKED[key] for key in resolved],
            mode="markers",
            showlegend=False,
            **common,
        )
    figure.update_yaxes(
        type="log",
        tickvals=[1, 0.5, *MARKED.values(), 1e-4],
        ticktext=["all", "P50: 50%", "P95: 5%", "P99: 1%", "P99.9: 0.1%", "0.01%"],
    )
    numbers = [
        {"Run": run.title, "Latency (ns)": row["ns"], "Share that is slower": round(1 - row["share"], 12)}
        for run in runs
        for row in run.result["latency_quantiles"]
    ]
    if spans_decades(latencies := [row["Latency (ns)"] for row in numbers]):
        figure.update_xaxes(log_axis(latencies))
    return Chart(with_legend(figure), numbers)


def busiest_links(runs: list[Run]) -> Chart | None:
    """The more runs there are, the fewer links of each. A result without the split has one part."""
    runs = first_seeds(run for run in runs if run.result.get("bottleneck", {}).get("busiest_links"))
    links = [
        (run, f"{link['from']} to {link['to']}", link)
        for run in runs
        for link in run.result["bottleneck"]["busiest_links"][: max(1, MOST_LINKS // len(runs))]
    ]
    if not links:
        return None
    names = [f"{marked_title(run)}: {name}" if runs[1:] else name for run, name, _ in links]
    shares = [
        Counter(
            {use: 100 * link["use"][use] for use in USES}
            if "use" in link
            else {"busy": 100 * link["utilisation"]}
        )
        for _, _, link in links
    ]
    chart = stacked(names, shares, "What the busiest links carried", "Share of the time", "%")
    for place, (run, name, _) in enumerate(links):
        chart.numbers[place] = {"Run": "", "Link": name} | chart.numbers[place] | {"Run": run.title}
    return chart


def link_use(runs: list[Run]) -> Chart | None:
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
    numbers = [
        {"Run": run.title, "Chip": chip["chip"]}
        | {f"Port {port} busy (%)": round(100 * busy, 9) for port, busy in enumerate(chip["utilisation"])}
        for run in runs
        for chip in run.result["link_use"]
    ]
    return Chart(with_menu(figure, runs), numbers)


def ranks(runs: list[Run]) -> Chart | None:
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
    return stacked_runs(runs, shares, "The rank that ends last", "Time", "us") if runs else None
