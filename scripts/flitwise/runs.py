"""Results with the labels that tell them apart, and their tidy table."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .files import MIB, InputError, read_bounded
from .labels import Json as Json
from .labels import Request, comparable, labels_of
from .words import is_size, name_of

if TYPE_CHECKING:
    import pandas

FORMATS = ("flitwise-result", "flitwise-verify")
INDEX = "sweep.json"
LARGEST_JSON = 128 * MIB
MOST_VALUES = 1 << 22
# What says how a run was asked for or where it ran, and not what it found.
UNLISTED = {"format", "version", "config", "host", "seed", "status"}


@dataclass
class Run:
    labels: Json
    seed: int
    status: str  # the result's, or without one: refused, crashed or not_run
    result: Json = field(default_factory=dict)
    error: str = ""
    sources: tuple[Path, ...] = field(default=(), compare=False)  # the files that it was read from

    @property
    def choices(self) -> Json:
        """The labels as a report compares them: a size is a number, and what was left out has its default."""
        choices = dict(self.labels)
        for key, value in self.labels.items():
            if value == "" and key != "case":
                request = Request.of(self.result)
                default = request.setting(key) if "." in key else request.option(key)
                choices[key] = "none" if default is None else default
            elif is_size(key):
                choices[key] = comparable(key, value)
        return choices

    @property
    def name(self) -> str:
        return name_of(self.choices)

    @property
    def title(self) -> str:
        """The only point of a study has no name."""
        return self.name or str(self.result.get("config", {}).get("system", "verify" if self.result else ""))

    @property
    def command(self) -> str:
        return str(self.result.get("config", {}).get("command", "verify"))

    @property
    def saturated(self) -> bool:
        return bool(self.result.get("throughput", {}).get("saturated"))

    @property
    def notes(self) -> list[str]:
        return list(self.result.get("notes", []))

    @property
    def problems(self) -> list[str]:
        found = [row["first_mismatch"] for row in self.result.get("blocks", []) if "first_mismatch" in row]
        return self.result.get("problems") or [f"{each['message']}: {each['command']}" for each in found]

    def rows(self) -> Iterator[Json]:
        """One, or one for each size of a collective, phase of an MoE layer or block of a regression."""
        own = self.labels | {"seed": self.seed, "status": self.status, "error": self.error}
        own["notes"] = " | ".join(self.notes)
        own |= flattened({key: value for key, value in self.result.items() if key not in UNLISTED})
        key = "blocks" if "blocks" in self.result else "rows"
        for row in self.result.get(key) or [{}]:
            yield own | flattened(row, f"{key}.")


def points_of(runs: Iterable[Run]) -> dict[str, list[Run]]:
    """The seeds of each point that has a result, by its title."""
    points: dict[str, list[Run]] = {}
    for run in runs:
        if run.result:
            points.setdefault(run.title, []).append(run)
    return points


def by_command(runs: Iterable[Run]) -> dict[str, list[Run]]:
    groups: dict[str, list[Run]] = {}
    for run in runs:
        if run.result:
            groups.setdefault(run.command, []).append(run)
    return groups


def flattened(tree: Json, prefix: str = "") -> Json:
    flat: Json = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            flat |= flattened(value, f"{prefix}{key}.")
        elif not isinstance(value, list):
            flat[prefix + key] = value
    return flat


def table(runs: list[Run]) -> "pandas.DataFrame":
    """The rows of results.csv."""
    import pandas  # which takes longer to load than the commands take to refuse bad input

    return pandas.DataFrame([row for run in runs for row in run.rows()])


def csv_text(runs: list[Run]) -> str:
    return csv_of([row for run in runs for row in run.rows()])


def csv_of(rows: list[Json]) -> str:
    def cell(value: object) -> object:
        is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{value}" if is_formula else value

    def line(values: list[Any]) -> str:
        text = io.StringIO()
        csv.writer(text).writerow(map(cell, values))  # which quotes only the line ends that it writes itself
        return text.getvalue().removesuffix("\r\n") + "\n"

    columns = list(dict.fromkeys(key for row in rows for key in row))
    return line(columns) + "".join(line([row.get(key) for key in columns]) for row in rows)


def read_json(path: Path, formats: tuple[str, ...]) -> Json:
    text = read_bounded(path, LARGEST_JSON)
    if sum(map(text.count, (b",", b"[", b"{"))) > MOST_VALUES:
        raise InputError(f"{path}: has more than the limit of {MOST_VALUES} values")
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not JSON: {error}") from error
    if not isinstance(content, dict) or content.get("format") not in formats:
        raise InputError(f"{path}: is not what --json of a simulation or of verify writes")
    if content.get("version") != 1:
        raise InputError(f"{path}: has version {content.get('version')}, and this release reads 1")
    return content


def read_index(folder: Path) -> Json:
    return read_json(folder / INDEX, ("flitwise-sweep",))


def read_runs(*paths: str | Path) -> list[Run]:
    """Each path is a result file, or the folder of a sweep."""
    swept, loose = [], []
    path = None
    try:
        for path in dict.fromkeys(map(Path, paths)):
            if not path.is_dir():
                result = read_json(path, FORMATS)
                loose.append(Run({}, result["seed"], result["status"], result, "", (path,)))
                continue
            for point in read_index(path)["points"]:
                sources = (path / INDEX, path / point["file"]) if point["file"] else (path / INDEX,)
                result = read_json(sources[-1], FORMATS) if point["file"] else {}
                labels = point["labels"] | ({"file": str(path)} if len(paths) > 1 else {})
                swept.append(Run(labels, point["seed"], point["status"], result, point["error"], sources))
        files = [str(run.sources[0]) for run in loose]
        for run, labels in zip(loose, labels_of([run.result for run in loose], files)):
            run.labels = labels
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: is damaged: {error!r}") from error
    return swept + loose
