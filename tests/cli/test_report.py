"""flitwise report, as a browser shows it."""

import json
import resource
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from driver import ROOT, flitwise
from sweeps import package, rows_of, sweep
from workloads import ALL_REDUCE, COLLECTIVE, COMPUTE, node, write_chakra

HOSTILE = "<img src=x onerror=window.ran=1><b>bold</b> & co.toml"


@pytest.fixture
def browser():
    options = webdriver.ChromeOptions()
    for argument in [
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--window-size=1200,900",
    ]:
        options.add_argument(argument)
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


def test_every_figure_is_drawn_offline_with_units_and_text_stays_text(tmp_path, browser):
    system = tmp_path / "<" / "script>" / HOSTILE.replace("/", "")
    system.parent.mkdir(parents=True)
    system.write_text('format = 1\nbase = "ualink-72"\n[topology]\ngpus = 4')
    runs = [
        ["traffic", system, "--load 0.3 --duration 4us"],
        ["traffic", system, "--load 0.6 --duration 4us --fault lane_down:gpu0.0@3us"],
        ["collective hgx-h100 all_reduce -g 2 -e 64K"],
        ["run hgx-h100", ROOT / "traces/ring.goal"],
    ]
    for index, run in enumerate(runs):
        flitwise(*run, "--json", tmp_path / f"{index}.json")
    flitwise("report", *sorted(tmp_path.glob("*.json")), "--out", tmp_path / "report.html")

    browser.get((tmp_path / "report.html").as_uri())
    figures = browser.execute_script(
        """return Object.fromEntries([...document.querySelectorAll('.figure')].map(
        each => [each.id, {marks: each.querySelectorAll('.point, .js-line, .hm image').length,
                           axes: [...each.querySelectorAll('.xtitle, .ytitle, .cbtitle')].map(
                               title => title.textContent)}]))"""
    )
    assert {
        "waterfall",
        "hops",
        "load",
        "distribution",
        "busbw",
        "link_use",
        "stalls",
        "goodput",
        "ranks",
    } <= set(figures)
    for name, figure in figures.items():
        assert figure["marks"] > 0 and any("(" in title for title in figure["axes"]), name
    assert system.stem in browser.find_element("tag name", "table").text
    assert system.stem in browser.find_element("id", "hops").get_attribute("textContent")
    assert browser.execute_script("return [window.ran, performance.getEntriesByType('resource').length]") == [
        None,
        0,
    ]
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


@pytest.mark.parametrize(
    "content, named",
    [
        ("{", "is not JSON"),
        ("[]", "is not what --json"),
        (json.dumps({"format": "flitwise-result", "version": 2}), "has version 2"),
        (json.dumps({"format": "flitwise-result", "version": 1}), "is damaged"),
        ("[" + "[]," * 6_000_000 + "[]]", "limit of 4194304 values"),
    ],
    ids=lambda text: text[-20:],
)
def test_what_is_no_result_is_refused(content, named, tmp_path):
    (tmp_path / "r.json").write_text(content)
    assert named in flitwise("report r.json --out r.html", status=2, cwd=tmp_path).stderr
    assert "overwrite" in flitwise("report r.json --out r.json", status=2, cwd=tmp_path).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["r.json"]


def test_a_file_without_end_is_refused_in_little_memory(tmp_path):
    def little_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (500_000_000, 500_000_000))

    for command, limit in [("report", "128 MiB"), ("sweep", "1 MiB")]:
        done = flitwise(command, "/dev/zero --out", tmp_path / "out", status=2, preexec_fn=little_memory)
        assert f"limit of {limit}" in done.stderr


