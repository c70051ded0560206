"""Runs command lines, a process each: on this machine, or on the workers of a Dask cluster."""

import os
import subprocess
import sys
import time
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from threading import Lock

from .files import InputError

CONNECT_S = 15
CANCEL_S = 0.2  # for a worker to hear of it, and start no further point
Outcome = subprocess.CompletedProcess[bytes] | Exception
Outcomes = Generator[tuple[int, Outcome], None, None]


def run_here(lines: dict[int, list[str]], base: Path, jobs: int | None) -> Outcomes:
    """Without Dask, whose scheduler and workers open HTTP ports even inside one process."""
    running: set[subprocess.Popen[bytes]] = set()
    starting, ended = Lock(), False

    def run(line: list[str]) -> Outcome:
        with starting:
            if ended:
                return InterruptedError()
            process = subprocess.Popen(
                line, cwd=base, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE
            )
            running.add(process)
        stdout, stderr = process.communicate()
        with starting:
            running.remove(process)
        return subprocess.CompletedProcess(line, process.returncode, stdout, stderr)

    with ThreadPoolExecutor(jobs or len(os.sched_getaffinity(0))) as pool:
        try:
            places = {pool.submit(run, line): place for place, line in lines.items()}
            for future in as_completed(places):
                error = future.exception()
                yield places.pop(future), error if isinstance(error, Exception) else future.result()
        finally:
            with starting:
                ended = True
                for process in running:
                    process.kill()


def run_on_cluster(lines: dict[int, list[str]], base: Path, scheduler: str) -> Outcomes:
    """A task is a function of the standard library, so a worker does not need this package."""
    import distributed

    try:
        client = distributed.Client(scheduler, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"--scheduler: cannot reach '{scheduler}': {error}") from error
    with client:
        if not client.scheduler.address.startswith("tls://"):
            print(
                f"warning: {scheduler} has no TLS, so it runs code for anyone who can reach it; "
                "docs/sweeps.md shows how to start a private cluster",
                file=sys.stderr,
            )
        places = {
            client.submit(
                subprocess.run,
                line,
                cwd=str(base),
                capture_output=True,
                stdin=subprocess.DEVNULL,
                pure=False,
                priority=-place,
            ): place
            for place, line in lines.items()
        }
        try:
            for future in distributed.as_completed(places, loop=client.loop):
                try:
                    outcome = future.result()
                except Exception as error:  # whatever befalls one task must not end the others
                    outcome = error
                yield places.pop(future), outcome
                future.release()
        except (KeyboardInterrupt, GeneratorExit):
            client.cancel(list(places))
            time.sleep(CANCEL_S)
            raise
