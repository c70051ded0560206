"""Runs the points of a study that are not finished yet, and publishes the results of all."""

import json
import os
import shutil
import signal
import sys
import time
from contextlib import closing
from pathlib import Path

from .execution import Outcome, run_here, run_on_cluster
from .files import InputError, write_atomically
from .page import report
from .runs import INDEX, Run, csv_text
from .store import Store
from .study import Study, read_study
from .vetting import vet

TABLE, REPORT = "results.csv", "report.html"
# The exit statuses that come with the result of a run that has ended by itself.
CONCLUDED = (0, 3, 4, 5)


def conclude(run: Run, outcome: Outcome) -> None:
    if isinstance(outcome, Exception):
        run.status, run.error = "crashed", repr(outcome)
    elif outcome.returncode in CONCLUDED:
        run.result = json.loads(outcome.stdout.decode(errors="replace"))
        adopt_result(run)
    elif outcome.returncode not in (130, -signal.SIGINT):
        run.status = "refused" if outcome.returncode == 2 else "crashed"
        errors = outcome.stderr.decode(errors="replace").rpartition("error: ")[2].strip()
        run.error = errors or f"exit status {outcome.returncode}"


def adopt_result(run: Run) -> None:
    run.status = run.result["status"]
    run.error = next(iter(run.problems), "")


class Progress:
    def __init__(self, total: int, done: int):
        self.total, self.done = total, done
        self.next_line = 0.0
        print(f"{total} points" + (f", of which {done} are done already" if done else ""), file=sys.stderr)

    def advance(self) -> None:
        self.done += 1
        on_terminal = sys.stderr.isatty()
        if self.done == self.total or time.monotonic() >= self.next_line:
            self.next_line = time.monotonic() + (0 if on_terminal else 10)
            end = "\r" if on_terminal and self.done < self.total else "\n"
            print(f"{self.done} of {self.total} points done", end=end, file=sys.stderr, flush=True)


def publish(study: Study, runs: list[Run], files: list[str], out: Path) -> None:
    points = [
        {
            "labels": run.labels,
            "seed": run.seed,
            "status": run.status,
            "error": run.error,
            "file": file if run.result else None,
        }
        for run, file in zip(runs, files)
    ]
    index = {"format": "flitwise-sweep", "version": 1, "title": study.title, "plot": study.plotted}
    write_atomically(out / INDEX, json.dumps(index | {"points": points}, indent=1))
    write_atomically(out / TABLE, csv_text(runs))
    failed = [run for run in runs if run.status not in ("ok", "not_run", *study.expected)]
    for run in failed[:10]:
        print(f"{run.status}: {run.name or study.title}, seed {run.seed}: {run.error}", file=sys.stderr)
    if failed:
        print(
            f"{len(failed)} of {len(runs)} points failed; results.csv has each one's error", file=sys.stderr
        )
    report(runs, out / REPORT, study.title, study.plotted)


def sweep(
    study_file: str | Path,
    out: str | Path,
    jobs: int | None = None,
    scheduler: str | None = None,
    program: str | Path = "flitwise",
) -> list[Run]:
    """Runs the points that `out` does not hold yet, and writes results.csv and report.html there."""
    study, out, base = read_study(study_file), Path(out), Path(study_file).absolute().parent
    if (found := shutil.which(program)) is None:
        raise InputError(f"there is no program '{program}'; put it on PATH, or give its path")
    found = os.path.abspath(found)
    vet(study, Path(study_file), found, [out / INDEX, out / TABLE, out / REPORT])
    store = Store(out, Path(found), base)
    files = [store.file_of(point) for point in study.points]
    runs = [Run(point.labels, point.seed, "not_run", store.find(point) or {}) for point in study.points]
    for run in runs:
        if run.result:
            adopt_result(run)
    lines = {
        place: [found, *point.arguments()]
        for place, point in enumerate(study.points)
        if not runs[place].result
    }
    progress = Progress(len(runs), len(runs) - len(lines))
    try:
        if lines:
            outcomes = run_on_cluster(lines, base, scheduler) if scheduler else run_here(lines, base, jobs)
            with closing(outcomes):
                for place, outcome in outcomes:
                    conclude(runs[place], outcome)
                    if runs[place].result:
                        store.keep(files[place], json.dumps(runs[place].result))
                    progress.advance()
    except KeyboardInterrupt:
        publish(study, runs, files, out)
        raise
    publish(study, runs, files, out)
    return runs
