"""flitwise verify: the regression, its reports and its vectors."""

import json
import signal
import subprocess
from xml.etree import ElementTree

import pytest

from driver import ROOT, command_line, flitwise, handles_interrupts, simulate, without


def listed():
    return simulate("verify --list")["blocks"]


@pytest.mark.parametrize("compare", ["lockstep", "contract"])
def test_every_block_agrees_with_its_rtl_and_meets_its_contract(compare, tmp_path):
    result = simulate("verify --seed 101 --compare", compare, "--junit", tmp_path / "junit.xml")
    assert [(row["name"], row["shape"]) for row in result["blocks"]] == [
        (row["name"], row["shape"]) for row in listed()
        if compare == "lockstep" or row["name"] != "link_peer"]
    assert all(min(row["cover"].values()) >= row["seeds"] for row in result["blocks"])
    assert all(row["mismatches"] == 0 and row["transfers"] > 1000 for row in result["blocks"])
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    assert (suite.get("failures"), len(suite)) == ("0", len(result["blocks"]))


def test_a_seed_repeats_its_run_and_another_differs():
    first, again, other = (without(simulate("verify --block link --seeds 1 --seed", seed), "host", "seed")
                           for seed in (5, 5, 6))
    assert first == again != other


def test_ctrl_c_ends_a_long_run_with_its_report(tmp_path):
    line = command_line("verify --block allocator --shape 72 --cycles 10000000 --json -")
    with subprocess.Popen(line, stdout=subprocess.PIPE) as run:
        while not handles_interrupts(run.pid):
            assert run.poll() is None
        run.send_signal(signal.SIGINT)
        assert json.loads(run.communicate(timeout=60)[0])["status"] == "interrupted"
    assert run.returncode == 130


def test_a_run_that_transfers_nothing_fails():
    done = flitwise("verify --block resequencer --cycles 1 --seeds 1 --json -", status=4)
    assert "nothing was transferred" in done.stderr
    assert json.loads(done.stdout)["status"] == "check_failed"


def test_a_short_run_names_the_cover_points_that_it_leaves_out():
    done = flitwise("verify --block queues --shape 216x4096 --cycles 3000")
    assert "0 of 2" in done.stdout and "too short to hit all_queues_fill_it_twice" in done.stdout


@pytest.mark.parametrize("options, named", [
    ("--compare cycles", "neither lockstep nor contract"),
    ("--block link_peer --shape 3x16x128 --vectors out", "a contract expects no particular outputs"),
    ("--block lnik", "did you mean 'link'"),
    ("--block allocator --shape 7", "allocator 2, 5"),
    ("--block link=", "must follow"),
    ("--block link=absent", "absent.rtl.so"),
    ("--seeds 0", "--seeds"),
    ("--list --seeds 3", "no effect"),
    ("--block link --vectors out", "one run"),
    ("--junit /no/such/folder/junit.xml", "cannot write"),
])
def test_bad_options_are_refused(options, named, tmp_path):
    assert named in flitwise("verify", options, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("block", ["arbiter", "rs_encoder", "link"])
def test_vectors_replay_under_icarus_and_a_changed_one_fails(block, tmp_path):
    shape = next(row["shape"] for row in listed() if row["name"] == block)
    flitwise("verify --cycles 3000 --block", block, "--shape", shape, "--vectors", tmp_path)
    subprocess.run(["iverilog", "-g2012", "-DSYNTHESIS", "-y", ROOT / "rtl", "-Y", ".sv", "-o", "replay",
                    f"{block}_replay.sv"], cwd=tmp_path, check=True)

    def replay():
        return subprocess.run(["vvp", "replay"], cwd=tmp_path, capture_output=True, text=True)

    assert "vectors passed" in replay().stdout
    vectors = tmp_path / f"{block}.vectors"
    text = vectors.read_text().rstrip()
    vectors.write_text(f"{text[:-1]}{int(text[-1], 16) ^ 1:x}\n")
    assert replay().returncode != 0
