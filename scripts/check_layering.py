"""Checks that C++ files include and print only what their folder may.

Usage: check_layering.py FILE...   with paths from the project's root
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

# A folder of models/ may include itself and the folders of earlier rows, but not its neighbours in a row.
LAYERS = (
    ("include",),
    ("base",),
    ("protocol",),
    ("blocks",),
    ("kernel",),
    ("interfaces",),
    ("routing",),
    ("phy", "link", "transaction"),
    ("chip",),
    ("switch", "gpu", "nic"),
    ("fabric", "components"),
)
RANK = {folder: rank for rank, row in enumerate(LAYERS) for folder in row}
WITH_SYSTEMC = ("include", "kernel", "fabric", "components")
TREES = ("models", "testbench", "tests")  # likewise: each may include those before it
# Installed side by side, these name each other without a folder.
SIDE_BY_SIDE = PurePosixPath("testbench/cosim/module")

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')
SYSTEMC = re.compile(r"(systemc|tlm)(\.h)?$|(sysc|tlm_core|tlm_utils)/")
VERILATOR = re.compile(r"(.*/)?verilated\w*\.h$")
IO_HEADER = re.compile(r"(iostream|fstream|filesystem|cstdio|stdio\.h|print|fmt/os\.h)$")
PRINTING = re.compile(
    r"\b(std::(cout|cerr|clog)|(fmt|std)::print(ln)?|SC_REPORT_(INFO|WARNING))\b|\b(f?printf|f?puts)\s*\("
)
STRING_OR_COMMENT = re.compile(r'"(\\.|[^"\\])*"|//.*')


def model_folder(path: PurePosixPath) -> str | None:
    return path.parts[1] if path.parts[0] == "models" and len(path.parts) > 2 else None


def project_include_faults(file: PurePosixPath, header: PurePosixPath) -> Iterator[str]:
    if header.parts[0] not in TREES or ".." in header.parts:
        yield f"name {header} from the project's root, or in <> if it is a library's"
    elif TREES.index(header.parts[0]) > TREES.index(file.parts[0]):
        yield f"{file.parts[0]}/ may not include {header.parts[0]}/"
    own, other = model_folder(file), model_folder(header)
    if own in RANK and other is not None and other != own and RANK.get(other, len(LAYERS)) >= RANK[own]:
        yield f"models/{own} may not include models/{other}"


def include_faults(file: PurePosixPath, header: str, quoted: bool) -> Iterator[str]:
    folder = model_folder(file)
    if quoted and file.parent == SIDE_BY_SIDE and "/" not in header:
        return
    if quoted or header.split("/")[0] in TREES:
        yield from project_include_faults(file, PurePosixPath(header))
    if SYSTEMC.match(header) and folder in RANK and folder not in WITH_SYSTEMC:
        yield f"models/{folder} may not use SystemC"
    if VERILATOR.match(header) and not file.is_relative_to("testbench/cosim"):
        yield "only testbench/cosim may use Verilator"
    if IO_HEADER.match(header) and file.parts[0] == "models":
        yield f"models/ reads no files and prints nothing, so it has no use for <{header}>"


def faults(file: PurePosixPath, text: str) -> Iterator[str]:
    """Yields one message, with its place, for each breach in a file."""
    if file.parts[0] not in TREES:
        return
    in_models = file.parts[0] == "models"
    if in_models and model_folder(file) not in RANK:
        yield f"{file}:1: its folder has no place in LAYERS of scripts/check_layering.py"
    for number, line in enumerate(text.splitlines(), start=1):
        if include := INCLUDE.match(line):
            for fault in include_faults(file, include[2], quoted=include[1] == '"'):
                yield f"{file}:{number}: {fault}"
        elif in_models and PRINTING.search(STRING_OR_COMMENT.sub("", line)):
            yield f"{file}:{number}: models/ prints nothing"


def main(names: list[str]) -> int:
    if not names:
        print(__doc__, file=sys.stderr)
        return 2
    found = [fault for name in names for fault in faults(PurePosixPath(name), Path(name).read_text("utf-8"))]
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
