"""flitwise report: its inputs, labels and numbers."""

import json
import resource

import pytest

from driver import flitwise, simulate, without
from sweeps import package, rows_of, sweep
from workloads import ALL_REDUCE, COLLECTIVE, COMPUTE, node, write_chakra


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


def names_of(folder, *runs):
    for index, run in enumerate(runs):
        flitwise(*run, "--json", folder / f"{index}.json")
    return [run.name for run in package.read_runs(*sorted(folder.glob("*.json")))]


@pytest.mark.parametrize(
    "runs, names",
    [
        (
            ["ualink-72", "ualink-72 --set link.medium=cpo"],
            ["ualink-72, link.medium=copper", "ualink-72, link.medium=cpo"],
        ),
        (
            ["crossbar", "crossbar --set link.protocol=ualink"],
            ["crossbar, link.protocol=none", "crossbar, link.protocol=ualink"],
        ),
        (["fat-tree-1024", "crossbar --set link.cable_m=3"], ["fat-tree-1024", "crossbar, link.cable_m=3"]),
        (["crossbar", "fat-tree-1024 --set phy.ber=0"], ["crossbar", "fat-tree-1024, phy.ber=0"]),
        (["crossbar", "crossbar --op store"], ["crossbar, op=load", "crossbar, op=store"]),
        (["crossbar", "crossbar --op load --seed 2"], ["crossbar", "crossbar"]),
        (
            ["crossbar --bytes 4K", "crossbar --bytes 4096 --seed 2", "crossbar --bytes 1000"],
            ["crossbar, bytes=4 KiB", "crossbar, bytes=4 KiB", "crossbar, bytes=1000 B"],
        ),
        (["crossbar", "crossbar --bytes 1K"], ["crossbar, bytes=256 B", "crossbar, bytes=1 KiB"]),
    ],
    ids=lambda each: each[-1],
)
def test_labels_name_what_the_user_changed(runs, names, tmp_path):
    assert names_of(tmp_path, *(["latency", run, {"topology.gpus": 64}] for run in runs)) == names


def test_a_setting_that_one_run_gives_is_no_label_of_a_run_in_which_it_follows(tmp_path):
    changes = [{}, {"link.protocol": "ualink"}, {"phy.lane_gbit_per_s": 50}]
    names = names_of(tmp_path, *(["latency crossbar", each] for each in changes))
    assert ["lane_gbit_per_s" in name for name in names] == [True, False, True]


def test_a_study_plots_energy_and_settings_and_counts_a_default_as_a_value(tmp_path):
    plot = ["config.settings.link.reach_m", "energy.link_watts", "energy.pj_per_payload_bit"]
    study = f'command = "traffic"\nsystem = "crossbar"\nplot = {plot}\n'
    study += '[options]\nduration = "1us"\ntopology.gpus = 4\nlink.serdes_pj_per_bit = 5\n'
    sweep(tmp_path, study + '[vary]\nlink.reach_m = [4, 500]\nload = [0.2, ""]')
    assert not any(key.startswith("config") for key in rows_of(tmp_path / "out")[0])
    runs = package.read_runs(tmp_path / "out")
    figures = package.figures(runs, plot)
    assert list(figures)[:3] == plot
    assert [(line.x, line.y) for line in figures[plot[0]].data] == [
        ((0.2, 0.5), (run.result["config"]["settings"]["link.reach_m"],) * 2) for run in runs[::2]
    ]
    assert [figures[name].layout.yaxis.title.text for name in plot] == [
        "Link reach (m)",
        "Link power (W)",
        "Energy per payload bit (pJ)",
    ]


def test_a_result_without_the_table_of_faults_has_them_from_its_options():
    run = "traffic crossbar --duration 4us --fault lane_down:gpu0.0@1us+1.5us --fault ber=1e-9:gpu1.0@900ns"
    result = simulate(run, {"topology.gpus": 4}, status=None)
    events = package.events.events_of(result)
    assert [event.places for event in events if event.phase == "fault"] == [["gpu1.0"], ["gpu0.0"]]
    assert package.events.events_of(without(result, "faults")) == events
