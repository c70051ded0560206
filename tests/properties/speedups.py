"""Raising a rate, a clock or a buffer slows no run, unless an experiment shows the mechanism that does."""

import csv
import json
import math
import random
import re
from collections import Counter

from driver import flitwise, row, write_trace
from fabrics import GROUP_BYTES
from properties.random_systems import random_system

TOLERANCE = 1.03
TRIALS = 8
RAISED = ["phy.lane_gbit_per_s", "switch.clock_ghz", "switch.speedup", "gpu.clock_ghz",
          "gpu.copy_gbyte_per_s", "gpu.memory_gbyte_per_s", "link.buffer_flits", "transaction.tags",
          "transaction.queue_flits"]


def random_rows(rng, gpus):
    """One way, both ways, a permutation, an incast or all to all."""
    src, dst = rng.sample(range(gpus), 2)
    pairs = rng.choice([[(src, dst)], [(src, dst), (dst, src)],
                        list(enumerate(rng.sample(range(gpus), gpus))),
                        [(gpu, dst) for gpu in range(gpus)],
                        [(a, b) for a in range(gpus) for b in range(gpus)]])
    pairs = [(a, b) for a, b in pairs if a != b] or [(src, dst)]
    op, size = rng.choice(["put", "get"]), max(2**20 // len(pairs), 2**15)
    return [row(a, op, b, a << 24, bytes=size) for a, b in pairs]


def run(folder, rows, settings, *options):
    """None if the system is refused."""
    done = flitwise("run crossbar", write_trace(folder / "trace.csv", rows), settings, *options, "--json -",
                    status=None)
    assert done.returncode in (0, 2), done.stderr
    return json.loads(done.stdout) if done.returncode == 0 else None


def raise_one(rng, known):
    """A general key would also set the tiers that have a higher value."""
    tiered = {key.partition(".")[2] for key in known if key.startswith("tier")}
    key = rng.choice([key for key in known if re.sub(r"^tier\d\.", "", key) in RAISED and key not in tiered])
    value = known[key] * rng.uniform(1.01, 1.1)
    return {key: math.ceil(value) if key.endswith(("flits", "tags")) else round(value, 4)}


def packets_by_port(folder, rows, settings):
    run(folder, rows, settings, "--counters", folder / "counters.csv")
    with (folder / "counters.csv").open() as file:
        return [each["packets"] for each in csv.DictReader(file)]


def longest_period_ns(known):
    """Of a clock, a fixed frame or a FEC group."""
    def of_links(key, default):
        return [value for name, value in known.items() if name.endswith(key)] or [default]
    rate = min(of_links("phy.lanes", 1)) * min(of_links("phy.lane_gbit_per_s", 1)) / 8
    group = max(GROUP_BYTES.get(fec, 0) for fec in of_links("phy.fec", "none"))
    longest = max(*of_links("link.frame_bytes", 0), group * max(of_links("phy.fec_interleave", 1)))
    return max(longest / rate, 1 / min(of_links("clock_ghz", 1)))


def detuned(system):
    return system | {key: round(value * 1.007, 4) for key, value in system.items() if key.endswith("_ghz")}


def mechanism(rng, folder, rows, systems):
    """Why the second system was slower, or None."""
    def ratio(trials, adjust=dict):
        before, after = (sum(run(folder, each, adjust(system | change), f"--seed {seed}")["time_ns"]
                             for seed, (each, change) in enumerate(trials, 2)) for system in systems)
        return after / before

    # The same transfers with other hashes and slightly other starts meet in another order.
    if ratio([([each | {"time_ns": rng.randrange(50)} for each in rows], {})
              for _ in range(TRIALS)]) < TOLERANCE:
        return "luck in hashing and arbitration"
    # Clocks, slots and codewords all start at time 0, so a fixed delay may just meet or just miss an edge,
    # and a clock that is in step with the slots never waits for one.
    period = longest_period_ns(run(folder, rows, systems[0])["config"]["settings"])
    if ratio([(rows, {"link.medium_ns": period * step / TRIALS}) for step in range(TRIALS)],
             detuned) < TOLERANCE:
        return "the phase of clocks, slots and codewords"
    # A port's share of a route follows its rate, and knows nothing of the traffic.
    rates = [{key: value for key, value in system.items() if "lane" in key} for system in systems]
    hashed = [system | {"routing.spread": "address_hash"} for system in systems]
    hashed = [{key: value for key, value in system.items() if "cells." not in key} for system in hashed]
    if rates[0] != rates[1] and (packets_by_port(folder, rows, hashed[0])
                                 != packets_by_port(folder, rows, hashed[1])):
        return "route weights moved traffic"
    return None


def check_speedup(seed, folder):
    """Raises AssertionError, or returns what the run covered."""
    rng, before = random.Random(seed), None
    while not before:
        settings = random_system(rng) | {
            "gpu.copy_gbyte_per_s": rng.choice([50, 1000]), "gpu.memory_gbyte_per_s": rng.choice([100, 3000]),
            "transaction.tags": rng.choice([64, 4096])}
        rows = random_rows(rng, settings["topology.gpus"])
        before = run(folder, rows, settings)
    raised = raise_one(rng, before["config"]["settings"])
    after = run(folder, rows, settings | raised)
    if not after:
        return Counter({"runs": 1, "refused": 1})
    if after["time_ns"] < TOLERANCE * before["time_ns"]:
        return Counter({"runs": 1, "no slower": 1})
    cause = mechanism(rng, folder, rows, [settings, settings | raised])
    assert cause, (f"{raised} takes {after['time_ns']} ns, against {before['time_ns']}, "
                   f"for {len(rows)} {rows[0]['op']}: {settings}")
    return Counter({"runs": 1, cause: 1})
