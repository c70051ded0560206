"""Files and options as people save and type them give the result of the clean ones, or name the cause."""

import gzip
import subprocess

import pytest

from driver import command_line, flitwise, outcome, simulate

CLEAN = "id,src,op,dst,bytes,after\na,0,put,1,1000,\nb,0,load,2,256,a\nc,1,store,0,64,\n"
LINES = CLEAN.splitlines()
SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "capitals": CLEAN.upper(),
    "spaces": CLEAN.replace(",", " , "),
    "no-break spaces": CLEAN.replace(",", ",\u00a0"),
    "reversed columns": "\n".join(",".join(line.split(",")[::-1]) for line in LINES),
    "quoted": "\n".join(",".join(f'"{cell}"' for cell in line.split(",")) for line in LINES),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,\n"),
    "title": "Trace of Monday,,,,,\nsep=,\n" + CLEAN,
    "extra column": "\n".join(f"{line},kernel" for line in LINES),
    "numbers": CLEAN.replace("1000", "1e3").replace("256", "256.0").replace("64", "0x40"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_trace_gives_one_result_however_it_was_saved(tmp_path, way):
    (tmp_path / "t.csv").write_bytes(SAVED[way].encode())
    clean = simulate("run crossbar -", input=CLEAN)
    saved = simulate("run crossbar", tmp_path / "t.csv")
    assert bool(saved["notes"]) == (way in ["title", "extra column"])
    assert outcome(saved | {"notes": []}) == outcome(clean)


def test_gzip_is_read_from_a_file_and_from_standard_input(tmp_path):
    packed = gzip.compress(CLEAN.encode())
    (tmp_path / "T.CSV.GZ").write_bytes(packed)
    assert simulate("run crossbar", tmp_path / "T.CSV.GZ")["payload_bytes"] == 1320
    subprocess.run(command_line("run crossbar -"), input=packed, capture_output=True, check=True)
    (tmp_path / "cut.gz").write_bytes(packed[:-5])
    assert "cut short" in flitwise("run crossbar", tmp_path / "cut.gz", status=2).stderr


def test_a_message_spells_out_control_characters_and_cuts_no_letter_in_two():
    message = flitwise("run crossbar -", input="src,op\n0,\x1b[32m" + "\u20ac" * 40, status=2).stderr
    assert "'\\x1b[32m\u20ac" in message and "\u20ac...'" in message


def test_a_system_file_may_come_from_windows_or_a_web_page(tmp_path):
    text = '\ufeffbase\u00a0= "crossbar"\r\n[link]\r\ncable_m = 3'
    (tmp_path / "s.toml").write_bytes(text.encode())
    assert outcome(simulate("latency", tmp_path / "s.toml")) == outcome(
        simulate("latency crossbar", {"link.cable_m": 3}))


@pytest.mark.parametrize("text", ["", "\n# to do\n"])
def test_an_empty_system_file_is_refused(tmp_path, text):
    (tmp_path / "s.toml").write_text(text)
    assert "is empty" in flitwise("latency", tmp_path / "s.toml", status=2).stderr


def test_json_may_have_comments_and_a_fault_in_it_has_a_line(tmp_path):
    command = "moe crossbar -g 2 --top-k 1 --tokens 4 --hidden 64 --expert-load"
    (tmp_path / "e.json").write_text('// measured\n{"logical_count": [[1, 2,],],}')
    flitwise(command, tmp_path / "e.json")
    (tmp_path / "e.json").write_text('{"logical_count":\n[[1 2]]\n}')
    assert "e.json:2: is not JSON" in flitwise(command, tmp_path / "e.json", status=2).stderr


@pytest.mark.parametrize("typed, clean", [
    ("latency crossbar --op=STORE --bytes 4kib", "latency crossbar --op store --bytes 4K"),
    ("latency crossbar --warmup 1\u03bcs", "latency crossbar --warmup 1us"),
    ("latency hgx-h100 --fault LINK_DOWN:GPU5.0@1NS", "latency hgx-h100 --fault link_down:gpu5.0@1ns"),
    ("collective crossbar All_Reduce -g 4.0 -e 1k", "collective crossbar all_reduce -g 4 -e 1K"),
])
def test_options_take_any_letter_case_and_any_spelling_of_a_number(typed, clean):
    assert outcome(simulate(typed)) == outcome(simulate(clean))


def test_a_hash_inside_an_id_swallows_no_cell(tmp_path):
    (tmp_path / "t.csv").write_text("src,op,dst,id,bytes\n0,store,1,msg#1,4096#big\n")
    assert simulate("run crossbar", tmp_path / "t.csv")["payload_bytes"] == 4096


@pytest.mark.parametrize("name", ["#1", "msg #1"])
def test_a_name_may_begin_with_a_hash(name):
    text = f"src,op,dst,id,bytes\n0,put,1,{name},64\n"
    assert simulate("run crossbar -", input=text)["payload_bytes"] == 64


def test_a_dependency_may_begin_with_a_hash():
    text = "src,op,dst,id,after\n0,load,1,#1\n0,load,1,#2,#1 # waits\n"
    assert outcome(simulate("run crossbar -", input=text)) == outcome(
        simulate("run crossbar -", input=text.replace("#1", "a")))


@pytest.mark.parametrize("row", ["#1,0,load,1", '"#1","0","LOAD","1"'])
def test_a_row_that_may_be_a_comment_is_refused(row):
    text = f"id,src,op,dst\n#first, the loads\n# a,0,load,1\n{row}\nx,0,load,1\n"
    assert f":4: '{row}' may be a row" in flitwise("run crossbar -", input=text, status=2).stderr


@pytest.mark.parametrize("size", ["4.000", "4.000 B"])
def test_a_point_between_tabs_may_separate_thousands(size):
    text = f"src\top\tdst\tbytes\n0\tput\t1\t{size}\n"
    assert "ambiguous between tabs" in flitwise("run crossbar -", input=text, status=2).stderr


@pytest.mark.parametrize("name, content", [
    ("result.json", b'{\n"rows": [\n{"ph": "X", "ts": 1}\n]\n}'),
    ("one_line.txt", b"[" + b"1," * (1 << 20)), ("s.bin", b"\1\0\0\0"), ("plan.yaml", b"ranks: 2\n"),
    ("matrix.txt", b"0,8\n8,0\n"), ("topology.xml", b"<system/>"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_file_of_another_format_gets_the_list_of_formats(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    for path in [tmp_path / name, tmp_path]:
        message = flitwise("run crossbar", path, status=2).stderr
        assert all(format in message for format in ["native", "kineto", "chakra", "msccl", "goal", "htsim"])
        assert "no header" not in message


def test_a_workload_in_place_of_a_system_gets_the_list_of_formats(tmp_path):
    (tmp_path / "t.csv").write_text(CLEAN)
    assert "a preset's name and TOML" in flitwise("describe", tmp_path / "t.csv", status=2).stderr


@pytest.mark.parametrize("text, named", [
    ("dst,len\n0,put,1,1M", "did you mean bytes?"),
    ("dst,MsgSize\n0,load,1,64", "did you mean bytes?"),
    ("dst,taille\n0,put,1,64", "'taille' may be the size"),
    ("dst,depends_on\n0,load,1,", "did you mean after?"),
    ("dst,bytes,repeat\n0,load,1,8,100", "'repeat' is not part of the format, and would change"),
    ("dst,bytes\n0,load,1,#####", "bytes: '#####'"),
    ("dst,bytes,expect\n0,load,1,4,4294967296", "does not fit"),
    ("bytes,value\n0,wait,1,256", "does not fit"),
    ("dst,bytes,dtype,value\n0,atomic_add,1,4,fp32,2.0", "as its bits"),
    ("dst,num_bytes\n0,load,1,64", "bytes"),
    ("dst,msg_size\n0,load,1,64", "bytes"),
    ("dst,issue_ns\n0,load,1,64", "time_ns")])
def test_a_cell_that_cannot_mean_what_it_says_is_refused(text, named, tmp_path):
    (tmp_path / "t.csv").write_text("src,op," + text)
    assert named in flitwise("run crossbar", tmp_path / "t.csv", status=2).stderr
