"""python -m properties RUNS [FIRST_SEED]: runs each property on so many seeds, and prints its counts."""

import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from properties.endings import check_ending
from properties.speedups import check_speedup


def attempt(check, seed):
    with tempfile.TemporaryDirectory() as folder:
        try:
            return check(seed, Path(folder))
        except AssertionError as error:
            print(f"{check.__name__}, seed {seed}: {error}", flush=True)
            return Counter({"runs": 1, "failures": 1})


def main(runs, first=0):
    failures = 0
    with ProcessPoolExecutor() as pool:
        for check in (check_ending, check_speedup):
            seeds = range(first, first + runs)
            counts = sum(pool.map(partial(attempt, check), seeds, chunksize=20), Counter())
            print(f"{check.__name__}:", ", ".join(f"{count:,} {what}" for what, count in counts.items()))
            failures += counts["failures"]
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
