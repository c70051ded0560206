"""`collective --compare` reads what nccl-tests prints, and `calibrate` fits software costs to it."""

import re
import tomllib

import pytest

from driver import flitwise, shared_data, simulate

SIZES = [2**power for power in range(10, 21)]
# By collective: its operation, its root, whether it counts one rank's block, and its bus factor on 4 ranks.
PROGRAMS = {
    "all_reduce": ("sum", -1, False, 1.5), "all_gather": ("none", -1, True, 0.75),
    "reduce_scatter": ("sum", -1, True, 0.75), "broadcast": ("none", 1, False, 1),
    "reduce": ("sum", 1, False, 1), "alltoall": ("none", -1, True, 0.75), "sendrecv": ("sum", -1, False, 1),
    "gather": ("none", 1, True, 0.75)}
MESSAGE = "node0:77:91 [0] NCCL INFO Connected all rings\n"


def log(name, times, layout="new", graph=0, checks=True):
    """`layout` is new, unnamed, or old, which has only the columns that a collective uses."""
    op, root, has_blocks, factor = PROGRAMS[name]
    columns = {"redop": op, "root": root}
    if layout == "old":
        columns = {"all_reduce": {"redop": op}, "reduce_scatter": {"redop": op}, "alltoall": {"redop": ""},
                   "broadcast": {"root": root}, "reduce": columns}.get(name, {})
    lines = [f"# Collective test starting: {name}_perf"] * (layout == "new")
    lines += [f"# nThread 1 nGpus 1 minBytes 8 warmup iters: 5 iters: 20 agg iters: 1 graph: {graph}", "#"]
    lines += [f"#  Rank {rank} Group 0 Pid 7{rank} on node0 device {rank} [0x1b] GPU" for rank in range(4)]
    lines += [f"#  size count type {' '.join(columns)}" + " time algbw busbw #wrong" * 2]
    for size, us in times.items():
        figures = f"{us:.2f} {size / us / 1e3:.2f} {factor * size / us / 1e3:.2f}"
        wrong = ["0" if checks else "N/A", "0" if checks and name not in ("alltoall", "sendrecv") else "N/A"]
        count = size // (16 if has_blocks else 4)
        lines.append(f"  {size} {count} float {' '.join(map(str, columns.values()))}"
                     f"   {figures} {wrong[0]}  {figures} {wrong[1]}")
    return "\n".join([*lines, "# Out of bounds values : 0 OK", "# Avg bus bandwidth : 1", ""])


TIMES = {0: 3.0, 4096: 10.5, 65536: 12.25}


@pytest.fixture
def compare(tmp_path):
    def run(text, *options, name="run.log", **keywords):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        command = flitwise if "status" in keywords else simulate
        return command("collective hgx-h100", *options, "--compare", tmp_path / name, **keywords)

    return run


def measured(result):
    return [(row["collective"], row["ranks"], row["size_bytes"], row["measured_us"])
            for row in result["rows"]]


@pytest.mark.parametrize("layout", ["new", "unnamed", "old"])
def test_several_tests_in_a_file_are_told_apart_and_run_as_they_would_alone(compare, layout):
    names = [name for name in PROGRAMS if layout == "new" or name != "gather"]
    result = compare("".join(log(name, TIMES, layout) for name in names))
    assert measured(result) == [(name, 4, size, TIMES[size]) for name in names for size in (4096, 65536)]
    (alone,) = simulate("collective hgx-h100 reduce -g 4 -r 1 -b 64K -e 64K")["rows"]
    row = result["rows"][2 * names.index("reduce") + 1]
    assert row["time_us"] == pytest.approx(alone["time_us"], rel=0.002)
    assert row["error_percent"] == pytest.approx(100 * (row["time_us"] / 12.25 - 1))


