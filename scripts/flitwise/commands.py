"""Where `flitwise sweep`, `report` and `calibrate` go on, with arguments that the program has checked."""

import json
import logging
import os
import signal
import sys
from pathlib import Path

from .files import InputError
from .page import report
from .runs import Run, read_index, read_runs
from .study import read_study
from .sweeps import REPORT, TABLE, sweep


def sweep_status(runs: list[Run], expected: list[str]) -> int:
    statuses = {run.status for run in runs} - {"ok", *expected}
    if all(run.status == "refused" for run in runs):
        return 2
    if "check_failed" in statuses:
        return 4
    return 0 if not statuses else 3 if statuses == {"stalled"} else 5


def print_lines(*lines: str) -> None:
    """Not through sys.stdout, which would repeat a failure at exit and change the status."""
    try:
        with open(1, "wb", closefd=False) as stdout:
            stdout.writelines(os.fsencode(line) + b"\n" for line in lines)
    except OSError as error:
        raise OSError(f"cannot write to standard output: {error.strerror}") from error


def carry_out(command: str, out: str, *rest: str) -> int:
    if command == "calibrate":
        from .calibration import Job, calibrate  # nothing else needs its optimiser

        print_lines(calibrate(Job(**json.loads(rest[0])), Path(out)))
        return 0
    if command == "report":
        runs, folder = read_runs(*rest), Path(rest[0])
        index = read_index(folder) if len(rest) == 1 and folder.is_dir() else {}
        report(runs, out, index.get("title", ""), index.get("plot", ()))
        return 0
    program, study, jobs, scheduler = rest
    expected = read_study(study).expected
    runs = sweep(study, out, jobs=int(jobs) or None, scheduler=scheduler or None, program=program)
    print_lines(f"{out}/{TABLE}", f"{out}/{REPORT}")
    return sweep_status(runs, expected)


def main(*arguments: str) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logging.getLogger("asyncio").setLevel(logging.CRITICAL)  # it complains of Dask's own shutdown
    if folders := os.environ.get("FLITWISE_RTL_PATH"):  # points run in the study's folder
        os.environ["FLITWISE_RTL_PATH"] = ":".join(map(os.path.abspath, filter(None, folders.split(":"))))
    try:
        return carry_out(*arguments)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
