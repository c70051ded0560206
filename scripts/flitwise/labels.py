"""Labels results by what the user changed between them."""

import json
import re
from dataclasses import dataclass
from typing import Any

from .words import is_size, size_or_same

Json = dict[str, Any]
# A system file that differs from the other systems in more settings is a design, and goes by its name.
MOST_OF_A_FILE = 8


def comparable(key: str, value: object) -> object:
    """One form for the spellings of a value."""
    if isinstance(value, list):
        value = " ".join(map(str, value))
    if is_size(key):
        value = size_or_same(value)
    try:
        number = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value
    return number if isinstance(number, (int, float)) else value


def implied_defaults(result: Json) -> Json:
    """The load and the size, which studies vary most, also where `config.defaults` lacks them."""
    config = result.get("config", {})
    if config.get("command") not in ("traffic", "latency"):
        return {}
    is_atomic = config.get("options", {}).get("op", "").startswith("atomic")
    return {"load": result["throughput"]["offered_load"], "bytes": 8 if is_atomic else 256}


@dataclass
class Request:
    """How a run was asked for."""

    system: str
    command: str
    options: Json  # those that were given, and the trace
    defaults: Json
    settings: Json
    given: list[str] | None  # of the settings; None if the result does not say
    from_file: bool

    @classmethod
    def of(cls, result: Json) -> "Request":
        def values(tree: Json) -> Json:
            return {key: comparable(key, value) for key, value in tree.items() if value is not None}

        config = result.get("config", {})
        inputs = [each["path"] for each in config.get("inputs", [])]
        trace = {"trace": inputs[-1]} if config.get("command") == "run" and inputs else {}
        return cls(
            config.get("system") or "verify",
            config.get("command") or "verify",
            values(config.get("options", {})) | trace,
            values(implied_defaults(result) | config.get("defaults", {})),
            values(config.get("settings", {})),
            config.get("given"),
            any(".toml" in path for path in inputs),
        )

    def option(self, key: str) -> object:
        return self.options.get(key, self.defaults.get(key))

    def setting(self, key: str) -> object:
        """A tier without a value of its own has the general one."""
        return self.settings.get(key, self.settings.get(re.sub(r"^tier\d\.", "", key)))

    def gave(self, key: str) -> bool:
        return key in (self.given or ())


def changed_options(own: Request, requests: list[Request]) -> Json:
    alike = [other for other in requests if other.command == own.command]
    keys = dict.fromkeys(key for other in alike for key in other.options)
    return {key: own.option(key) for key in keys if any(own.option(key) != its.option(key) for its in alike)}


def is_changed(key: str, own: Request, requests: list[Request]) -> bool:
    differing = [other for other in requests if other.setting(key) != own.setting(key)]
    if own.gave(key):
        # It changes this system, even if another system comes with the same value.
        strangers = [other for other in requests if other.system != own.system and not own.from_file]
        return bool(differing) or any(other.given is not None and not other.gave(key) for other in strangers)
    alike = [other for other in differing if other.system == own.system]
    if own.given is None:
        return any(other.given is None or key in other.settings for other in alike)
    # The system's value stands beside one that was given, unless it follows from another choice.
    follows = any(not other.gave(key) and len(other.given or ()) < len(own.given) for other in alike)
    return not follows and any(other.gave(key) for other in alike)


def changed_settings(own: Request, requests: list[Request]) -> Json:
    candidates = (its.settings if its.given is None else its.given for its in requests)
    keys = dict.fromkeys(key for its in candidates for key in its)
    changed = {key: own.setting(key) for key in keys if is_changed(key, own, requests)}
    alike = [other for other in requests if other.system == own.system]
    varied = {key: value for key, value in changed.items() if any(its.setting(key) != value for its in alike)}
    return varied if own.from_file and len(changed) - len(varied) > MOST_OF_A_FILE else changed


def provenance(result: Json) -> object:
    """What the seeds of one run share beyond their options: the inputs' contents, and the program."""
    return (
        [each["sha256"] for each in result.get("config", {}).get("inputs", [])],
        [(row["name"], row["shape"]) for row in result.get("blocks", [])],
        result.get("host", {}).get("commit"),
    )


def labels_of(results: list[Json], files: list[str]) -> list[Json]:
    """Where no choice tells two runs apart, and they are not seeds of one, the names of their files do."""
    requests = [Request.of(result) for result in results]
    chosen = []
    for own in requests:
        labels: Json = {"system": own.system}
        if own.command != "verify" and any(other.command != own.command for other in requests):
            labels |= {"command": own.command} | {key: own.options.get(key) for key in ("name", "trace")}
        labels |= changed_settings(own, requests) | changed_options(own, requests)
        chosen.append({key: value for key, value in labels.items() if value is not None})

    origins = [(request.settings, provenance(result)) for request, result in zip(requests, results)]
    told_apart = []
    for place, labels in enumerate(chosen):
        same_labels = [other for other, its in enumerate(chosen) if its == labels]
        seeds = [other for other in same_labels if origins[other] == origins[place]]
        if sum(results[other]["seed"] == results[place]["seed"] for other in seeds) > 1:
            labels = labels | {"file": files[place]}
        elif seeds != same_labels:
            labels = labels | {"file": files[seeds[0]]}
        told_apart.append(labels)
    return told_apart
