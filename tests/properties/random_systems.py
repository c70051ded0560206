"""Small random systems, as settings over a preset: every kind of topology, core, policy and protocol."""

import csv
from collections import deque

from driver import flitwise

PROTOCOLS = ["nvlink4", "ualink", "sue", "pcie5", "pcie6", "ethernet_400g"]
SPREADS = ["flow_hash", "address_hash", "packet_spray", "adaptive", "cell_spray"]
ARCHITECTURES = ["input_fifo", "voq", "tiled", "shared_buffer"]
REDUCING = ("multi_plane", "fat_tree", "pcie_tree")
DETOURING = ("full_mesh", "hybrid_cube_mesh", "torus", "mesh", "nd_full_mesh", "dragonfly")


def listed_links(rng):
    """A random tree over all chips and a few more links, of up to three tiers."""
    gpus, forward = rng.randint(3, 7), rng.random() < 0.4
    switches = [f"switch{index}" for index in range(rng.randint(0 if forward else 1, 4))]
    names = [f"gpu{index}" for index in range(gpus)]
    pairs, hubs = [], []
    for chip in switches + names:
        if hubs:
            pairs.append((chip, rng.choice(hubs)))
        if forward or chip in switches:
            hubs.append(chip)
    pairs += [tuple(rng.sample(switches + names, 2)) for _ in range(rng.randint(1, 5))]
    tiers = rng.randint(1, 3)
    links = [f"{a} {b} x{rng.choice([1, 1, 2])} tier{index % tiers + 1}"
             for index, (a, b) in enumerate(pairs)]
    return {"gpus": gpus, "links": ",".join(links), "gpus_forward": str(forward).lower()}, tiers


def random_topology(rng):
    """The keys of [topology], and the number of tiers."""
    def few():
        return rng.randint(1, 2)
    a, b = rng.randint(2, 4), rng.randint(2, 3)
    kind = rng.choice(["multi_plane", "fat_tree", "full_mesh", "hybrid_cube_mesh", "blade_mesh", "torus",
                       "nd_full_mesh", "dragonfly", "pcie_tree", "node_tree", "mesh", *["custom"] * 3])
    keys, tiers = {
        "multi_plane": ({"gpus": a * b, "planes": rng.randint(1, 3), "links_per_plane": few()}, 1),
        "fat_tree": ({"gpus": a * b, "gpus_per_leaf": a, "spines": rng.randint(1, 3), "planes": few()}, 2),
        "full_mesh": ({"gpus": a + b, "links_per_peer": few()}, 1),
        "hybrid_cube_mesh": ({"gpus": 8}, 1),
        "blade_mesh": ({"gpus": a * b, "gpus_per_blade": a, "planes": few()}, 2),
        "torus": ({"gpus": a * b, "dimensions": f"[{a},{b}]"}, 1),
        "mesh": ({"gpus": a * b, "dimensions": f"[{a},{b}]"}, 1),
        "nd_full_mesh": ({"gpus": a * b, "dimensions": f"[{a},{b}]"}, 1),
        "dragonfly": ({"gpus": 4 * b, "gpus_per_leaf": 2, "leaves_per_group": 2}, 3),
        "pcie_tree": ({"gpus": 2 * a, "gpus_per_leaf": 2, "switches_per_parent": 4}, 2),
        "node_tree": ({"gpus": 4 * b, "gpus_per_node": 2, "gpus_per_leaf": 4, "spines": few()}, 3),
        "custom": listed_links(rng),
    }[kind]
    if kind == "node_tree":
        keys["nics"] = rng.choice(["true", "false"])
    elif keys["gpus"] <= 8 and rng.random() < 0.2:
        keys |= {"gpus_per_node": keys["gpus"], "gpus": 2 * keys["gpus"]}
    return {f"topology.{key}": value for key, value in {"kind": kind, **keys}.items()}, tiers


def has_switches(settings):
    kind = settings["topology.kind"]
    return "switch" in settings["topology.links"] if kind == "custom" else kind not in (
        "full_mesh", "hybrid_cube_mesh", "torus", "mesh", "nd_full_mesh")


