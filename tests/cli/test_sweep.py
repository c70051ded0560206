"""flitwise sweep on local cores."""

import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from driver import BINARY, HANG_S, ROOT, command_line, flitwise, simulate
from sweeps import QUICK, SLOW, SMALL, finished, package, rows_of, sweep, wait_until

LATENCY = 'command = "latency"\nsystem = "crossbar"\n'
COLLECTIVE = 'command = "collective"\nsystem = "crossbar"\nname = "all_reduce"\n'
TWO_CASES = '[[case]]\nlabel = "a"\n{}\n[[case]]\nlabel = "b"\n{}'


def in_process(folder, text, program=BINARY):
    (folder / "study.toml").write_text(text)
    return package.sweep(folder / "study.toml", folder / "out", program=program)


def test_each_row_is_the_run_of_its_labels(tmp_path):
    sweep(tmp_path, QUICK, "--jobs 2")
    rows = rows_of(tmp_path / "out")
    assert [(row["link.cable_m"], row["load"], row["seed"]) for row in rows] == [
        (cable, load, seed) for cable in ("1", "30") for load in ("0.2", "0.4", "0.6") for seed in "12"
    ]
    alone = simulate(
        "traffic crossbar --duration 2us --load 0.6 --seed 2", {"topology.gpus": 4, "link.cable_m": 30}
    )
    assert float(rows[-1]["latency_ns.p99"]) == alone["latency_ns"]["p99"]
    assert " ± " in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_sweep_that_is_killed_loses_and_repeats_nothing(how, tmp_path):
    (tmp_path / "study.toml").write_text(SLOW)
    out = tmp_path / "out"
    line = command_line("sweep", tmp_path / "study.toml", "--jobs 1 --out", out)
    with subprocess.Popen(line, start_new_session=True) as first:
        wait_until(lambda: len(finished(out)) >= 3, first)
        os.killpg(first.pid, how)
    before = finished(out)
    assert 3 <= len(before) < 12 and first.returncode in (130, -signal.SIGKILL)
    assert f"{len(before)} are done already" in sweep(tmp_path, SLOW).stderr
    assert before.items() < finished(out).items()
    assert [row["status"] for row in rows_of(out)] == ["ok"] * 12


def test_a_point_runs_again_only_if_its_inputs_or_the_program_have_changed(tmp_path):
    study = 'command = "run"\nsystem = "top.toml"\n[vary]\ntrace = ["a.csv", "b.csv"]'
    (tmp_path / "top.toml").write_text('format = 1\nbase = "base.toml"')
    (tmp_path / "base.toml").write_text('format = 1\nbase = "crossbar"')
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text("src,op,dst\n0,load,1\n")
    program = shutil.copy(BINARY, tmp_path / "flitwise")
    in_process(tmp_path, study, program)
    for name, more, repeated in [
        ("study.toml", "", 0),
        ("b.csv", "0,load,2\n", 1),
        ("base.toml", "\n[link]\ncable_m = 9", 2),
        ("flitwise", "\0", 2),
    ]:
        before = finished(tmp_path / "out")
        with (tmp_path / name).open("a") as file:
            file.write(more)
        runs = in_process(tmp_path, study, program)
        assert len(finished(tmp_path / "out").items() - before.items()) == repeated
    assert list(package.table(runs)["ops.completed"]) == [1, 2]


def test_a_failed_point_is_reported_and_the_others_are_kept(tmp_path):
    study = (
        'command = "latency"\nsystem = ["crossbar", "=no<such>"]\n[vary]\nfault = ["", "gpu_down:gpu1@0ns"]'
    )
    assert "3 of 4 points failed" in sweep(tmp_path, study, status=5).stderr
    rows = rows_of(tmp_path / "out")
    assert [row["status"] for row in rows] == ["ok", "ops_failed", "refused", "refused"]
    assert rows[2]["system"] == "'=no<such>" and "no<such>" in rows[2]["error"]
    sweep(tmp_path, 'expect = "ops_failed"\n' + study.replace(', "=no<such>"', ""))
    assert "did you mean '--load'" in sweep(tmp_path, QUICK.replace("load =", "lode ="), status=2).stderr


