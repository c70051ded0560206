"""Fits the settings of [collective] to measured rows, with NLopt.

A launch adds to a row's time. How the rest of the time depends on a cost is taken from a run with that cost
nudged: it is close to linear in a delay, and in the inverse of a rate.
"""

import math
from collections.abc import Sequence

import nlopt

from .runs import Json

Costs = dict[str, float]  # by their keys, without "collective."


HOSTLESS: Costs = {"host_ns": 0, "host_channel_ns": 0}
MOST_TRIES = 20_000
EXCHANGES = ("alltoall", "sendrecv", "gather", "scatter")
OWN_LAUNCHES = [f"{name}_launch_ns" for name in ("ll", "ll128", "simple", "in_switch", "p2p")]
DELAYS = {"poll_ns": 200, "fence_ns": 1000}  # and their nudges
MOST_DELAY_NS = {"poll_ns": 2000, "fence_ns": 10_000}
MOST_LAUNCH_NS = 1e6
RATE_NUDGE = 0.8
RATE_RANGE = (0.6, 1.6)  # times what the system has
NOISE = 0.04  # of a measured time; rows that are further off weigh less
RATE_SPREAD = 0.1  # between machines with one GPU


def launch_key(row: Json, settings: Json) -> str:
    if row["collective"] in EXCHANGES:
        return "p2p_launch_ns"
    is_symmetric = row["algorithm"] == "direct" or (row["algorithm"] == "in_switch" and settings["symmetric"])
    if row["protocol"] == "ll":
        return "launch_ns" if settings["ll_launch_ns"] == "auto" else "ll_launch_ns"
    if row["protocol"] == "simple" and is_symmetric:
        return "launch_ns"
    return "in_switch_launch_ns" if row["algorithm"] == "in_switch" else f"{row['protocol']}_launch_ns"


def nudged(key: str, value: float) -> float:
    return value + DELAYS[key] if key in DELAYS else value * RATE_NUDGE


def nudges(settings: Json, rows: list[Json]) -> Costs:
    """The costs that these rows depend on beyond their launch, each with another value to try."""
    protocols = {row["protocol"] for row in rows}
    has_messages = any(row["collective"] in EXCHANGES for row in rows)
    matters = {
        "channel_gbyte_per_s": True,
        "p2p_gbyte_per_s": has_messages and settings["p2p_gbyte_per_s"] != "auto",
        "ll_share": "ll" in protocols,
        "poll_ns": "ll" in protocols,
        "fence_ns": "simple" in protocols,
    }
    return {key: nudged(key, settings[key]) for key in matters if matters[key]}


def peers_ns(row: Json, settings: Json) -> float:
    has_many_peers = row["collective"] in EXCHANGES and row["collective"] != "sendrecv"
    return float((row["ranks"] - 2) * settings["peer_ns"]) if has_many_peers else 0


def stream_launches(settings: Json, rows: list[Json]) -> Costs:
    """What the settings come to, `auto` included."""
    saved = settings["launch_ns"] - settings["graph_launch_ns"]
    launches = {}
    for row in rows:
        ns = 1000 * row["launch_us"] + (saved if row["launch"] == "graph" else 0)
        launches[launch_key(row, settings)] = max(0, ns - peers_ns(row, settings))
    if any(row["launch"] == "graph" for row in rows):
        launches["graph_launch_ns"] = settings["graph_launch_ns"]
    return launches | {"launch_ns": settings["launch_ns"]}


def bounds_of(key: str, start: float) -> tuple[float, float]:
    if key.endswith("_ns"):
        return 0, max(start, MOST_DELAY_NS.get(key, MOST_LAUNCH_NS))
    most = start * RATE_RANGE[1]
    return start * RATE_RANGE[0], min(1, most) if key == "ll_share" else most


def host_us(row: Json, costs: Costs) -> float:
    ns: float = costs["host_ns"] + row["channels"] * costs["host_channel_ns"]
    return ns / 1000 if row["launch"] == "stream" else 0


