"""What scripts/prove and scripts/synthesise share: running Yosys and ABC, and printing tables."""

import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RTL = ROOT / "rtl"

Shape = Mapping[str, int]  # parameters of a top module


class Failure(Exception):
    """A tool refused a design, or a check on it failed."""


def describe(shape: Shape) -> str:
    return " ".join(f"{name}={value}" for name, value in shape.items())


def run_tool(command: Sequence[str], folder: Path) -> str:
    try:
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    except FileNotFoundError:
        raise SystemExit(f"{command[0]} is not on PATH. It is part of Debian's package yosys.") from None
    if done.returncode != 0:
        raise Failure(f"{command[0]} failed: {(done.stderr or done.stdout).strip() or done.returncode}")
    return done.stdout


def yosys(commands: Iterable[str], folder: Path) -> None:
    """Runs the commands in the folder. A warning is an error, since Yosys only warns as it invents a wire."""
    run_tool(["yosys", "-q", "-e", ".", "-p", "; ".join(commands)], folder)


def sources_in(rtl: Path) -> dict[str, Path]:
    """By module, in that folder and below."""
    return {source.stem: source for source in sorted(rtl.rglob("*.sv"), key=lambda source: source.stem)}


def copy_sources(rtl: Path, folder: Path) -> None:
    """Into one folder, for elaborate()."""
    (folder / "rtl").mkdir()
    for source in sources_in(rtl).values():
        shutil.copy(source, folder / "rtl")


def elaborate(source: str, shape: Shape, mode: str) -> list[str]:
    """Commands that read a top module, and its parts from ./rtl. `mode` is an option of read_verilog."""
    top = Path(source).stem
    overrides = "".join(f" -set {name} {value}" for name, value in shape.items())
    return [
        f"verilog_defaults -add -sv {mode}",
        f"read_verilog {source}",
        *([f"chparam{overrides} {top}"] if shape else []),
        f"hierarchy -check -libdir rtl -top {top}",
        f"rename -top {top}",
        "proc",
    ]


def print_row(*cells: object) -> None:
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def print_heading(*titles: str) -> None:
    print_row(*titles)
    print("|---" * len(titles) + "|")
