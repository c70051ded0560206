"""Projects that use an installed Flitwise, and RTL in which one build holds many faults."""

import json
import re
import subprocess
from pathlib import Path

from driver import BINARY, flitwise

PROJECT = """cmake_minimum_required(VERSION 3.25)
project(own LANGUAGES CXX)
find_package(flitwise REQUIRED)
"""
READS_ITS_FAULT = """
  int chosen[1], fault;
  initial begin
    $readmemh("fault.hex", chosen);
    fault = chosen[0];
  end
"""


def install(folder):
    subprocess.run(["cmake", "--install", Path(BINARY).parents[1], "--prefix", folder], check=True)
    return folder


def build_project(source, build, prefix):
    subprocess.run(["cmake", "-G", "Ninja", "-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}"],
                   check=True)
    subprocess.run(["cmake", "--build", build, "--parallel", "2"], check=True)
    return build


def changed(text, old, new):
    assert text.count(old) == 1, old
    return text.replace(old, new)


def with_faults(text, faults):
    """`faults` has, by number, pairs of a place and a wrong expression for the part of it within @ and @."""
    for number, pairs in faults.items():
        for place, wrong in pairs:
            before, right, after = place.split("@")
            text = changed(text, before + right + after,
                           f"{before}(fault == {number} ? ({wrong}) : ({right})){after}")
    return re.sub(r"^\);$", ");" + READS_ITS_FAULT, text, count=1, flags=re.MULTILINE)


def verify(folder, library, block, *options, fault=0, status=0):
    """The rows of a run with that fault."""
    (folder / "fault.hex").write_text(f"{fault:x}\n")
    done = flitwise("verify --json - --block", Path(f"{block}={library}"), *options, status=status,
                    cwd=folder)
    return json.loads(done.stdout)["blocks"]