def test_cases_tables_of_rows_and_verify_seeds(tmp_path):
    runs = in_process(
        tmp_path,
        """\ufeffcommand = "collective"\r
        system = "hgx-h100"
        [options]
        name = "all_reduce"
        max_bytes = "4K"
        g = 2
        check = true
        [[case]]
        label = "ring"
        algorithm = "ring"
        [[case]]
        label = "slow links"
        link.cable_m = 0.6
        topology.links_per_plane = [1, 1, 1, 1]""",
    )
    rows = package.table(runs)
    assert list(zip(rows["case"], rows["rows.size_bytes"], rows["rows.wrong"])) == [
        (case, size, 0) for case in ("ring", "slow links") for size in (1024, 2048, 4096)
    ]
    assert "busbw" in package.figures(runs)

    runs = in_process(tmp_path, 'command = "verify"\nseeds = [7, 9]\n[options]\nblock = "crc32"\nshape = 8')
    assert [(run.result["seed"], run.result["blocks"][0]["seeds"]) for run in runs] == [(7, 1), (9, 1)]


def test_a_study_pasted_from_a_page_runs_under_an_ascii_locale(tmp_path):
    locale = dict(LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    sweep(tmp_path, QUICK.replace(" ", "\N{NO-BREAK SPACE}"), env=os.environ | locale)
    assert [row["status"] for row in rows_of(tmp_path / "out")] == ["ok"] * 12
    assert "plotly" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    "text, named",
    [
        (QUICK.replace("seeds", "seed"), "did you mean 'seeds'"),
        (QUICK.replace("format = 1", "format = 2"), "this release reads 1"),
        (QUICK.replace('"traffic"', '"sweep"'), "command must be"),
        (QUICK.replace('"traffic"', '"run"'), "run needs a trace"),
        (QUICK.replace("[1, 30]", "[]"), "link.cable_m has no values"),
        (QUICK.replace("step = 0.2", "step = 0"), "does not end"),
        (QUICK.replace("step = 0.2", "by = 0.2"), "either step or factor"),
        (QUICK.replace("seeds = 2", "seeds = 50000"), "limit of 100000 points"),
        (QUICK + 'duration = ["1us"]', "duration is given twice"),
        (QUICK.replace('"2us"', '["1us", "2us"]'), "takes one value"),
        (QUICK + 'ops = ["a.csv"]', "cannot give --ops"),
        (QUICK + "[[case]]\nop = 'load'", "needs a label"),
        (QUICK + "oops", "study.toml: "),
        (QUICK + "link.cable_m = [5, 6]", "link.cable_m is given twice"),
        (QUICK + "hot_share = [0.1]\n--hot-share = [0.2]", "hot-share is given twice"),
        (QUICK + "[settings]\nlink.cable_m = 5", "link.cable_m is given twice"),
        (QUICK + 'set = ["link.cable_m = 5"]', "link.cable_m is given twice"),
        (QUICK + '"link.cable_m=5" = [1]', "is not the name of an option"),
        (QUICK + "tier1.link.cable_m = [5]", "on crossbar, link.cable_m: has no effect"),
        (COLLECTIVE + "[vary]\nn = [5, 20]", "n is varied, but changes no result"),
        (QUICK + 'chip_order = ["forward", "reverse"]', "chip-order is varied, but changes no result"),
        (COLLECTIVE + '[options]\nJ = "r.json"', "cannot give --J"),
        (QUICK + TWO_CASES.format("", 'set = "tier1.link.cable_m=5"'), "link.cable_m: has no effect"),
        (LATENCY + TWO_CASES.format('"phy.ber" = 0\nphy.ber = 1e-9', ""), "phy.ber is given twice in a case"),
        (LATENCY + TWO_CASES.format("dst = { from = 1, to = 3 }", ""), "a range belongs under"),
        (QUICK + TWO_CASES.format('duration = "1us"', 'duration = "3us"'), "every case gives its own"),
        (LATENCY + '[options]\nfault = "x"\n' + TWO_CASES.format('fault = "y"', ""), "by the case 'a'"),
        (COLLECTIVE + '[options]\ne = "4K"\n[vary]\nmax_bytes = ["1K", "2K"]', "e and max-bytes are one"),
        (COLLECTIVE + "[options]\ng = 2\n" + TWO_CASES.format("gpus = 4", ""), "g and gpus are one option"),
        (QUICK + "#" * 2**20, "limit of 1 MiB"),
        (QUICK + "a." * 100_000 + "a = 1", "limit of 32 parts"),
        (QUICK + '"a" . ' * 100_000 + "a = 1", "limit of 32 parts"),
        (QUICK + "".join(f"k{n} = {{ from = 1, to = 99999 }}\n" for n in range(9999)), "100000 points"),
        (QUICK + f"src = {{ from = 1, to = {'9' * 400} }}", "study.toml: "),
        (QUICK + f"src = [{'9' * 5000}]", "study.toml: "),
    ],
    ids=lambda text: text[-40:],
)
def test_a_bad_study_is_refused_before_anything_runs(text, named, tmp_path):
    with pytest.raises(package.InputError, match=named):
        in_process(tmp_path, text)
    assert not (tmp_path / "out").exists()


