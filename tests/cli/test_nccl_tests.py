"""Command lines of NVIDIA's nccl-tests work. Flags are after its src/common.cu, and sizes after each test."""

import pytest

from driver import flitwise, outcome, simulate

ELEMENT_BYTES = dict(int8=1, uint8=1, int32=4, uint32=4, int64=8, uint64=8, half=2, float=4, double=8,
                     bfloat16=2, f8e4m3=1, f8e5m2=1)


def collective(*line):
    return simulate("collective hgx-h100", *line)


def column(name, *line):
    return [row[name] for row in collective(*line)["rows"]]


def test_a_usual_line_gives_a_row_for_each_size():
    line = "all_reduce_perf -b 8 -e 1M -f 2 -g 8 -n 20 -w 5 -c 0 -d half"
    assert [(row["size_bytes"], row["ranks"], row["wrong"]) for row in collective(line)["rows"]] == [
        (2 ** power, 8, None) for power in range(3, 21)]


@pytest.mark.parametrize("pasted, own", [
    ("./build/all_reduce_perf -b1K -e4K -f4 -g4", "all_reduce -b 1K -e 4K -f 4 -g 4"),
    ("all_gather_perf_mpi --minbytes 1K --maxbytes=4K --stepfactor 4 --ngpus 4",
     "all_gather -e 4K -f 4 -g 4"),
    ("all_to_all -e 1K", "alltoall -e 1K"),
    ("alltoall_perf -e 1K -o max -r 3", "alltoall -e 1K"),
    ("reduce_scatter_perf -e 1K -t 2 -g 2", "reduce_scatter -e 1K -g 4"),
    ("sendrecv_perf -e 1K --nthreads 4", "sendrecv -e 1K -g 4"),
    ("broadcast_perf -e 1K -r 3 -c 1", "broadcast -e 1K --root 3 --check"),
    ("reduce_perf -e 1K --datatype bfloat16 --check 0", "reduce -e 1K --dtype bf16"),
    ("--check scatter -e 1K", "scatter -e 1K --check"),
    ("gather_perf -b 2KB -e 2KB", "gather -b 2048 -e 2048"),
    ("all_reduce -e 1K --algorithm NVLS --protocol Simple",
     "all_reduce -e 1K --algorithm in_switch --protocol simple"),
    ("all_reduce_perf -e 1K -n 100 -w 0 -N 2 -a 3 -z 1 -p 1 -y 1 -T 60 -S 1 -M 1 -I 1 -K 2 -V 8",
     "all_reduce -e 1K"),
    ("all_reduce_perf -e 1K --iters 9 --warmup_iters 9 -m 1 -G 0 -R 0 -x 0 -D 0 -u 0 -C 0",
     "all_reduce -e 1K"),
])
def test_a_pasted_line_runs_as_its_plain_form(pasted, own):
    assert outcome(collective(pasted)) == outcome(collective(own))


@pytest.mark.parametrize("steps, sizes", [("-i 1K", [1024, 2048, 3072, 4096]), ("-f 1 -i 2K", [1024, 3072]),
                                          ("-f 1", [1024]), ("-f 2 -i 100", [1024, 2048, 4096])])
def test_a_step_in_bytes_counts_unless_the_factor_is_above_one(steps, sizes):
    assert column("size_bytes", "all_reduce_perf -g 2 -b 1K -e 4K", steps) == sizes


@pytest.mark.parametrize("dtype", ["int8", "bfloat16", "double"])
@pytest.mark.parametrize("name", ["all_gather", "reduce_scatter", "alltoall", "gather", "scatter"])
def test_the_block_of_a_rank_is_a_multiple_of_16_bytes(name, dtype):
    rows = collective(f"{name}_perf -g 3 -b 10 -e 1000 -f 10 -c 1 -d", dtype)["rows"]
    assert [(row["size_bytes"], row["wrong"]) for row in rows] == [(0, 0), (96, 0), (960, 0)]
    assert [row["time_us"] > 0 for row in rows] == [False, True, True]


@pytest.mark.parametrize("name", ["all_reduce", "broadcast", "reduce", "sendrecv"])
def test_other_sizes_are_whole_elements(name):
    assert column("size_bytes", f"{name}_perf -g 3 -b 3 -e 75 -f 5") == [0, 12, 72]


@pytest.mark.parametrize("dtype", ELEMENT_BYTES)
def test_each_type_has_its_size_and_adds_up(dtype):
    line = f"all_reduce_perf -b 1023 -e 1023 -c 1 -d {dtype}"
    assert [(row["size_bytes"], row["wrong"]) for row in collective(line)["rows"]] == [
        (1024 - ELEMENT_BYTES[dtype], 0)]
    broken = simulate("collective hgx-h100", line, {"fault.reduction_stuck_bits": 1}, status=4)
    assert broken["rows"][0]["wrong"] > 0


@pytest.mark.parametrize("dtype", ["half", "f8e4m3", "f8e5m2"])
@pytest.mark.parametrize("name", ["all_gather", "broadcast", "alltoall", "sendrecv", "gather", "scatter"])
def test_a_copy_keeps_every_bit_of_a_short_float(name, dtype):
    assert column("wrong", f"{name}_perf -b 32K -e 32K -c 1 -d {dtype}") == [0]


@pytest.mark.parametrize("flags, in_switch", [
    ("-d float", True), ("-d half -o max", True), ("-d int64", True),
    ("-d float -o min", False), ("-d half -o avg", False), ("-d int32 -o prod", False), ("-d int8", False),
])
def test_a_switch_reduces_only_what_nccl_gives_it(flags, in_switch):
    line = f"all_reduce_perf -b 256K -e 256K --protocol simple {flags}"
    assert (column("algorithm", line) == ["in_switch"]) == in_switch
    forced = flitwise("collective hgx-h100", line, "--algorithm NVLS", status=0 if in_switch else 2)
    assert ("no switch reduces" in forced.stderr) != in_switch


@pytest.mark.parametrize("flags, named", [
    ("-m 4", "--agg_iters"),  ("-R 1", "--local_register"), ("-x 1", "--cta_policy"),
    ("-D 1", "--device_implementation"), ("-u 1", "--unalign"), ("-C 1", "--report_cputime"),
    ("-d all", "--dtype"), ("-o all", "--op"), ("-r -1", "--root"), ("-n many", "--iters"),
    ("-g 1", "mpirun"), ("--algorithm CollNetDirect", "not modelled"),
])
def test_what_would_change_the_table_and_is_not_modelled_is_refused(flags, named):
    assert named in flitwise("collective hgx-h100 reduce_perf", flags, status=2).stderr
