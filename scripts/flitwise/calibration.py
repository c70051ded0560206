"""`flitwise calibrate`: a system file whose software costs are fitted to logs of nccl-tests."""

import json
import os
import statistics
import subprocess
import sys
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

from .execution import run_here
from .files import MIB, InputError, write_atomically
from .runs import Json
from .software_costs import HOSTLESS, Costs, Fit, nudges

LEAST_SIZES = 3
FITTED_BYTES = 32 * MIB  # larger rows take long, and say little about software
PLATEAU_BYTES = (128 * MIB, 256 * MIB)
MOST_PLATEAU_RATIO = 1.3
MOST_ERROR_PERCENT = 25


@dataclass
class Job:
    program: str
    system: str
    is_preset: bool
    logs: list[str]
    settings: list[str]  # of --set
    options: list[str]  # for --compare
    host: Costs  # the system's
    sizes: list[int]  # of the logs' rows, rising

    def compare(self, least: int, most: int, *variants: Costs) -> list[Json]:
        """The result of `collective --compare` with each of these costs."""
        lines = {
            place: [
                self.program, "collective", "--json=-", f"--min-bytes={least}", f"--max-bytes={most}",
                *self.options,
                *(f"--compare={log}" for log in self.logs),
                *(f"--set={text}" for text in self.settings_with(costs)),
                "--", self.system,
            ]
            for place, costs in enumerate(variants)
        }
        results = {}
        for place, outcome in run_here(lines, Path.cwd(), None):
            if not isinstance(outcome, subprocess.CompletedProcess):
                raise OSError(f"cannot run {self.program}: {outcome}")
            if outcome.returncode != 0:
                raise InputError(outcome.stderr.decode(errors="replace").strip().removeprefix("error: "))
            results[place] = json.loads(outcome.stdout)
        return [results[place] for place in lines]

    def settings_with(self, costs: Costs) -> list[str]:
        fitted = {f"collective.{key}": value for key, value in costs.items()}
        return [f"{key}={value}" for key, value in (self.given() | fitted).items()]

    def given(self) -> dict[str, object]:
        return {key.strip(): value for key, _, value in (text.partition("=") for text in self.settings)}


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def check_plateau(job: Job) -> None:
    """Large transfers are bound by hardware, and agree within a few per cent between like machines."""
    large = [size for size in job.sizes if size >= PLATEAU_BYTES[0]]
    if not large:
        return
    size = max(each for each in large if each <= max(large[0], PLATEAU_BYTES[1]))
    say(f"Running the rows of {size} B")
    rows = sorted(job.compare(size, size, {})[0]["rows"], key=itemgetter("error_percent"))
    row = rows[len(rows) // 2]
    ratio = row["measured_us"] / row["time_us"]
    if 1 / MOST_PLATEAU_RATIO <= ratio <= MOST_PLATEAU_RATIO:
        return
    advice = "choose or --set faster hardware" if ratio < 1 else (
        "choose or --set slower hardware, or fewer collective.channels if NCCL was held to those")
    raise InputError(
        f"the logs cannot be of {job.system}: {row['collective']} of {size} B on {row['ranks']} GPUs took "
        f"{row['measured_us']:.0f} us, and takes {row['time_us']:.0f} us there; {advice}"
    )


def is_fitted(place: int, row: Json, most_bytes: int) -> bool:
    return bool(row["size_bytes"] <= most_bytes and place % 3 != 1)


def mean_error(rows: list[Json]) -> float:
    return statistics.fmean(abs(row["error_percent"]) for row in rows)


def errors_text(what: str, rows: list[Json]) -> str:
    worst = max(abs(row["error_percent"]) for row in rows)
    return f"{len(rows)} rows {what}: mean error {mean_error(rows):.1f}%, worst {worst:.1f}%"


def file_text(job: Job, out: Path, costs: Costs, summary: list[str]) -> str:
    def quoted(text: object) -> str:
        return json.dumps(str(text), ensure_ascii=False).replace("\x7f", "\\u007f")

    path = os.path.relpath(os.path.realpath(job.system), Path(os.path.realpath(out)).parent)
    source = quoted("nccl-tests: " + ", ".join(Path(log).name for log in job.logs))
    lines = [
        "format = 1",
        f"base = {quoted(job.system if job.is_preset else os.path.join('.', path))}",
        *(f"{key} = {quoted(value)}" for key, value in job.given().items()),
        "",
        *(f"# {line}" for line in summary),
        *(f"collective.{key} = {{ value = {json.dumps(value)}, fitted = {source} }}" for key,
          value in costs.items()),
    ]
    return "".join(f"{line}\n" for line in lines)


def calibrate(job: Job, out: Path) -> str:
    """Writes the file, and returns the report."""
    if len(job.sizes) < LEAST_SIZES:
        raise InputError(f"a fit needs rows of at least {LEAST_SIZES} sizes; the logs have {len(job.sizes)}")
    check_plateau(job)
    most = min(job.sizes[-1], max(FITTED_BYTES, job.sizes[LEAST_SIZES - 1]))
    say(f"Fitting to rows of up to {most} B")
    (start,) = job.compare(0, most, HOSTLESS)
    settings = {key.removeprefix("collective."): value for key, value in start["config"]["settings"].items()}
    settings |= job.host
    pinned = {key.removeprefix("collective.") for key in job.given()}
    changes = {key: value for key, value in nudges(settings, start["rows"]).items() if key not in pinned}
    nudged = job.compare(0, most, *(HOSTLESS | {key: value} for key, value in changes.items()))
    chosen = [place for place, row in enumerate(start["rows"]) if is_fitted(place, row, most)]
    costs = Fit(
        settings,
        [start["rows"][place] for place in chosen],
        {key: [result["rows"][place] for place in chosen] for key, result in zip(changes, nudged)},
        pinned,
    ).best()

    say("Running all rows with the fitted costs")
    rows = job.compare(0, most, costs)[0]["rows"]
    if job.sizes[-1] > most:
        rows += job.compare(most + 1, job.sizes[-1], costs)[0]["rows"]
    fitted = [row for place, row in enumerate(rows) if is_fitted(place, row, most)]
    others = [row for place, row in enumerate(rows) if not is_fitted(place, row, most)]
    summary = [errors_text("were fitted", fitted), errors_text("were left out of the fit", others)]
    if max(mean_error(fitted), mean_error(others)) > MOST_ERROR_PERCENT:
        why = "no software costs explain them"
        raise InputError("; ".join([f"the logs cannot be of {job.system}: {why}", *summary]))
    write_atomically(out, file_text(job, out, costs, summary))
    table = [f"{'Setting':<32}{'Was':>10}{'Fitted':>10}"]
    table += [f"{'collective.' + key:<32}{settings.get(key, 'auto'):>10}{value:>10}" for key,
              value in costs.items()]
    return "\n".join([*table, "", *summary, *(f"note: {note}" for note in start["notes"])])