@pytest.mark.parametrize("spoil", [
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: "".join(f"[1,0]<stdout>:{line}" for line in text.splitlines(True)),
    lambda text: "".join(f" 0: {line}" for line in text.splitlines(True)),
    lambda text: "$ srun ./build/all_reduce_perf -b 8\nNCCL version 2.27.3+cuda12.9\n" + text + "$ exit\n",
    lambda text: "".join(f"[prterun-node0-1@1,0]<stdout>:{line}" for line in text.splitlines(True)),
    lambda text: "".join(f"2026-01-02T03:04:05.6Z {line}" for line in text.splitlines(True)),
    lambda text: "+ for test in all_gather_perf all_reduce_perf\n" + text.replace("node0", "gpu_perf01"),
    lambda text: text.replace("\n  65536", "\n7 more processes of reduce_perf have sent help\n  65536"),
    lambda text: text.replace("-1   ", "-1[2026-01-02 03:04:05] " + MESSAGE + "   "),
    lambda text: text.replace("\n", "\n" + MESSAGE),
    lambda text: text.replace("-1   ", "-1" + MESSAGE + MESSAGE + "   ")])
def test_a_log_as_it_is_saved_gives_the_same_rows(compare, spoil):
    text = log("all_reduce", TIMES, "unnamed")
    assert measured(compare(spoil(text))) == measured(compare(text))


def test_a_log_says_whether_it_used_graphs(compare):
    result = compare(log("all_reduce", TIMES) + log("all_reduce", TIMES, graph=20), "-e 4K")
    assert [(row["launch"], row["launch_us"]) for row in result["rows"]] == [("stream", 3.6), ("graph", 1)]


def test_a_row_that_is_cut_short_is_left_out_with_a_note(compare):
    result = compare(log("all_reduce", TIMES).split("12.25")[0])
    assert len(result["rows"]) == 1 and "run.log:11: the row is cut short" in result["notes"][0]


def test_a_collective_that_the_columns_do_not_tell_needs_a_name(compare):
    text = log("alltoall", TIMES, "unnamed", checks=False)
    assert "all_gather or alltoall" in compare(text, status=2).stderr
    for result in (compare(text, "alltoall"), compare(text, name="alltoall.txt"),
                   compare("# alltoall_perf\n" + text)):
        assert result["rows"][0]["collective"] == "alltoall"


@pytest.mark.parametrize("change, options, named", [
    (("10.50", "nan"), "", "run.log:10: 'nan' is no time"), (("float", "posit"), "", "run.log:9"),
    (("Group 0", "Group 1"), "", "NCCL_TESTS_SPLIT"), (("agg iters: 1", "agg iters: 8"), "", "--agg_iters"),
    ((" time ", " cputime "), "", "--report_cputime"), (("algbw", ""), "", "has no rows"),
    (("Pid", ""), "", "give --gpus"), (("", ""), "--set topology.gpus=2", "4 ranks ran this"),
    (("", ""), "-g 8", "--gpus names 8"), (("", ""), "broadcast", "not of broadcast"),
    (("", ""), "-d half", "has no effect"), (("", ""), "-b 1M", "no row from")])
def test_what_cannot_be_compared_is_refused(compare, change, options, named):
    assert named in compare(log("all_reduce", TIMES).replace(*change), options, status=2).stderr


@pytest.mark.parametrize("name", ["all_reduce", "all_gather", "alltoall"])
def test_published_logs_are_read(compare, name):
    path = shared_data(f"measured/nccl_logs/a100_{name.replace('_', '')}.log")
    assert [row[:3] for row in measured(compare(path.read_bytes(), "-b 1K -e 1K"))] == [(name, 8, 1024)]


def machine_log(path, costs, names=("all_reduce", "alltoall"), sizes=SIZES, system="hgx-h100"):
    def times(name):
        rows = simulate("collective", system, name, "-g 4 -b", sizes[0], "-e", sizes[-1], costs)["rows"]
        return {row["size_bytes"]: row["time_us"] for row in rows}

    path.write_text("".join(log(name, times(name)) for name in names))
    return path


