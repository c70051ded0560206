"""Each note and warning on standard error is in the result too."""

import json
import re

import pytest

from driver import flitwise

LONG_CABLE = "hgx-h100 --set link.cable_m=30"
FILES = {
    "plain.csv": "src,op,dst\n0,load,1\n",
    "extra.csv": "src,op,dst,remark\n0,load,1,hello\n",
    "sizes.csv": "src,dst,bytes,remark\n0,1,64,hello\n",
    "idle.toml": 'base = "crossbar"\n[link]\ncable_m = 7\n[tier1.link]\ncable_m = 2\n',
}


@pytest.mark.parametrize("command, said", [
    (f"describe {LONG_CABLE}", "past its reach"),
    (f"latency {LONG_CABLE}", "past its reach"),
    (f"run {LONG_CABLE} plain.csv", "past its reach"),
    (f"traffic {LONG_CABLE} --pattern pair --load 0.01", "past its reach"),
    (f"collective {LONG_CABLE} all_reduce -e 1K", "past its reach"),
    (f"moe {LONG_CABLE} --tokens 1", "past its reach"),
    ("describe zte-oex", "is a sketch"),
    ("latency zte-oex", "is a sketch"),
    ("describe idle.toml", "link.cable_m: has no effect"),
    ("run crossbar extra.csv", "remark"),
    ("collective crossbar alltoallv -g 2 --sizes sizes.csv", "remark"),
    ("collective crossbar all_gather -g 2 -b 8 -e 8", "rounded to 0"),
    ("latency hgx-h100 --rtl all@switch0", "leaves out switch_core"),
    ("latency crossbar --timeline t.json --record-from 1ms", "--timeline is empty"),
    ("latency hgx-h100 --fault link_down:gpu0.0@1ms", "before any fault struck"),
    ("traffic crossbar --pattern pair --warmup 0ns --duration 10ns", "no operation completed"),
])
def test_the_notes_of_a_result_are_those_that_were_printed(tmp_path, command, said):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    done = flitwise(command, "--json -", cwd=tmp_path)
    notes = json.loads(done.stdout)["notes"]
    assert notes == re.findall(r"^(?:note|warning): (.*)", done.stderr, re.MULTILINE)
    assert sum(said in note for note in notes) == 1


@pytest.mark.parametrize("command", ["describe", "latency"])
def test_an_ordinary_run_has_no_notes(command):
    done = flitwise(command, "hgx-h100 --json -")
    assert (json.loads(done.stdout)["notes"], done.stderr) == ([], "")