def test_unknown_exposed_communication_is_noted_and_not_drawn(tmp_path):
    for name, waits in [("tied", [2]), ("loose", [])]:
        nodes = [
            node(1, COMPUTE, us=1, is_cpu_op=True),
            node(2, COMPUTE, [1], us=100, stream=7),
            node(3, COLLECTIVE, [1, *waits], comm_type=ALL_REDUCE, comm_size=4096, stream=20),
        ]
        write_chakra(tmp_path / name, [nodes] * 2)
    sweep(tmp_path, 'command = "run"\nsystem = "crossbar"\ntrace = ["tied", "loose"]')
    note = "exposed communication is unknown"
    assert [note in row["notes"] for row in rows_of(tmp_path / "out")] == [False, True]
    assert note in (tmp_path / "out/report.html").read_text()
    runs = package.read_runs(tmp_path / "out")
    assert [bar.y for bar in package.figures(runs)["ranks"].data] == [("trace=tied",)] * 2
    assert "ranks" not in package.figures(runs[1:])


def test_only_runs_of_the_same_inputs_and_program_are_seeds(tmp_path):
    for name, seed, size in [("a", 1, 8), ("b", 2, 8), ("c", 3, 4096), ("d", 4, 4096)]:
        (tmp_path / "t.csv").write_text(f"src,op,dst,bytes\n0,put,1,{size}\n")
        flitwise(f"run crossbar t.csv --seed {seed} --json {name}.json", cwd=tmp_path)
    rebuilt = json.loads((tmp_path / "d.json").read_text())
    rebuilt["host"]["commit"] = "another"
    (tmp_path / "d.json").write_text(json.dumps(rebuilt))
    a, b, c, d = (run.name for run in package.read_runs(*(tmp_path / f"{name}.json" for name in "abcd")))
    assert a == b and len({a, c, d}) == 3


def hops_of(folder, *runs):
    """For each place of the figure, its time in each run."""
    for index, run in enumerate(runs):
        flitwise(*run, "--json", folder / f"{index}.json")
    figure = package.figures(package.read_runs(*sorted(folder.glob("*.json"))))["hops"]
    return {bar.name: bar.x for bar in figure.data}


def test_a_longer_cable_grows_in_its_own_place_both_ways(tmp_path):
    system = tmp_path / "uneven.toml"
    system.write_text(
        'base = "crossbar"\nlink = { cable_m = 1, ns_per_m = 5 }\n[topology]\nkind = "custom"\ngpus = 2\n'
        'links = ["gpu0 switch0", "switch0 switch1", "gpu1 switch1 tier2"]'
    )
    hops = hops_of(tmp_path, ["latency", system], ["latency", system, {"tier2.link.cable_m": 31}])
    assert {place: after - before for place, (before, after) in hops.items()} == pytest.approx(
        dict(GPUs=0, memory=0, cable1=0, hop1=0, cable2=0, hop2=0, cable3=2 * 30 * 5), abs=1e-6
    )


def test_responses_over_routes_of_several_lengths_keep_their_own_places(tmp_path):
    run = ["traffic fat-tree-1024 --op load --load 0.1 --duration 1us", {"topology.gpus": 64}]
    hops = hops_of(tmp_path, run, [*run, {"link.cable_m": 2}])
    assert hops["response cable1"] > hops["response cable4"] and hops["cable1"] > hops["cable4"]


def test_a_report_spares_the_files_of_a_sweep_and_writes_through_links_and_pipes(tmp_path):
    sweep(tmp_path, 'command = "latency"\nsystem = "crossbar"')
    for path in (tmp_path / "out/sweep.json", *(tmp_path / "out/points").iterdir()):
        assert "overwrite" in flitwise("report", tmp_path / "out", "--out", path, status=2).stderr
    (tmp_path / "private.html").touch(0o600)
    (tmp_path / "link.html").symlink_to("private.html")
    flitwise("report out --out link.html", cwd=tmp_path)
    assert (tmp_path / "private.html").stat().st_mode & 0o777 == 0o600
    piped = flitwise("report out --out /dev/fd/1", cwd=tmp_path).stdout
    assert piped == (tmp_path / "private.html").read_text()
