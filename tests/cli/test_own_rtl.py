"""A user's RTL, built by the installed CMake function in a project of its own."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from driver import ROOT, flitwise, simulate, without
from own_rtl import build_project, changed

LINK = (ROOT / "rtl" / "link_controller.sv").read_text()
MORE_LIBRARIES = """
set(link BLOCK link TOP link_controller INCLUDE_DIRS ${FLITWISE_RTL_DIR} PARAMETERS Vcs Frames Beats
  VERILATOR_ARGS -Wno-fatal -Wno-lint SHAPES 2x64x128)
flitwise_add_rtl(mine SOURCES same.sv ${link})
flitwise_add_rtl(piped SOURCES piped.sv ${link})
flitwise_add_rtl(faulty SOURCES faulty.sv ${link})
flitwise_add_rtl(faulty BLOCK arbiter TOP pointer_arbiter SOURCES restless.sv SHAPES 4)
flitwise_add_rtl(ordinary BLOCK arbiter TOP ordinary SOURCES ordinary.sv
  INCLUDE_DIRS ${FLITWISE_RTL_DIR} SHAPES 4)
flitwise_add_rtl(faulty BLOCK allocator TOP pointer_arbiter SOURCES pointer_arbiter.sv SHAPES 4)
"""
ORDINARY = """`timescale 1ns / 1ps
module ordinary (input clk_i, rst_ni, commit_i, input [3:0] request_i, output valid_o, output [1:0] index_o);
  reg [7:0] grants[0:3];
  rr_arbiter u_arbiter (.*);
  always @(posedge clk_i or negedge rst_ni)
    if (!rst_ni) for (int i = 0; i < 4; i++) grants[i] <= #1 0;
    else if (valid_o && commit_i) grants[index_o] <= #1 grants[index_o] + 1;
endmodule
"""
RUN = ["traffic crossbar --duration 1us", {"topology.gpus": 2, "phy.ber": 1e-4}]


def with_registered_frames(text):
    for port, bits in [("rx_valid", 1), ("rx_last", 1), ("rx_beat", 112), ("rx_crc", 32)]:
        register = (f"logic [{bits - 1}:0] {port}_q;\n"
                    f"always_ff @(posedge clk_i) {port}_q <= rst_ni ? {port}_i : 0;\n")
        text = changed(changed(text, f".{port}_i,", f".{port}_i({port}_q),"), "  link_receiver #(",
                       register + "  link_receiver #(")
    return text


@pytest.fixture(scope="module")
def libraries(tmp_path_factory, installed):
    folder = tmp_path_factory.mktemp("own rtl")
    source = folder / "source"
    shutil.copytree(installed / "share/flitwise/examples/own_rtl", source)
    (source / "same.sv").write_text(LINK)
    (source / "ordinary.sv").write_text(ORDINARY)
    (source / "piped.sv").write_text(with_registered_frames(LINK))
    (source / "faulty.sv").write_text(changed(LINK, "rx_control_i[31:24]", "8'b0").replace(
        "offer_valid_i & fits),", "offer_valid_i),"))
    (source / "restless.sv").write_text(changed(
        (source / "pointer_arbiter.sv").read_text(), "endmodule", """int cycles, grants;
        always_ff @(posedge clk_i) begin
          cycles <= cycles + 1;
          grants <= rst_ni ? grants + int'(commit_i && valid_o) : 0;
          if (rst_ni && grants == 300) $finish;
        end endmodule"""))
    with (source / "CMakeLists.txt").open("a") as file:
        file.write(MORE_LIBRARIES)
    return build_project(source, folder / "build", installed)


@pytest.fixture
def there(libraries, tmp_path):
    return dict(env=os.environ | {"FLITWISE_RTL_PATH": f"/nowhere:{libraries}"}, cwd=tmp_path)


def test_it_runs_in_lockstep_by_name_or_by_path(there, libraries):
    by_name = simulate("verify --block all=mine", **there)["blocks"]
    assert [(row["name"], row["shape"]) for row in by_name] == [
        ("arbiter", "4"), ("arbiter", "16"), ("link", "2x64x128"), ("link_peer", "2x64x128")]
    by_path = simulate("verify --shape 4 --block", Path(f"arbiter={libraries}/mine.rtl.so"))["blocks"]
    assert by_path[0]["transfers"] == by_name[0]["transfers"]


def test_the_released_example_still_builds_and_runs(installed, tmp_path):
    library = build_project(ROOT / "tests/released/examples/own_rtl", tmp_path, installed) / "mine.rtl.so"
    rows = simulate("verify --seeds 1 --block", Path(f"arbiter={library}"))["blocks"]
    assert [(row["shape"], row["mismatches"], row["transfers"] > 0) for row in rows] == [
        ("4", 0, True), ("16", 0, True)]


def test_it_runs_inside_a_system(there):
    result = simulate(*RUN, "--rtl link=mine@gpu0 --rtl arbiter=mine --rtl link@gpu1", **there)
    assert result["rtl"]["instances"] == 4
    assert without(result, "host", "rtl") == without(simulate(*RUN), "host", "rtl")


def test_a_link_with_other_timing_passes_only_as_the_peer(there):
    assert simulate("verify --block link_peer=piped", **there)["blocks"][0]["transfers"] > 1000
    flitwise("verify --block link=piped", status=4, **there)
    flitwise("verify --block link_peer=faulty", status=4, **there)


def test_a_mismatch_gives_its_place_a_waveform_and_the_command_that_repeats_it(there):
    done = flitwise("verify --block link=piped --seed 7 --junit junit.xml --json -", status=4, **there)
    first = json.loads(done.stdout)["blocks"][0]["first_mismatch"]
    message = "link, cycle {cycle}: {signal} is {model} in the model and {rtl} in the RTL".format(**first)
    assert message in done.stderr
    assert ElementTree.parse(there["cwd"] / "junit.xml").find(".//failure").get("message") == message

    waves = (there["cwd"] / first["waves"]).read_text()
    rtl, model = re.findall(rf"\$var wire \d+ (port\w+) {first['signal']} ", waves)
    last = {code: int(bits, 2) for bits, code in re.findall(r"^b?([01]+) ?([a-z]+)$", waves, re.MULTILINE)}
    assert (last[model], last[rtl]) == (int(first["model"], 16), int(first["rtl"], 16))

    again = subprocess.run(first["command"], shell=True, capture_output=True, text=True, **there)
    assert again.returncode == 4 and message in again.stderr


def test_a_waveform_has_the_internal_signals_up_to_the_mismatch(there):
    first = simulate("verify --block arbiter=faulty", status=4, **there)["blocks"][0]["first_mismatch"]
    waves = (there["cwd"] / first["waves"]).read_text()
    code = re.search(r"\$var wire +32 (\S+) grants ", waves[waves.index("$scope module internal"):])[1]
    counts = [int(bits, 2) for bits in re.findall(rf"^b([01]+) {re.escape(code)}$", waves, re.MULTILINE)]
    assert counts[-100:] == list(range(counts[-1] - 99, counts[-1] + 1)) and counts[-1] in (300, 301)


def test_every_failing_seed_is_listed_and_no_waveform_replaces_another(there):
    done = flitwise("verify --block link=piped --block link=faulty --seed 3 --seeds 3 --json -", status=4,
                    **there)
    rows = json.loads(done.stdout)["blocks"]
    assert [[failure["seed"] for failure in row["failures"]] for row in rows] == [[3, 4, 5]] * 2
    assert done.stderr.count("failing seeds: 3, 4, 5") == 2
    named = [failure["waves"] for row in rows for failure in row["failures"] if failure["waves"]]
    assert sorted(named) == sorted(file.name for file in there["cwd"].iterdir()) and len(named) >= 2


def test_a_reset_loop_a_timescale_and_delays_are_taken_as_they_are(there):
    assert simulate("verify --block arbiter=ordinary", **there)["blocks"][0]["transfers"] > 1000


def test_rtl_that_never_rests_gets_all_its_stimulus_and_finish_is_a_failure(there):
    result = simulate("verify --block arbiter=faulty", status=4, **there)["blocks"][0]
    assert result["mismatches"] == result["seeds"]
    assert "$finish" in result["first_mismatch"]["message"]


def test_a_mismatch_inside_a_system_does_so_too(there):
    done = flitwise(*RUN, "--rtl link=faulty@gpu1", status=4, **there)
    assert re.search(r"link@gpu1\.0, cycle \d+: ", done.stderr)
    assert (there["cwd"] / re.search("waveform: (.*)", done.stderr)[1]).exists()
    command = re.search("repeat with: (.*)", done.stderr)[1]
    assert subprocess.run(command, shell=True, capture_output=True, text=True, **there).stderr == done.stderr


@pytest.mark.parametrize("arguments, named", [
    (["verify --block allocator=faulty"], "pointer_arbiter has no input iterations_i"),
    (["verify --block allocator=mine"], "mine has no RTL for allocator"),
    (["latency gb200-nvl72 --rtl link=mine@gpu0"], "built for 2x64x128"),
    ([*RUN, "--rtl link=mine --rtl link@gpu0"], "other RTL"),
])
def test_what_does_not_fit_is_refused(arguments, named, there):
    assert named in flitwise(*arguments, status=2, **there).stderr
