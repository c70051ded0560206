"""Reads a study, and expands it into points."""

import difflib
import itertools
import json
import math
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from .files import MIB, InputError, read_bounded
from .runs import Json
from .words import size_or_same

COMMANDS = ("latency", "run", "traffic", "collective", "moe", "step", "verify")
# What each command takes without a dash, after the system.
OPERANDS = {"run": "trace", "collective": "name", "step": "model"}
CHOICES = ("command", "system", "trace", "name", "model")
KEYS = ("format", "title", "seeds", "expect", "plot", "options", "settings", "vary", "case", *CHOICES)
OWN_OPTIONS = (
    "seed",
    "seeds",
    "json",
    "J",
    "output-file",
    "ops",
    "counters",
    "flows",
    "timeline",
    "waves",
    "vectors",
    "junit",
    "list",
    "help",
    "h",
)
# Each value of these adds to the others, so a case could mean to replace them or to add its own.
ADDITIVE = ("fault", "background", "rtl", "plugin", "set")
REPEATABLE = (*ADDITIVE, "gpus", "ngpus", "g", "block", "compare")
STATUSES = ("stalled", "ops_failed", "check_failed")
MOST_POINTS = 100_000
LARGEST_STUDY = MIB
MOST_KEY_PARTS = 32
# tomllib takes time and memory by the square of a dotted key's length.
KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
LONG_KEY = re.compile(rf"(?:\.[ \t]*+{KEY_PART}[ \t]*+){{{MOST_KEY_PARTS}}}")


@dataclass
class Point:
    labels: Json
    seed: int
    choices: Json  # the command, its operands, and options and settings by their keys

    def arguments(self) -> list[str]:
        command = self.choices["command"]
        operands = [] if command == "verify" else ["system", *filter(None, [OPERANDS.get(command)])]
        words = [command, f"--seed={self.seed}", "--json=-", *(["--seeds=1"] if command == "verify" else [])]
        for key, value in self.choices.items():
            if key in CHOICES and key not in ("command", *operands):
                raise InputError(f"{command} takes no {key}")
            if key not in CHOICES:
                words += option_words(key, value)
        for key in operands:
            if key not in self.choices and (key != "name" or "compare" not in self.choices):
                raise InputError(f"{command} needs a {key}")
        given = [str(self.choices[key]) for key in operands if key in self.choices]
        return words + ["--", *given] if operands else words

    def settings(self) -> dict[str, str]:
        """Those of dotted keys, and those of the option `set`."""
        found: dict[str, str] = {}
        for word in self.arguments():
            if word.startswith("--set="):
                key, _, value = word.removeprefix("--set=").partition("=")
                if key.strip() in found:
                    raise InputError(f"{key.strip()} is given twice")
                found[key.strip()] = value
        return found

    def texts(self) -> Iterator[tuple[str, str]]:
        return ((key, value) for key, value in self.choices.items() if isinstance(value, str))


@dataclass
class Study:
    title: str
    points: list[Point]
    expected: list[str]  # statuses that are no failure
    plotted: list[str]


def option_words(key: str, value: object) -> list[str]:
    if value == "":
        return []
    if "." in key:
        return [f"--set={key}={value if isinstance(value, str) else json.dumps(value)}"]
    if key in OWN_OPTIONS:
        raise InputError(f"a study cannot give --{key}: the sweep sets the seed and keeps the results")
    if isinstance(value, list) and key not in REPEATABLE:
        raise InputError(f"{key} takes one value; a list of values belongs under [vary]")
    words = []
    for each in value if isinstance(value, list) else [value]:
        if each is True:
            words.append(f"-{key}" if len(key) == 1 else f"--{key}")
        elif each is not False and each != "":
            words += [f"-{key}", str(each)] if len(key) == 1 else [f"--{key}={each}"]
    return words


def is_range(value: object) -> bool:
    return isinstance(value, dict) and bool({"from", "to"} & value.keys())


