"""Native traces with collectives."""

import pytest

from driver import ROOT, flitwise, outcome, simulate

HEADER = "id,src,stream,op,group,bytes,duration_ns,after\n"


def run(text, *options, system="crossbar"):
    return simulate("run", system, "-", *options, input=text)


@pytest.mark.parametrize("name", ["all_reduce", "all_gather", "reduce_scatter", "alltoall", "broadcast"])
def test_a_row_takes_as_long_as_the_built_in_collective(name):
    built_in = simulate("collective hgx-h100", name, "-g 4 -b 64K -e 64K")
    result = run(f"src,op,group,bytes\n,{name},0-3,64K\n", system="hgx-h100")
    assert (result["time_ns"], result["payload_bytes"]) == (built_in["time_ns"], built_in["payload_bytes"])


def test_a_dispatch_moves_the_tokens_that_moe_does():
    moe = simulate("moe crossbar -g 4 --tokens 8 --hidden 256 --top-k 2 --routing uniform")["rows"][0]
    result = run("src,op,group,bytes,tokens,top_k\n,dispatch,0-3,512,8,2\n")
    assert (result["time_ns"], result["payload_bytes"]) == (pytest.approx(1000 * moe["time_us"]),
                                                            moe["payload_bytes"])


def test_a_row_for_each_gpu_is_the_same_as_one_for_all():
    each = "".join(f"c,{gpu},,compute,,,500,\ns,{gpu},,all_reduce,0 1,4K,,c\n" for gpu in (0, 1))
    both = "c,0-1,,compute,,,500,\ns,,,all_reduce,0 1,4K,,\n"
    assert outcome(run(HEADER + each)) == outcome(run(HEADER + both))


def test_rows_of_one_stream_follow_each_other_and_streams_overlap():
    def exposed(stream, after=""):
        text = f"{HEADER}c,0-3,a,compute,,,90000,\ns,,{stream},all_reduce,0-3,4K,,{after}\n"
        rank = run(text)["ranks"][0]
        return rank["exposed_communication_ns"] / rank["communication_ns"]

    assert (exposed("a"), exposed("b"), exposed("b", "c")) == (1, 0, 1)


def test_a_receive_waits_for_its_send():
    text = "src,op,dst,bytes,duration_ns\n0,compute,,,7000\n0,send,1,4K,\n1,receive,0,4K,\n1,compute,,,5000\n"
    assert 12_000 < run(text)["time_ns"] < 30_000


def test_the_example_hides_all_but_its_last_collective():
    alone = simulate("collective hgx-h100 reduce_scatter -g 4 -b 2M -e 2M")["time_ns"]
    result = simulate("run hgx-h100", ROOT / "traces/overlapped_step.csv")
    assert result["time_ns"] == pytest.approx(140_000 + alone, rel=0.01)


@pytest.mark.parametrize("rows, named", [
    ("s,0,,all_reduce,0 1,4K,,\n", "no counterpart"),
    ("s,0,,all_reduce,0 1,4K,,\ns,1,,all_reduce,0 1,8K,,\n", "8192"),
    ("s,2,,all_reduce,0 1,4K,,\n", "not in the group"),
    ("s,,,all_reduce,0 1,,,\n", "bytes"),
    ("s,,,all_reduce,0 1,4K,5,\n", "cannot use this cell"),
    ("s,,,all_reduce,0 1,4K,,x\n", "not the id of an earlier row"),
    ("s,,,all_reduc,0 1,4K,,\n", "all_reduce")])
def test_a_row_that_cannot_run_is_refused_with_its_cause(rows, named):
    assert named in flitwise("run crossbar -", input=HEADER + rows, status=2).stderr


def test_a_slip_in_the_name_of_a_stream_gets_a_note():
    rows = "".join(f",0-1,{stream},compute,,,5,\n" for stream in ("compute", "compute", "compute."))
    assert "did you mean compute?" in run(HEADER + rows + ",,net,all_reduce,0 1,4K,,\n")["notes"][0]