def test_a_general_setting_may_be_varied_while_a_tier_is_left_to_it(tmp_path):
    study = LATENCY.replace("crossbar", "fat-tree-1024") + "[options]\ndst = 63\ntopology.gpus = 64\n"
    study += "tier1.link.cable_m = 1\n{}[vary]\nlink.cable_m = [1, 30]"
    short, long = in_process(tmp_path, study.format(""))
    assert short.result["time_ns"] < long.result["time_ns"]
    with pytest.raises(package.InputError, match="link.cable_m: has no effect"):
        in_process(tmp_path, study.format("tier2.link.cable_m = 1\n"))


def test_a_varied_setting_outranks_the_tiers_of_a_system_file(tmp_path):
    (tmp_path / "s.toml").write_text('base = "crossbar"\nlink.ns_per_m = 5\ntier1.link.cable_m = 5')
    runs = in_process(tmp_path, LATENCY.replace("crossbar", "s.toml") + "[vary]\nlink.cable_m = [1, 31]")
    short, long = (run.result["latency_ns"]["mean"] for run in runs)
    assert long - short == pytest.approx(4 * 30 * 5, abs=2)


def test_options_may_have_the_names_of_nccl_tests(tmp_path):
    study = COLLECTIVE + '[options]\nngpus = ["0-1", "2-3"]\ne = "1K"\nc = true\nn = 20'
    (run,) = in_process(tmp_path, study)
    assert [(row["size_bytes"], row["wrong"]) for row in run.result["rows"]] == [(1024, 0)] * 2


def test_a_list_of_backgrounds_runs_them_all(tmp_path):
    study = LATENCY + '[options]\ntopology.gpus = 4\nbackground = ["incast:0.2", "uniform:0.1"]'
    (run,) = in_process(tmp_path, study)
    both = "--background incast:0.2 --background uniform:0.1"
    alone = simulate("latency crossbar", both, {"topology.gpus": 4})
    assert run.result["link"] == alone["link"]


def test_notes_reach_the_table_the_report_and_stderr_also_from_finished_points(tmp_path):
    (tmp_path / "t.csv").write_text("src,op,dst,colour\n0,load,1,red\n")
    study = 'command = "run"\nsystem = "crossbar"\ntrace = "t.csv"\n[settings]\nlink.medium = "copper"\n'
    for progress in ("2 points\n", "2 are done already"):
        stderr = sweep(tmp_path, study + "[vary]\nlink.cable_m = [1, 100]").stderr
        assert progress in stderr
        notes = [row["notes"] for row in rows_of(tmp_path / "out")]
        assert ["colour" in each for each in notes] == [True, True]
        assert ["past its reach" in each for each in notes] == [False, True]
        for text in (stderr, (tmp_path / "out/report.html").read_text()):
            assert text.count("is not part of the format") == text.count("past its reach") == 1
        assert "link.reach_m (link.cable_m=100)" in stderr
    assert "past its reach" in flitwise("report out --out again.html", cwd=tmp_path).stderr


