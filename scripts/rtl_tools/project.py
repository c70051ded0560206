"""The project's build, and the text of its RTL."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RTL = ROOT / "rtl"
BUILD = Path(os.environ.get("FLITWISE_BUILD_DIR") or ROOT / "build").resolve()

COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
CONDITIONAL = re.compile(r"`(ifn?def\s+\w+|endif)")
BLOCK = re.compile(r"^flitwise_block\(\s*(\w+)\s+(\w+)[^)]*?SMALL([\sx\d]+)", re.MULTILINE)


class ToolError(Exception):
    """Nothing could be measured."""


def build(target: str) -> None:
    script = ["bash", "-c", 'source "$1" && build "$2"', "build", str(ROOT / "scripts" / "common.sh"), target]
    if subprocess.run(script).returncode != 0:
        raise ToolError(f"could not build {target}")


def find_flitwise(given: Path | None) -> Path:
    if given is None:
        build("flitwise")
        return BUILD / "bin" / "flitwise"
    if not given.is_file():
        raise ToolError(f"there is no {given}")
    return given.resolve()


def share(part: int, whole: int) -> str:
    """Rounded down, so that a missed target never looks met."""
    return f"{part} of {whole} ({1000 * part // whole / 10}%)" if whole else "-"


def read_modules(folder: Path = RTL) -> dict[str, str]:
    return {path.stem: path.read_text("utf-8") for path in sorted(folder.rglob("*.sv"))}


def path_of(module: str) -> Path:
    """From the project's root."""
    return next(RTL.rglob(f"{module}.sv")).relative_to(ROOT)


def blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def without_comments(source: str) -> str:
    """Everything else keeps its offset and line."""
    return COMMENT.sub(lambda comment: blank(comment[0]), source)


def hardware_of(source: str) -> str:
    """Blanks the comments, and the assertions and cover points under `ifndef SYNTHESIS."""
    text = without_comments(source)
    opened: list[re.Match[str]] = []
    for directive in list(CONDITIONAL.finditer(text)):
        if directive[1] != "endif":
            opened.append(directive)
        elif (opening := opened.pop())[1].split() == ["ifndef", "SYNTHESIS"]:
            start, end = opening.start(), directive.end()
            text = text[:start] + blank(text[start:end]) + text[end:]
    return text


def modules_under(top: str, modules: dict[str, str]) -> set[str]:
    """The top, and all that it instantiates at any depth."""
    instances = re.findall(r"^\s*(\w+)\s+(?:#|u_)", hardware_of(modules[top]), re.MULTILINE)
    return {top}.union(*(modules_under(name, modules) for name in set(instances) if name in modules))


def blocks_by_module(shapes: str, modules: dict[str, str]) -> dict[str, list[str]]:
    """Each BLOCK_SHAPE of shapes.cmake that is SMALL and contains a module, the smallest blocks first."""
    parts = {f"{block}_{shape}": modules_under(top, modules)
             for block, top, small in BLOCK.findall(shapes) for shape in small.split()}
    ordered = sorted(parts, key=lambda block: sum(len(modules[name]) for name in parts[block]))
    return {name: [block for block in ordered if name in parts[block]] for name in modules}