class Fit:
    """`rows` were run with `settings` and no time for the host, and `nudged_rows` with one nudge each."""

    def __init__(
        self, settings: Json, rows: list[Json], nudged_rows: dict[str, list[Json]], pinned: set[str]
    ) -> None:
        self.settings, self.rows, self.nudged_rows = settings, rows, nudged_rows
        self.start: Costs = stream_launches(settings, rows) | {key: settings[key] for key in nudged_rows}
        self.start |= {key: settings[key] if key in pinned else 0 for key in HOSTLESS}
        self.pinned = pinned
        self.free = [key for key in self.start if key not in pinned]
        self.shortest_ns: float = min(MOST_LAUNCH_NS, 1000 * min(row["measured_us"] for row in rows))
        self.scales = {key: self.spread(key) for key in self.start}

    def spread(self, key: str) -> float:
        """How far a cost may plausibly be from the system's. What the rows say little of stays put."""
        if key in ("launch_ns", "graph_launch_ns", "host_ns"):
            return self.shortest_ns
        if key.endswith("_ns"):
            return DELAYS.get(key, 1000 + self.start[key] / 2)
        return RATE_SPREAD * self.start[key]

    def gpu_us(self, place: int, costs: Costs) -> float:
        row = self.rows[place]
        launch_ns = costs[launch_key(row, self.settings)] + peers_ns(row, self.settings)
        if row["launch"] == "graph":
            launch_ns = costs["graph_launch_ns"] + max(0, launch_ns - costs["launch_ns"])
        us: float = row["fabric_us"] + launch_ns / 1000
        for key, others in self.nudged_rows.items():
            if key in DELAYS:
                nudges_made = (costs[key] - self.start[key]) / DELAYS[key]
            else:
                nudges_made = (self.start[key] / costs[key] - 1) / (1 / RATE_NUDGE - 1)
            us += nudges_made * (others[place]["time_us"] - row["time_us"])
        return max(us, 0.001)

    def loss(self, costs: Costs) -> float:
        errors = [
            math.log(max(self.gpu_us(place, costs), host_us(row, costs)) / row["measured_us"])
            for place, row in enumerate(self.rows)
        ]
        # What delays one launch is likely to delay all.
        moved = {key: costs[key] - value for key, value in self.start.items()}
        shift = moved["launch_ns"]
        moved |= {key: value - shift for key, value in moved.items() if key in OWN_LAUNCHES}
        unlikeliness = sum((moved[key] / scale) ** 2 for key, scale in self.scales.items()) / 2
        return unlikeliness + sum(math.hypot(1, error / NOISE) - 1 for error in errors)

    def search(self, first: Costs) -> Costs:
        def costs_at(point: Sequence[float]) -> Costs:
            return self.start | dict(zip(self.free, map(float, point)))

        lower, upper = zip(*(bounds_of(key, self.start[key]) for key in self.free))
        steps = [self.scales[key] / 4 for key in self.free]
        optimiser = nlopt.opt(nlopt.LN_SBPLX, len(steps))
        optimiser.set_min_objective(lambda point, _: self.loss(costs_at(point)))
        optimiser.set_lower_bounds(list(lower))
        optimiser.set_upper_bounds(list(upper))
        optimiser.set_initial_step(steps)
        optimiser.set_xtol_abs([step / 1000 for step in steps])
        optimiser.set_maxeval(MOST_TRIES)
        return costs_at(optimiser.optimize([first[key] for key in self.free]))

    def best(self) -> Costs:
        """A host that limits no row has no slope, so the search also starts from hosts that do."""
        hosts = [HOSTLESS, *({"host_ns": self.shortest_ns, "host_channel_ns": ns} for ns in (0, 1000))]
        costs = min((self.search(self.start | host) for host in hosts if self.free), key=self.loss,
                    default=self.start)
        if all(host_us(row, costs) < self.gpu_us(place, costs) for place, row in enumerate(self.rows)):
            costs |= HOSTLESS
        shift = costs["launch_ns"] - self.start["launch_ns"]
        for key in OWN_LAUNCHES:
            if key not in costs and self.settings.get(key, "auto") != "auto":
                costs[key] = max(0, self.settings[key] + shift)
        return {
            key: round(value) if key.endswith("_ns") else float(f"{value:.3g}")
            for key, value in costs.items()
            if key not in self.pinned
        }
