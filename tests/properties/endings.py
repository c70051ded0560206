"""Under any faults, every operation ends, only lost ones fail, and each atomic applies once."""

import csv
import functools
import json
import random
from collections import Counter

from driver import flitwise, row, write_trace
from properties.random_systems import DETOURING, REDUCING, accepted_system, chip_of

ADDS_PER_WORD = 31  # each has two bits of the word, so that one applied twice shows
LATE_NS = 50_000_000
# Their routes are not all the shortest paths.
RESTRICTED = ("torus", "nd_full_mesh", "mesh", "dragonfly", "node_tree")


def random_faults(rng, wiring):
    ports, passing = sorted(wiring.peers), rng.random() < 0.4

    def fault():
        port = rng.choice(ports)
        chip = chip_of(port)
        whole = f"link_down:{port}" if chip.startswith("nic") else f"{chip.rstrip('0123456789')}_down:{chip}"
        what = rng.choice([f"link_down:{port}", f"link_down:{port}", f"lane_down:{port}", f"ber=0.5:{port}",
                           f"ber=1e-4:{port}", whole])
        lasts = f"+{rng.randint(1, 5000)}ns" if passing or rng.random() < 0.4 else ""
        return f"{what}@{rng.choice([0, rng.randrange(4000), rng.randrange(4000)])}ns{lasts}"
    return [fault() for _ in range(rng.randint(1, 4))]