def entries(tree: Json, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """An unquoted dotted key is a table within a table."""
    for key, value in tree.items():
        if not re.fullmatch(r"[\w.-]+", key):
            raise InputError(f"'{prefix}{key}' is not the name of an option or a setting")
        if isinstance(value, dict) and not is_range(value):
            yield from entries(value, f"{prefix}{key}.")
        else:
            yield prefix + key if prefix or "." in key else key.lstrip("-").replace("_", "-"), value


def keyed(tree: object, where: str) -> Json:
    if not isinstance(tree, dict):
        raise InputError(f"{where} must be a table")
    flat: Json = {}
    for key, value in entries(tree):
        if key in flat:
            raise InputError(f"{key} is given twice in {where}")
        if is_range(value) and where != "[vary]":
            raise InputError(f"{key}: a range belongs under [vary]")
        flat[key] = value
    return flat


def range_values(key: str, given: Json) -> list[Any]:
    given = {name: size_or_same(value) for name, value in given.items()}
    numbers = all(type(value) in (int, float) and math.isfinite(value) for value in given.values())
    if not numbers or given.keys() ^ {"from", "to"} not in (set(), {"step"}, {"factor"}):
        raise InputError(f"{key}: a range has the numbers from and to, and either step or factor")
    value, last, step, factor = (
        Decimal(str(given.get(name, usual)))
        for name, usual in [("from", 0), ("to", 0), ("step", 0 if "factor" in given else 1), ("factor", 1)]
    )
    values: list[Any] = []
    while value <= last:
        values.append(int(value) if value == int(value) else float(value))
        if value * factor + step <= value or len(values) > MOST_POINTS:
            raise InputError(f"{key}: the range does not end within {MOST_POINTS} values")
        value = value * factor + step
    return values


def values_of(key: str, given: object) -> list[Any]:
    if isinstance(given, dict):
        given = range_values(key, given)
    values = given if isinstance(given, list) else [given]
    if not values:
        raise InputError(f"{key} has no values")
    if len(set(map(repr, values))) < len(values):
        raise InputError(f"{key} has a value twice")
    return values


def seeds_of(given: object) -> list[int]:
    seeds = values_of("seeds", {"from": 1, "to": given} if type(given) is int else given)
    if not all(type(seed) is int and seed >= 0 for seed in seeds):
        raise InputError("seeds is a count, a list of whole numbers or a range")
    return seeds


def cases_of(given: object) -> list[tuple[Json, Json]]:
    """Each with its label and its choices."""
    if not isinstance(given, list) or not given:
        raise InputError("write each case as [[case]], with a label")
    cases = [keyed(case, "a case") for case in given]
    if not all("label" in case for case in cases):
        raise InputError("each [[case]] needs a label")
    labels = values_of("label", [str(case.pop("label")) for case in cases])
    return [({"case": label}, case) for label, case in zip(labels, cases)]


def refuse_replaced(fixed: Json, cases: list[tuple[Json, Json]]) -> None:
    """A case may replace what the study gives for all points, unless that loses it."""
    for key in fixed:
        replacing = [label["case"] for label, own in cases if key in own]
        if len(replacing) == len(cases):
            raise InputError(f"{key} is given for all points, and has no effect: every case gives its own")
        if replacing and key in ADDITIVE:
            raise InputError(
                f"{key} is given for all points and by the case '{replacing[0]}'; list all of it in each case"
            )


def label_value(value: object) -> object:
    return value if isinstance(value, (int, float, str)) else json.dumps(value, default=str)


def expand(content: Json) -> list[Point]:
    fixed = {key: content[key] for key in CHOICES if key in content and not isinstance(content[key], list)}
    axes = {key: content[key] for key in CHOICES if isinstance(content.get(key), list)}
    for name, into in [("options", fixed), ("settings", fixed), ("vary", axes)]:
        for key, value in keyed(content.get(name, {}), f"[{name}]").items():
            if key in fixed or key in axes:
                raise InputError(f"{key} is given twice")
            into[key] = value
    cases = cases_of(content["case"]) if "case" in content else [({}, {})]
    refuse_replaced(fixed, cases)
    seeds = seeds_of(content.get("seeds", 1))
    count = len(cases) * len(seeds)
    for key, given in axes.items():
        if count <= MOST_POINTS:
            axes[key] = values_of(key, given)
            count *= len(axes[key])
    if count > MOST_POINTS:
        raise InputError(f"it has more than the limit of {MOST_POINTS} points")

    points = []
    for (label, own), values, seed in itertools.product(cases, itertools.product(*axes.values()), seeds):
        varied = dict(zip(axes, values))
        if both := own.keys() & varied.keys():
            raise InputError(f"{min(both)} is both varied and given by the case '{label['case']}'")
        choices = fixed | own | varied
        if choices.get("command") not in COMMANDS:
            raise InputError(f"command must be one of {', '.join(COMMANDS)}")
        points.append(
            Point(label | {key: label_value(value) for key, value in varied.items()}, seed, choices)
        )
        points[-1].settings()  # which refuses what no command line can say
    return points


def names_in(content: Json, key: str) -> list[str]:
    return [str(name) for name in values_of(key, content[key])] if key in content else []


def parse_toml(content: bytes) -> Json:
    try:
        text = content.decode("utf-8-sig").replace("\N{NO-BREAK SPACE}", " ")
        if LONG_KEY.search(text):
            raise InputError(f"a key has more than the limit of {MOST_KEY_PARTS} parts")
        return tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except UnicodeError as error:
        raise InputError("is not UTF-8 text") from error
    except (ValueError, RecursionError) as error:
        raise InputError(error) from error


def read_study(path: str | Path) -> Study:
    text = read_bounded(Path(path), LARGEST_STUDY)
    try:
        content = parse_toml(text)
        for key in content.keys() - set(KEYS):
            nearest = difflib.get_close_matches(key, KEYS, n=1)
            raise InputError(
                f"unknown key '{key}'; "
                + (f"did you mean '{nearest[0]}'?" if nearest else "an option belongs under [options]")
            )
        if content.get("format", 1) != 1:
            raise InputError(f"format is {content['format']!r}, and this release reads 1")
        if not set(names_in(content, "expect")) <= set(STATUSES):
            raise InputError(f"expect takes {', '.join(STATUSES)}")
        return Study(
            str(content.get("title", Path(path).stem)),
            expand(content),
            names_in(content, "expect"),
            names_in(content, "plot"),
        )
    except (InputError, RecursionError, TypeError, OverflowError) as error:
        raise InputError(f"{path}: {error}") from error
