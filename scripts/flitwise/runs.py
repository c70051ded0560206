"""Results with the labels that tell them apart, and their tidy table."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .files import MIB, InputError, read_bounded

if TYPE_CHECKING:
    import pandas

Json = dict[str, Any]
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
    def name(self) -> str:
        return name_of(self.labels)

    @property
    def notes(self) -> list[str]:
        return list(self.result.get("notes", []))

    def rows(self) -> Iterator[Json]:
        """One, or one for each size of a collective, phase of an MoE layer or block of a regression."""
        own = self.labels | {"seed": self.seed, "status": self.status, "error": self.error}
        own["notes"] = " | ".join(self.notes)
        own |= flattened({key: value for key, value in self.result.items() if key not in UNLISTED})
        key = "blocks" if "blocks" in self.result else "rows"
        for row in self.result.get(key) or [{}]:
            yield own | flattened(row, f"{key}.")


def name_of(labels: Json) -> str:
    bare = ("system", "case", "file", "rows.phase")
    return ", ".join(f"{value}" if key in bare else f"{key}={value}" for key, value in labels.items())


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
    def cell(value: object) -> object:
        is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{value}" if is_formula else value

    def line(values: list[Any]) -> str:
        text = io.StringIO()
        csv.writer(text).writerow(map(cell, values))  # which quotes only the line ends that it writes itself
        return text.getvalue().removesuffix("\r\n") + "\n"

    rows = [row for run in runs for row in run.rows()]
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


def provenance(run: Run) -> object:
    """What the seeds of one run share beyond their options: the inputs' contents, and the program."""
    return (
        [each["sha256"] for each in run.result.get("config", {}).get("inputs", [])],
        [(row["name"], row["shape"]) for row in run.result.get("blocks", [])],
        run.result.get("host", {}).get("commit"),
    )


def label_by_differences(runs: list[Run]) -> None:
    """Settings count only among runs of one system. Where no choice tells runs apart, file names do."""

    def choices(run: Run) -> Json:
        config = run.result.get("config", {})
        given = {key: config.get(key) for key in ("system", "command")} | config.get("options", {})
        inputs = [each["path"] for each in config.get("inputs", [])]
        given["trace"] = inputs[-1] if config.get("command") == "run" and inputs else None
        return {key: number_or_text(value) for key, value in (given | config.get("settings", {})).items()}

    chosen = [choices(run) for run in runs]
    files = [run.labels for run in runs]
    origins = [provenance(run) for run in runs]
    for place, (run, own) in enumerate(zip(runs, chosen)):
        alike = [other for other in chosen if other["system"] == own["system"]]
        labels = {
            key: value
            for key, value in own.items()
            if value is not None
            and any(other.get(key) != value for other in (alike if "." in key else chosen))
        }
        same_choices = [other for other, its in enumerate(chosen) if its == own]
        seeds = [other for other in same_choices if origins[other] == origins[place]]
        if sum(runs[other].seed == run.seed for other in seeds) > 1:
            labels |= files[place]
        elif seeds != same_choices:
            labels |= files[seeds[0]]
        run.labels = {"system": own["system"] or "verify"} | labels


def size_or_same(value: Any) -> Any:
    """The number in a text such as 64, 4K or 2MB."""
    if not isinstance(value, str) or not (size := re.fullmatch(r"(\d+) *([KMGT]?)(I?B)?", value.upper())):
        return value
    return int(size[1]) * (1000 if size[3] == "B" else 1024) ** " KMGT".index(size[2] or " ")


def number_or_text(value: object) -> object:
    if isinstance(value, list):
        return " ".join(map(str, value))
    try:
        number = json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value
    return number if isinstance(number, (int, float)) else value


def read_runs(*paths: str | Path) -> list[Run]:
    """Each path is a result file, or the folder of a sweep."""
    swept, loose = [], []
    path = None
    try:
        for path in dict.fromkeys(map(Path, paths)):
            if not path.is_dir():
                result = read_json(path, FORMATS)
                loose.append(Run({"file": str(path)}, result["seed"], result["status"], result, "", (path,)))
                continue
            for point in read_index(path)["points"]:
                sources = (path / INDEX, path / point["file"]) if point["file"] else (path / INDEX,)
                result = read_json(sources[-1], FORMATS) if point["file"] else {}
                labels = point["labels"] | ({"file": str(path)} if len(paths) > 1 else {})
                swept.append(Run(labels, point["seed"], point["status"], result, point["error"], sources))
        label_by_differences(loose)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: is damaged: {error!r}") from error
    return swept + loose
