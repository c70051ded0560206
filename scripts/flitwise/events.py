"""The faults of a run and what followed them, in the order of time."""

import re
from dataclasses import dataclass

from .runs import Json

FAULTS = {
    "link_down": "link down",
    "lane_down": "lane down",
    "ber": "bit errors",
    "gpu_down": "GPU down",
    "switch_down": "switch down",
}
# The phase and the words of each state of a link.
CHANGES = {
    "down": ("detection", "detected down"),
    "degraded": ("detection", "detected degraded"),
    "training": ("repair", "training"),
    "up": ("recovery", "up again"),
}
NANOSECONDS = {"ps": 1e-3, "ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}
TIME = r"([\d.]+(?:e-?\d+)?) *([pnum]?s)"
FAULT_OPTION = re.compile(rf"(\w+)[^:]*:(.+)@{TIME}(?:\+{TIME})?")


@dataclass
class Event:
    time_ns: float
    phase: str  # fault, detection, repair or recovery
    what: str
    places: list[str]  # the links or chips to which it happened at once


def faults_of(result: Json) -> list[Json]:
    """A result without the field still has the option."""
    if "faults" in result:
        return list(result["faults"])
    faults = []
    for text in result.get("config", {}).get("options", {}).get("fault", []):
        if found := FAULT_OPTION.fullmatch(text):
            start = float(found[3]) * NANOSECONDS[found[4]]
            end = start + float(found[5]) * NANOSECONDS[found[6]] if found[5] else None
            for target in found[2].split(","):
                faults.append(dict(kind=found[1], target=target, time_ns=start, end_ns=end))
    return faults


def events_of(result: Json) -> list[Event]:
    """Without what was due only after the run had ended."""
    end_ns = max((row["time_ns"] for row in result.get("goodput", [])), default=0)
    faults = [fault for fault in faults_of(result) if fault["time_ns"] <= end_ns]
    places: dict[tuple[float, str, str], list[str]] = {}
    for fault in faults:
        what = FAULTS.get(fault["kind"], fault["kind"])
        places.setdefault((fault["time_ns"], "fault", what), []).append(fault["target"])
        if fault["end_ns"] is not None and fault["end_ns"] <= end_ns:
            places.setdefault((fault["end_ns"], "repair", "fault ends"), []).append(fault["target"])
    for change in result.get("link_changes", []):
        places.setdefault((change["time_ns"], *CHANGES[change["state"]]), []).append(change["link"])
    if faults and result.get("recovery_ns") is not None:
        settled_ns = min(fault["time_ns"] for fault in faults) + result["recovery_ns"]
        places[settled_ns, "recovery", "goodput settled"] = []
    return sorted((Event(*key, its) for key, its in places.items()), key=lambda event: event.time_ns)