def random_rows(rng, gpus, has_groups):
    """Transfers with a hot target, so that many are slow, and adds; at the end each GPU reads its words."""
    rows, adds, hot = [], Counter(), rng.randrange(gpus)
    for time_ns in sorted(rng.randrange(6000) for _ in range(120)):
        src, dst = rng.sample(range(gpus), 2)
        dst = hot if src != hot and rng.random() < 0.4 else dst
        op = rng.choice(["atomic_add", "atomic_add", "put", "get", "store", "group"])
        if op == "atomic_add":
            word, place = divmod(adds[dst], ADDS_PER_WORD)
            adds[dst] += 1
            rows.append(row(src, op, dst, 256 * word, value=4**place, time_ns=time_ns))
        elif op != "group":
            rows.append(row(src, op, dst, rng.randint(1, 200) << 16, bytes=rng.choice([8, 700, 8192, 32768]),
                            time_ns=time_ns))
        elif has_groups:
            rows.append(row(src, rng.choice(["multicast_store", "reduce_load"]), "",
                            rng.randint(1, 200) << 16, group="all", dtype="int32", bytes=1024,
                            time_ns=time_ns))
    return rows + [row(gpu, "load", gpu, 256 * word, time_ns=LATE_NS) for gpu in adds
                   for word in range(1 + adds[gpu] // ADDS_PER_WORD)]


def check_atomics(rows, ops):
    words = {(each["dst"], each["address"]): int(op["value"]) for each, op in zip(rows, ops)
             if each["op"] == "load" and op["status"] == "ok"}
    for each, op in zip(rows, ops):
        if each["op"] != "atomic_add":
            continue
        if op["status"] == "ok":
            assert int(op["value"]) // each["value"] % 4 == 0, f"{op} saw itself"
        if (each["dst"], each["address"]) in words:
            times = words[each["dst"], each["address"]] // each["value"] % 4
            assert times == 1 or (times == 0 and op["status"] != "ok"), f"{op} applied {times} times"


def check_failures(settings, wiring, faults, result, ops):
    down = {change["link"] for change in result["link_changes"] if change["state"] == "down"}
    down |= {wiring.peers[port] for port in down}
    distances = functools.cache(lambda gpu, cut=(): wiring.distances(gpu, cut))
    kind, retries = settings["topology.kind"], settings["transaction.recovery"] == "retry"
    has_nodes = "topology.gpus_per_node" in settings
    has_cells = settings["routing.spread"] == "cell_spray"
    # A second fault may strike a detour.
    wanders = (kind in ("custom", "blade_mesh", "dragonfly") or "routing.non_minimal" in settings or has_nodes
               or len(down) > 2)

    def crosses(src, dst, port):
        """Whether a route may use that port. Only some topologies have routes longer than the shortest."""
        near, far = chip_of(port), chip_of(wiring.peers[port])
        if not (near == src or wiring.passes_on(near)) or not (far == dst or wiring.passes_on(far)):
            return False
        length = distances(src).get(near, 99) + 1 + distances(dst).get(far, 99)
        return length < 99 if wanders else length == distances(src)[dst]

    failed = [op for op in ops if op["status"] != "ok"]
    for op in failed:
        src, dst = f"gpu{op['src']}", f"gpu{op['dst']}"
        if op["status"] == "gpu_down":
            assert any(fault.startswith(f"gpu_down:{src}@") for fault in faults), f"{op}: its GPU was up"
            continue
        assert op["status"] in ("timeout", "unreachable"), f"{op} did not end"
        assert not retries or any("+" not in fault for fault in faults), f"{op}: every fault passed"
        assert down, f"{op}: no link went down"
        if op["dst"] == "":
            continue
        assert any(crosses(src, dst, port) for port in down), f"{op} never came near a dead link"
        if has_nodes:
            continue
        is_plain = not {"link.classes", "routing.non_minimal"} & set(settings)
        if kind in DETOURING and retries and len(down) == 2 and is_plain and not has_cells:
            assert dst not in distances(src, frozenset(down)), f"{op} had a detour"
        if kind not in RESTRICTED and (retries or op["status"] == "unreachable"):
            assert distances(src, frozenset(down)).get(dst) != distances(src)[dst], f"{op} had a route"
    lost = sum(op["status"] == "timeout" for op in failed) + result["transaction"]["retries"]
    assert lost <= result["link"]["packets_discarded"], "more requests were given up than packets lost"


def check_ending(seed, folder):
    """Raises AssertionError, or returns what the run covered."""
    rng = random.Random(seed)
    settings, wiring = accepted_system(rng, folder)
    has_groups = settings["topology.kind"] in REDUCING and "topology.gpus_per_node" not in settings
    has_groups = has_groups and rng.random() < 0.5
    if has_groups:
        settings["switch.reduction_entries"] = rng.choice([4, 256])
    settings |= {"transaction.recovery": rng.choice(["isolate", "retry"]), "link.max_replays": 8,
                 "transaction.tags": rng.choice([32, 4096]), "link.training_ns": rng.choice([300, 3000]),
                 "fault.detection_ns": rng.choice([0, 500]), "fault.notification_ns": rng.choice([0, 1000])}
    if settings["transaction.recovery"] == "retry":
        settings["transaction.max_retries"] = 200
    faults, rows = random_faults(rng, wiring), random_rows(rng, settings["topology.gpus"], has_groups)
    rows = [each | {"class": rng.randrange(settings.get("link.classes", 1))} for each in rows]
    if rng.random() < 0.3 and settings.get("link.protocol", "pcie5") == "pcie5":
        settings["phy.ber"] = 1e-5
    done = flitwise("run crossbar", write_trace(folder / "trace.csv", rows), settings, f"--seed {seed}",
                    *(f"--fault {fault}" for fault in faults), "--json - --ops", folder / "ops.csv",
                    status=None)
    assert done.returncode in (0, 5), f"{done.args}\n{done.stderr}"
    result = json.loads(done.stdout)
    with (folder / "ops.csv").open() as file:
        ops = list(csv.DictReader(file))
    check_failures(settings, wiring, faults, result, ops)
    check_atomics(rows, ops)
    return Counter({"runs": 1, "operations": len(ops), "retries": result["transaction"]["retries"],
                    "packets discarded": result["link"]["packets_discarded"],
                    "packets poisoned": result["link"]["packets_poisoned"],
                    "atomics": sum(op["op"] == "atomic_add" for op in ops)},
                   ) + Counter(op["status"] for op in ops)
