"""scripts/check_layering.py refuses each kind of breach and nothing that the design allows."""

import subprocess
import sys
from pathlib import Path

import pytest

CHECK = Path(__file__).resolve().parents[2] / "scripts" / "check_layering.py"


def check(folder, name, line):
    (folder / name).parent.mkdir(parents=True)
    (folder / name).write_text(f"#pragma once\n{line}\n")
    return subprocess.run([sys.executable, CHECK, name], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("name, line, message", [
    ("models/base/a.h", '#include "models/protocol/b.h"', ":2: models/base may not include models/protocol"),
    ("models/link/a.h", '#include "models/phy/b.h"', "models/link may not include models/phy"),
    ("models/gpu/a.h", "#include <models/switch/b.h>", "models/gpu may not include models/switch"),
    ("models/fabric/a.h", '#include "testbench/cli/b.h"', "models/ may not include testbench/"),
    ("models/link/a.h", '#include "../phy/b.h"', "from the project's root"),
    ("models/blocks/a.h", "#include <systemc>", "models/blocks may not use SystemC"),
    ("testbench/cli/a.h", "#include <verilated.h>", "only testbench/cosim may use Verilator"),
    ("models/gpu/a.h", "#include <fstream>", "reads no files"),
    ("models/gpu/a.h", 'fmt::print("{}", 1);', "prints nothing"),
    ("models/new/a.h", "", "no place in LAYERS"),
])
def test_a_breach_is_reported(tmp_path, name, line, message):
    done = check(tmp_path, name, line)
    assert done.returncode == 1
    assert message in done.stdout


@pytest.mark.parametrize("name, line", [
    ("models/switch/a.h", '#include "models/link/b.h"'),
    ("models/link/a.h", '#include "models/link/b.h"'),
    ("models/kernel/a.h", "#include <systemc>"),
    ("models/gpu/a.h", 'fail("no printf(x)");  // nor std::cout'),
    ("testbench/cosim/a.h", "#include <verilated.h>"),
    ("testbench/cli/a.h", 'fmt::print("{}", 1);'),
])
def test_what_the_design_allows_passes(tmp_path, name, line):
    done = check(tmp_path, name, line)
    assert (done.returncode, done.stdout) == (0, "")
