"""Input beyond the limits is refused, in little memory."""

import gzip
import resource
import subprocess

import pytest

from driver import flitwise, simulate

MIB = 1 << 20


def refusal(*arguments, mib=512, **keywords):
    def confine():
        resource.setrlimit(resource.RLIMIT_AS, (mib * MIB, mib * MIB))
    return flitwise(*arguments, status=2, preexec_fn=confine, **keywords).stderr


@pytest.mark.parametrize("format, head, line, named", [
    ("native", "", "", "only empty lines"),
    ("native", "", "y", "found no header"),
    ("native", "src,op", "# a comment", "only empty lines"),
    ("native", 'src,op\n0,"', "y", "never closed"),
    ("goal", "/*", "y", "only empty lines"),
    ("htsim", "Nodes 2", "", "only empty lines"),
])
def test_endless_input_is_refused(format, head, line, named):
    source = ["sh", "-c", 'echo "$0"; exec yes "$1"', head, line]
    with subprocess.Popen(source, stdout=subprocess.PIPE) as pipe:
        assert named in refusal("run crossbar - --format", format, stdin=pipe.stdout)


@pytest.mark.parametrize("command, name, head, line, named", [
    ("run crossbar", "t.csv", b"src,op,dst\n", b"0,load,1\n", "200 times its size"),
    ("run crossbar", "s.goal", b"num_ranks 2\nrank 0 {\n", b"calc 1\n", "200 times its size"),
    ("run crossbar", "m.cm", b"Nodes 2\nConnections 1\n", b"0->1 start 0 size 8\n", "200 times its size"),
    ("run crossbar --replicate 2", "t.0.et", b"\0", b"\2\10\1", "200 times its size"),
    ("run crossbar --bytes 1M", "a.xml", b"<algo>", b"<a/>", "32 MiB"),
    ("moe crossbar --expert-load", "e.json", b"[", b"0,", "32 MiB"),
    ("describe", "s.toml", b"a = [", b"0,", "1 MiB"),
])
def test_a_gzip_bomb_is_refused_before_it_is_parsed(tmp_path, command, name, head, line, named):
    path = tmp_path / f"{name}.gz"
    path.write_bytes(gzip.compress(head) + gzip.compress(line * (MIB // len(line))) * 238)
    assert named in refusal(command, path, mib=256)


@pytest.mark.parametrize("command, name, head, piece, count, named", [
    ("run crossbar --bytes 1M", "a.xml", b"<algo>", b"<a/>x", 6 * MIB, "524288 tags"),
    ("moe crossbar --expert-load", "e.json", b"[", b"0,", 15 * MIB, "4194304 values"),
    ("run crossbar", "s.goal", b"num_ranks 2\nrank 0 {\ncalc 1", b"\n", 32 * MIB + 1, "33554432 lines"),
    ("run crossbar --replicate 64", "t.0.et", b"\0", b"\2\10\1", MIB, "33554432 operations"),
])
def test_too_many_items_are_refused_at_once(tmp_path, command, name, head, piece, count, named):
    (tmp_path / name).write_bytes(head + piece * count)
    assert named in refusal(command, tmp_path / name, mib=256)


FILES = {
    "long line": ("run crossbar", "t.csv", "x" * 2 * MIB, "1 MiB"),
    "columns": ("run crossbar", "t.csv", "src,op" + ",x" * 2000, "1024 columns"),
    "long id": ("run crossbar", "t.csv", "src,op,id\n0,fence," + "x" * 2000, "1024 bytes"),
    "large system": ("describe", "s.toml", "# x\n" * MIB, "1 MiB"),
    "toml arrays": ("describe", "s.toml", "a = " + "[" * 100_000, "depth"),
    "toml keys": ("describe", "s.toml", "a." * 400_000 + "a = 1", "nested too deeply"),
    "toml sections": ("describe", "s.toml", "[" + "a." * 400_000 + "a]", "nested too deeply"),
    "toml just within": ("describe", "s.toml", "a." * 8192 + "a = 1", "unknown section"),
    "layers": ("moe crossbar --expert-load", "e.csv",
               "layer,expert,tokens\n" + "".join(f"{n},65535,1\n" for n in range(5000)), "4194304 experts"),
    "own base": ("describe", "s.toml", 'base = "./s.toml"', "cycle"),
    "json": ("moe crossbar --expert-load", "e.json", "[" * 100_000, "too deep"),
    "xml": ("run crossbar --bytes 1M", "a.xml", "<algo>" * 100_000 + "</algo>" * 100_000, "lacks"),
}


@pytest.mark.parametrize("case", FILES)
def test_a_file_too_large_or_too_deep_is_refused(tmp_path, case):
    command, name, text, named = FILES[case]
    (tmp_path / name).write_text(text)
    assert named in refusal(command, tmp_path / name)


@pytest.mark.parametrize("system, settings, named", [
    ("crossbar", {"topology.gpus": 16385}, "16384"),
    ("crossbar", {"link.buffer_flits": "1e9"}, "1048576"),
    ("crossbar", {"topology.gpus": 1024, "topology.planes": 1024}, "radix x radix"),
    ("crossbar", {"topology.gpus": 1024, "topology.planes": 72, "routing.virtual_channels": 16}, "radix"),
    ("fat-tree-1024", {"topology.gpus": 16384, "topology.planes": 32}, "GPUs x cables"),
    ("fat-tree-1024", {"topology.gpus": 16384, "topology.levels": 3, "topology.gpus_per_leaf": 1,
                       "topology.spines": 1, "topology.planes": 4}, "GPUs x chips"),
])
def test_a_fabric_too_large_is_refused(system, settings, named):
    assert named in refusal("latency", system, settings)


def test_too_many_choices_of_experts_are_refused():
    assert "--top-k" in refusal("moe crossbar --tokens 1048576 --experts 65536 --top-k 65536 --hidden 1")


def test_running_out_of_memory_ends_in_a_message():
    assert "out of memory" in refusal("latency crossbar --samples 1e7", mib=256)


def test_a_trace_with_names_values_and_dependencies_takes_under_100_bytes_an_operation():
    def peak(pairs):
        rows = (f"w{n},{n % 8},store,9,{64 * n},{n << 40},,\nr{n},{n % 8},load,9,{64 * n},,{n << 40},w{n}\n"
                for n in range(pairs))
        trace = "id,src,op,dst,address,value,expect,after\n" + "".join(rows)
        return simulate("run crossbar -", input=trace)["host"]["peak_rss_bytes"]
    assert peak(200_000) - peak(50_000) < 100 * 300_000