def random_system(rng):
    """Settings over `crossbar`. The program refuses some combinations."""
    settings, tiers = random_topology(rng)
    settings["routing.spread"] = rng.choice(SPREADS)
    settings["gpu.clock_ghz"] = rng.choice([1, 1.5, 1.98])
    settings["gpu.on_die_ns"] = rng.choice([0, 20])
    settings["gpu.memory_latency_ns"] = rng.choice([0, 100])
    if rng.random() < 0.6:
        settings["link.protocol"] = rng.choice(PROTOCOLS)
    else:
        settings["link.buffer_flits"] = rng.choice([16, 64, 256])
    if rng.random() < 0.2:
        settings["link.control_interval_ns"] = rng.choice([5, 60])
    if rng.random() < 0.3:
        settings |= {"link.classes": 2, "link.class_priority": rng.choice(["strict", "weighted"])}
    if rng.random() < 0.2:
        settings |= {"gpu.io_die": "true", "io_die.gbyte_per_s": rng.choice([50, 2000])}
    if settings["topology.kind"] in (*DETOURING, "custom") and rng.random() < 0.4:
        settings["routing.non_minimal"] = rng.choice(["valiant", "ugal"])
    for tier in range(1, tiers + 1):
        settings[f"tier{tier}.link.cable_m"] = rng.choice([0, 1, 5])
        if tier > 1 and rng.random() < 0.5:
            settings[f"tier{tier}.phy.lane_gbit_per_s"] = rng.choice([32, 64, 100])
    if has_switches(settings):
        settings["switch.architecture"] = rng.choice(ARCHITECTURES)
        if settings["topology.kind"] in ("fat_tree", "pcie_tree", "node_tree") and rng.random() < 0.5:
            settings["tier2.switch.architecture"] = rng.choice(ARCHITECTURES)
        settings["switch.forwarding"] = rng.choice(["cut_through", "cut_through", "store_and_forward"])
        settings["switch.clock_ghz"] = rng.choice([1, 1.25, 1.6])
        settings["switch.pipeline_ns"] = rng.choice([1, 30])
        if settings["routing.spread"] == "cell_spray":
            settings["cells.edge"] = rng.choice(["gpu", "switch"])
            settings["cells.payload_bytes"] = rng.choice([96, 256])
            settings["cells.window_packets"] = rng.choice(["auto", 0, 3])
    return settings


class Wiring:
    """The cables of a system, as the program lists them; `peers` is None if it refuses the system."""

    def __init__(self, settings, folder):
        listing = folder / "ports.csv"
        done = flitwise("latency crossbar", settings, "--counters", listing, status=None)
        assert done.returncode in (0, 2), done.stderr
        self.peers = None
        if done.returncode == 0:
            with listing.open() as file:
                self.peers = {f"{row['chip']}.{row['port']}": row["peer"] for row in csv.DictReader(file)}
        self.forwards = settings.get("topology.gpus_forward") == "true" or settings["topology.kind"] in (
            "full_mesh", "hybrid_cube_mesh", "torus", "mesh", "nd_full_mesh")

    def distances(self, gpu, cut=()):
        """Cables from a GPU to each chip, without the ports in `cut`."""
        reached, queue = {gpu: 0}, deque([gpu])
        while queue:
            chip = queue.popleft()
            if chip != gpu and not self.passes_on(chip):
                continue
            for port, peer in self.peers.items():
                if chip_of(port) == chip and port not in cut and chip_of(peer) not in reached:
                    reached[chip_of(peer)] = reached[chip] + 1
                    queue.append(chip_of(peer))
        return reached

    def passes_on(self, chip):
        return self.forwards or not chip.startswith("gpu")


def chip_of(port):
    return port.split(".")[0]


def accepted_system(rng, folder):
    while True:
        settings = random_system(rng)
        wiring = Wiring(settings, folder)
        if wiring.peers:
            return settings, wiring