@pytest.mark.parametrize(
    "study, choices, victim",
    [
        ("s.toml", 'command = "run"\nsystem = "crossbar"\ntrace = "out/results.csv"', "results.csv"),
        ("s.toml", 'command = "run"\nsystem = "crossbar"\ntrace = ["a.csv", "link.csv"]', "results.csv"),
        (
            "s.toml",
            'command = "moe"\nsystem = "crossbar"\noptions.expert_load = "out/sweep.json"',
            "sweep.json",
        ),
        ("s.toml", 'command = "latency"\nsystem = "top.toml"', "report.html"),
        ("out/sweep.json", LATENCY, "sweep.json"),
    ],
)
def test_no_input_is_overwritten(study, choices, victim, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / victim).write_text("src,op,dst\n0,load,1\n")
    (tmp_path / "link.csv").symlink_to("out/results.csv")
    (tmp_path / "top.toml").write_text('base = "out/middle.toml"')
    (tmp_path / "out/middle.toml").write_text('base = "report.html"')
    (tmp_path / study).write_text(choices)
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    with pytest.raises(package.InputError, match="would overwrite the input"):
        package.sweep(tmp_path / study, tmp_path / "out", program=BINARY)
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before


def test_a_write_that_fails_is_status_1_and_leaves_the_older_file(tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    sweep(tmp_path, LATENCY)
    before = {path: path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file()}
    assert "report.html" in sweep(tmp_path, LATENCY, status=1, preexec_fn=small_disk).stderr
    assert {path: path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file()} == before

    with open("/dev/full", "w") as full:
        line = command_line("sweep study.toml --out out")
        done = subprocess.run(line, cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "cannot write to standard output" in done.stderr


def test_the_interval_is_students():
    from flitwise.curves import interval

    # t(0.975, 2) = 4.303
    assert interval([1, 2, 3]) == (2, pytest.approx(4.303 / 3**0.5, rel=1e-3))


@pytest.mark.parametrize(
    "freedom, tabled", [(1, 12.706), (2, 4.303), (9, 2.262), (30, 2.042), (10**5, 1.960)]
)
def test_intervals_use_the_tabled_values_of_students_t(freedom, tabled):
    assert package.curves.student_t(freedom) == pytest.approx(tabled, rel=5e-4)


@pytest.mark.parametrize(
    "study", sorted((ROOT / "scripts/studies").glob("*.toml")), ids=lambda path: path.stem
)
def test_a_shipped_study_expands_and_has_its_picture_in_the_manual(study):
    assert len(package.study.read_study(study).points) > 1
    assert f"(pictures/{study.stem}.png)" in (ROOT / "docs/studies.md").read_text()


def test_a_local_sweep_has_no_socket_and_when_told_to_end_does_not_wait_for_its_points(tmp_path):
    (tmp_path / "study.toml").write_text(SMALL.format(duration="100s", gpus=4))
    process = subprocess.Popen(
        command_line("sweep study.toml --out out --jobs 1"),
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    wait_until(
        lambda: any("--json=-" in each.cmdline() for each in psutil.Process(process.pid).children()), process
    )
    family = [process.pid, *(child.pid for child in psutil.Process(process.pid).children())]
    opened = [os.path.realpath(path) for pid in family for path in Path(f"/proc/{pid}/fd").iterdir()]
    process.terminate()
    assert [name for name in opened if "socket:" in name] == []
    assert process.wait(HANG_S) == 130
    assert {row["status"] for row in rows_of(tmp_path / "out")} == {"not_run"}


def test_sizes_are_numbers_and_a_report_of_the_folder_keeps_the_title(tmp_path):
    text = 'title = "a\\rb"\ncommand = "latency"\nsystem = "crossbar"\nplot = ["time_ns", "distribution"]\n'
    done = sweep(tmp_path, text + '[vary]\nbytes = ["64", "1K", "4KiB", 256]\n[[case]]\nlabel = "x\\ry"')
    assert "no result has data for the figure 'distribution'" in done.stderr
    assert [row["case"] for row in rows_of(tmp_path / "out")] == ["x\ry"] * 4
    (curve,) = package.figures(package.read_runs(tmp_path / "out"), ["time_ns"])["time_ns"].data
    assert curve.x == (64, 256, 1024, 4096)
    flitwise("report out --out again.html", cwd=tmp_path)
    assert b"<h1>a\rb</h1>" in (tmp_path / "again.html").read_bytes()


def test_too_many_points_to_draw_still_show_every_value():
    runs = [package.runs.Run({"load": load, "core": core}, 1, "ok") for load in range(13) for core in "ab"]
    shown = package.drawing.first_seeds(runs)
    assert len(shown) == 24
    assert [len({run.labels[key] for run in shown}) for key in ("load", "core")] == [13, 2]
