"""Refuses a study that would lose one of its keys or one of its inputs, before any point runs."""

import json
import re
import subprocess
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .files import MIB, InputError, spare_inputs, unpacked
from .study import CHOICES, Point, Study, parse_toml

MOST_BASES = 32


class Program:
    """What only the simulator knows of options and systems."""

    def __init__(self, path: str, base: Path):
        self.path, self.base = path, base
        self.spellings: dict[str, dict[str, str]] = {}
        self.tier_counts: dict[tuple[object, ...], int] = {}

    def ask(self, *words: str) -> str:
        done = subprocess.run(
            [self.path, *words], cwd=self.base, stdin=subprocess.DEVNULL, capture_output=True
        )
        return done.stdout.decode(errors="replace") if done.returncode == 0 else ""

    def option(self, command: str, key: str) -> str:
        """One text for all names of an option, such as -g,--gpus."""
        if command not in self.spellings:
            listed = re.findall(r"^  (-[\w,-]+)", self.ask(command, "--help"), re.MULTILINE)
            self.spellings[command] = {name.lstrip("-"): each for each in listed for name in each.split(",")}
        return self.spellings[command].get(key, key)

    def tiers(self, system: str, settings: dict[str, str]) -> int:
        """0 if the system is refused, which its points will then report."""
        shape = (system, *(item for item in settings.items() if item[0].startswith("topology.")))
        if not self.tier_counts.get(shape):
            overrides = [f"--set={key}={value}" for key, value in settings.items()]
            described = json.loads(self.ask("describe", "--json=-", *overrides, "--", system) or "{}")
            sections = {row["key"].partition(".")[0] for row in described.get("derived", [])}
            self.tier_counts[shape] = described and max(1, len(sections & {"tier1", "tier2", "tier3"}))
        return self.tier_counts[shape]


def refuse_two_spellings(point: Point, program: Program) -> None:
    seen: dict[str, str] = {}
    for key in point.choices:
        if "." not in key and key not in CHOICES:
            first = seen.setdefault(program.option(point.choices["command"], key), key)
            if first != key:
                raise InputError(f"{first} and {key} are one option, which is given twice; use one spelling")


def refuse_overridden_settings(point: Point, program: Program) -> None:
    settings = point.settings()
    if "system" not in point.choices or not (shared := [key for key in settings if f"tier1.{key}" in settings]):
        return
    # The simulator may refuse to describe the very setting that is in doubt.
    others = {key: value for key, value in settings.items() if key not in shared}
    tiers = program.tiers(str(point.choices["system"]), others)
    for key in shared:
        own = [f"tier{tier + 1}.{key}" for tier in range(tiers)]
        if own and settings.keys() >= set(own):
            raise InputError(
                f"{key} has no effect on {point.choices['system']}: "
                f"it is overridden for every link by {' and '.join(own)}"
            )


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
            refuse_two_spellings(point, program)
            refuse_overridden_settings(point, program)
    except InputError as error:
        raise InputError(f"{study_file}: {error}") from error