def test_a_fit_finds_the_costs_of_a_machine_and_leaves_its_hardware(tmp_path):
    costs = {"collective.launch_ns": 9000, "collective.p2p_launch_ns": 15000, "collective.ll_share": 0.3}
    measurements = machine_log(tmp_path / 'my "own".log', costs)
    (tmp_path / "board.toml").write_text('base = "hgx-h100"\n')
    (tmp_path / "out").mkdir()
    report = flitwise("calibrate board.toml", measurements, "--out out/mine.toml --set topology.gpus=4",
                      cwd=tmp_path).stdout
    assert float(re.search(r"7 rows were left out of the fit: mean error ([\d.]+)%", report)[1]) < 2

    mine = tmp_path / "out" / "mine.toml"
    fitted = tomllib.loads(mine.read_text())["collective"]
    assert fitted["launch_ns"]["value"] == pytest.approx(9000, rel=0.1)
    assert fitted["p2p_launch_ns"]["value"] == pytest.approx(15000, rel=0.05)
    assert fitted["host_ns"]["value"] == 0 and 'my "own".log' in fitted["launch_ns"]["fitted"]
    before, after = ({row["key"]: row for row in simulate("describe", *system)["settings"]}
                     for system in (["hgx-h100", {"topology.gpus": 4}], [mine]))
    changed = [row for key, row in after.items() if row["value"] != before[key]["value"]]
    assert all(row["key"].startswith("collective.") and row["origin"] == "fitted" for row in changed)
    unseen = machine_log(tmp_path / "unseen.log", costs, ["all_gather"])
    assert max(abs(row["error_percent"])
               for row in simulate("collective", mine, "--compare", unseen)["rows"]) < 5


def test_a_host_that_cannot_keep_up_is_told_from_a_long_launch(tmp_path):
    costs = {"collective.host_ns": 30000, "collective.host_channel_ns": 1000}
    measurements = machine_log(tmp_path / "slow.log", costs, ["all_reduce"])
    flitwise("calibrate hgx-h100", measurements, "--out", tmp_path / "mine.toml")
    fitted = tomllib.loads((tmp_path / "mine.toml").read_text())["collective"]
    assert [fitted[key]["value"] for key in ("host_ns", "host_channel_ns")] == pytest.approx([30000, 1000],
                                                                                             rel=0.05)


def test_a_graph_launch_is_fitted_beside_a_cost_that_is_set(tmp_path):
    rows = simulate("collective hgx-h100 all_reduce -g 4 -e 64K -G 1",
                    {"collective.graph_launch_ns": 12000})["rows"]
    (tmp_path / "run.log").write_text(log("all_reduce", {row["size_bytes"]: row["time_us"] for row in rows},
                                          graph=1))
    flitwise("calibrate hgx-h100 run.log --out mine.toml --set collective.poll_ns=150", cwd=tmp_path)
    fitted = tomllib.loads((tmp_path / "mine.toml").read_text())["collective"]
    assert fitted["graph_launch_ns"]["value"] == pytest.approx(12000, rel=0.02) and fitted["poll_ns"] == "150"


@pytest.mark.parametrize("times, named", [
    ({size: size / 900e3 for size in (2**17, 2**18, 2**19, 2**20)}, "cannot be of hgx-h100"),
    ({2**10: 9, 2**11: 9, 2**27: 3000}, "took 3000 us"), ({2**10: 9, 2**11: 9}, "at least 3 sizes")])
def test_a_log_that_cannot_be_this_hardware_gives_no_file(tmp_path, times, named):
    (tmp_path / "run.log").write_text(log("broadcast", times))
    done = flitwise("calibrate hgx-h100 run.log --out mine.toml", cwd=tmp_path, status=2)
    assert named in done.stderr and not (tmp_path / "mine.toml").exists()


def test_a_log_is_not_overwritten(tmp_path):
    (tmp_path / "run.log").write_text(log("broadcast", TIMES))
    flitwise("calibrate hgx-h100 run.log --out run.log", cwd=tmp_path, status=2)
    assert (tmp_path / "run.log").read_text() == log("broadcast", TIMES)
