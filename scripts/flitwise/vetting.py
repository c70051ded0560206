"""Refuses a study that would lose one of its keys or one of its inputs, before any point runs."""

import re
import subprocess
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .files import MIB, InputError, spare_inputs, unpacked
from .study import CHOICES, Point, Study, parse_toml

MOST_BASES = 32
# The simulator's words, in an option's help and in the refusal of a setting.
WITHOUT_EFFECT = "changes no result"
OVERRIDDEN = re.compile(r"^error: --set: (.* has no effect: every tier .*)", re.MULTILINE)


@dataclass(frozen=True)
class Option:
    names: str  # such as -g,--gpus
    help: str = ""


class Program:
    """What only the simulator knows of options and systems."""

    def __init__(self, path: str, base: Path):
        self.path, self.base = path, base
        self.options: dict[str, dict[str, Option]] = {}

    def ask(self, *words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.path, *words],
            cwd=self.base,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )

    def option(self, command: str, key: str) -> Option:
        if command not in self.options:
            text = self.ask(command, "--help").stdout
            listed = re.findall(r"^  (-[\w,-]+)(.*(?:\n   .*)*)", text, re.MULTILINE)
            self.options[command] = {
                name.lstrip("-"): Option(*each) for each in listed for name in each[0].split(",")
            }
        return self.options[command].get(key, Option(key))


def refuse_lost_options(point: Point, program: Program) -> None:
    seen: dict[Option, str] = {}
    for key in point.choices:
        if "." in key or key in CHOICES:
            continue
        option = program.option(point.choices["command"], key)
        if (first := seen.setdefault(option, key)) != key:
            raise InputError(f"{first} and {key} are one option, which is given twice; use one spelling")
        if key in point.labels and WITHOUT_EFFECT in option.help:
            raise InputError(f"{key} is varied, but {WITHOUT_EFFECT}")


def refuse_overridden_settings(points: list[Point], program: Program) -> None:
    """Tries the first and the last values, since the simulator accepts one that the system has already."""
    alike: dict[tuple[str, ...], list[Point]] = {}
    for point in points:
        settings = point.settings()
        if "system" in point.choices and any(key.startswith("tier") for key in settings):
            alike.setdefault((str(point.choices["system"]), *settings), []).append(point)
    for (system, *_), values in alike.items():
        for point in values[:1] + values[1:][-1:]:
            overrides = [word for word in point.arguments() if word.startswith(("--set=", "--plugin="))]
            if found := OVERRIDDEN.search(program.ask("describe", *overrides, "--", system).stderr):
                raise InputError(f"on {system}, {found[1]}")


def bases_of(system: Path) -> Iterator[Path]:
    """As far as they can be read. The simulator says what is wrong with the rest."""
    with suppress(OSError, EOFError, zlib.error, ValueError, KeyError, TypeError, InputError):
        for _ in range(MOST_BASES):
            if not system.is_file():
                return
            with unpacked(system) as file:
                system = system.parent / parse_toml(file.read(MIB))["base"]
            yield system


def named_files(study: Study, base: Path) -> Iterator[Path]:
    """Any text that a study gives may be a path."""
    texts = {(key, value) for point in study.points for key, value in point.texts()}
    for key, text in texts:
        yield base / text
        if key == "system":
            yield from bases_of(base / text)


def vet(study: Study, study_file: Path, program_file: str, outputs: list[Path]) -> None:
    program = Program(program_file, study_file.parent)
    spare_inputs(outputs, [study_file, Path(program_file), *named_files(study, study_file.parent)])
    try:
        for point in study.points:
            refuse_lost_options(point, program)
        refuse_overridden_settings(study.points, program)
    except InputError as error:
        raise InputError(f"{study_file}: {error}") from error
