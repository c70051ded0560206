"""Bad input is refused with status 2 and a message that names it."""

import re

import pytest

from driver import flitwise


@pytest.mark.parametrize("command, named", [
    ("simulate", "simulate"),
    ("latency", "SYSTEM"),
    ("latency crosbar", "crossbar"),
    ("latency crossbar --colour", "--colour"),
    ("latency crossbar --set link.cabel_m=3", "link.cable_m"),
    ("latency crossbar --set link.cable_m", "link.cable_m"),
    ("latency crossbar --set phy.ber=0.6", "0.5"),
    ("latency crossbar --set phy.ber=nan", "phy.ber"),
    ("latency crossbar --set phy.fec=rs1", "rs544"),
    ("latency crossbar --set link.buffer_flits=3", "link.buffer_flits"),
    ("latency crossbar --set topology.gpus=1025", "1024"),
    ("latency crossbar --dst 72", "--dst"),
    ("latency crossbar --op fence", "--op"),
    ("latency crossbar --bytes 0", "--bytes"),
    ("latency crossbar --op atomic_add --bytes 16", "--bytes"),
    ("latency crossbar --samples 0", "--samples"),
    ("latency crossbar --seed x", "--seed"),
    ("latency crossbar --window 1us", "window"),
    ("latency crossbar --window 0ns", "window"),
    ("latency crossbar --chip-order sideways", "shuffled"),
    ("latency crossbar --background uniform", "PATTERN:LOAD"),
    ("latency crossbar --rtl allocator@switch1", "switch0"),
    ("latency crossbar --rtl toaster", "allocator"),
    ("latency crossbar --rtl allocator@gpu0", "each switch"),
    ("latency crossbar --rtl allocator@switch0.1", "not to one of its ports"),
    ("latency crossbar --rtl link@gpu0.1", "ports 0 to 0"),
    ("latency crossbar --rtl link_peer", "only in flitwise verify"),
    ("latency crossbar --rtl allocator --set topology.gpus=7", "72"),
    ("latency crossbar --json absent/result.json", "absent/result.json"),
    ("latency crossbar --seed 1 --seed 2", "--seed is given twice"),
    ("latency crossbar --json a.json --json b.json", "--json is given twice"),
    ("latency hgx-h100 --op reduce_load -g 2 -g 4", "--gpus is given twice"),
    ("traffic crossbar --load 0.1 --load=0.2", "--load is given twice"),
    ("moe crossbar -g 2 --gpus 4", "--gpus is given twice"),
    ("collective crossbar all_reduce -b 8 --minbytes 16", "--min-bytes is given twice"),
    ("verify --shape 4 --shape 8", "--shape is given twice"),
    ("sweep study.toml --out a --out b", "--out is given twice"),
    ("latency crossbar --set link.cable_m=7 --set tier1.link.cable_m=2", "link.cable_m: has no effect"),
    ("describe fat-tree-1024 --set tier1.link.cable_m=2 --set tier2.link.cable_m=3 --set link.cable_m=7",
     "link.cable_m: has no effect"),
    ("traffic crossbar --pattern zigzag", "uniform"),
    ("traffic crossbar --load 0", "--load"),
    ("traffic crossbar --duration 10", "--duration"),
    ("traffic crossbar --duration 0us", "--duration"),
    ("traffic crossbar --pattern shift --shift 100", "--shift"),
    ("run crossbar absent.csv", "absent.csv"),
    ("describe absent.toml", "absent.toml"),
])
def test_a_bad_command_line_is_refused(tmp_path, command, named):
    done = flitwise(command, status=2, cwd=tmp_path)
    assert named in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize("line, named", [("0,lod,1,8", "load"), ("0,load,72,8", "dst"),
                                         ("0,load,1,0", "bytes")])
def test_a_bad_row_is_refused_by_file_and_line_and_no_result_is_written(tmp_path, line, named):
    (tmp_path / "bad.csv").write_text(f"src,op,dst,bytes\n0,load,1,8\n{line}\n")
    message = flitwise("run crossbar bad.csv --json result.json", status=2, cwd=tmp_path).stderr
    assert "bad.csv:3" in message and named in message
    assert not (tmp_path / "result.json").exists()


def test_a_bad_key_in_a_file_is_refused_by_file_and_line(tmp_path):
    (tmp_path / "bad.toml").write_text("format = 1\n[link]\ncabel_m = 3\n")
    message = flitwise("latency bad.toml", status=2, cwd=tmp_path).stderr
    assert "bad.toml:3" in message and "cable_m" in message


@pytest.mark.parametrize("command, hint", [
    ("describe dgx-h100", "hgx-h100"),
    ("describe hgx-h200", "hgx-h100"),
    ("describe dgx-b200", "hgx-b200"),
    ("describe hgx-a100", "dgx-a100"),
    ("describe GB200_NVL72", "gb200-nvl72"),
    ("describe gb300-nvl72", "gb200-nvl72"),
    ("describe dgx-v100", None),
    ("describe toaster", None),
    ("latncy crossbar", "'latency'"),
    ("simulate crossbar", None),
    ("latency crossbar --sampels 2", "'--samples'"),
    ("latency crossbar --colour", None),
    ("latency crossbar --set tier2.link.cable=3", "tier2.link.cable_m"),
    ("latency crossbar --set link.ber=1e-6", "phy.ber"),
    ("latency crossbar --set link.colour=red", None),
    ("verify --block toaster", None),
])
def test_a_hint_names_what_was_meant_or_is_left_out(command, hint):
    message = flitwise(command, status=2).stderr
    assert re.findall(r"did you mean (.*)\?", message) == ([hint] if hint else [])


@pytest.mark.parametrize("command, content, hint", [
    ("describe", "[swich]\nspeedup = 2", "[switch]"),
    ("describe", "[cooling]\nfans = 2", None),
    ("describe", "descripton = 'a pod'", "description"),
    ("describe", "name = 'a pod'", None),
    ("run crossbar", "src,op,dst\n0,stroe,1", "store"),
    ("run crossbar", "src,op,dst\n0,write,1", None),
    ("run crossbar", "src,op,dst\n0,prefetch,1", None),
])
def test_a_hint_on_a_file_names_what_was_meant_or_is_left_out(tmp_path, command, content, hint):
    (tmp_path / "input").write_text(content + "\n")
    message = flitwise(command, tmp_path / "input", status=2).stderr
    assert "unknown" in message
    assert re.findall(r"did you mean (.*)\?", message) == ([hint] if hint else [])


def test_an_option_of_another_command_is_named_as_such():
    assert "it belongs to traffic" in flitwise("latency crossbar --load 0.5", status=2).stderr


@pytest.mark.parametrize("command, formats", [
    ("describe", ["preset", "TOML", "chakra"]),
    ("run crossbar", ["native", "chakra", "msccl", "goal", "htsim"]),
])
@pytest.mark.parametrize("content", [None, bytes(range(256)), b'{"traceEvents": []}\n', b"words\n" * 200_000],
                         ids=["folder", "binary", "json", "long"])
def test_a_file_of_another_format_is_refused_with_a_list_of_the_formats(tmp_path, command, formats, content):
    path = tmp_path / "profile"
    if content is None:
        path.mkdir()
    else:
        path.write_bytes(content)
    problem, _, listed = flitwise(command, path, status=2).stderr.partition("The formats")
    assert str(path) in problem and "no header" not in problem
    assert [name for name in formats if name not in listed] == []
