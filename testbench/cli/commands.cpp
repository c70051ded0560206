#include "testbench/cli/commands.h"

#include "testbench/cli/nccl_tests.h"

namespace flitwise {
namespace {

constexpr Option repeatable(const char* name, const char* placeholder, const char* help,
                            const char* default_text = "") {
  return {name, placeholder, help, default_text, true};
}

constexpr Option kSystem{"SYSTEM", "", "A preset's name or a TOML file"};
constexpr Option kSet = repeatable("--set", "KEY=VALUE", "Override a setting; repeatable");
constexpr Option kPlugin =
    repeatable("--plugin", "NAME", "Load a library of your own policies, for settings to name; repeatable");
constexpr Option kJson{"--json", "FILE",
                       "Write the result as JSON; with -, to standard output and nothing else"};

std::vector<Option> simulating(std::vector<Option> own, const Option& json = kJson) {
  own.insert(own.begin(), kSystem);
  own.insert(
      own.end(),
      {kSet,
       kPlugin,
       json,
       {"--seed", "N", "Seed of every random stream", "1"},
       {"--class", "N", "Traffic class of the job's operations", "0"},
       repeatable("--background", "PATTERN:LOAD[:CLASS]",
                  "256 B stores beside the job, left out of its statistics; repeatable"),
       repeatable("--fault", "KIND:TARGET@TIME[+DURATION]",
                  "link_down:gpu0.3@5us, likewise lane_down and ber=1e-3; switch_down:switch0,switch1@5us; "
                  "gpu_down:gpu7@5us; repeatable"),
       repeatable("--rtl", "BLOCK[=IMPL][@CHIP[.PORT]]",
                  "Run a block's RTL, or your own, in lockstep, e.g. allocator@switch0 or link@gpu0.3; or "
                  "fabric, to run the job again on RTL alone; repeatable"),
       {"--counters", "FILE", "Write a CSV row of counters for each port and virtual channel"},
       {"--flows", "FILE", "Write a CSV row of rate and latency for each source, target and traffic class"},
       {"--timeline", "FILE", "Write the stages of some operations as a trace for Perfetto"},
       {"--waves", "FILE", "Write the credits, queues and link states of some chips as VCD"},
       {"--record-chips", "CHIPS",
        "Of those two, such as gpu3,switch0 (default: all GPUs; gpu0 and its first peer)"},
       {"--record-from", "TIME", "Of those two (default: the end of the warm-up; 0)"},
       {"--record-ops", "N", "Operations on the timeline", "100"},
       {"--exact", "", "Simulate every packet, however long the job"},
       {"--threads", "N", "Advance chips on this many threads; changes no result", "1"},
       {"--window", "TIME", "Advance chips in shorter steps than the longest possible; changes no result"},
       {"--chip-order", "ORDER", "forward, reverse or shuffled; changes no result", "forward"}});
  return own;
}

std::vector<Option> traffic_options(const char* load) {
  return simulating(
      {{"--pattern", "NAME",
        "uniform, permutation, shift, bisection, incast, hotspot, pair, pair_both, transpose, tornado or "
        "pool",
        "uniform"},
       {"--op", "OP", "load, store, get, put or an atomic such as atomic_add", "store"},
       {"--bytes", "SIZE", "Size of an operation (default 256; for an atomic 8)"},
       {"--load", "SHARE", "Offered payload, as a share of a sending GPU's summed link rate", load},
       {"--warmup", "TIME", "Before the measurement; auto waits until the fabric has settled", "auto"},
       {"--duration", "TIME", "Of the measurement", "10us"},
       {"--src", "GPU", "The sender of pair and pair_both", "0"},
       {"--dst", "GPU", "The target of pair and pair_both (default 1), or of incast and hotspot (default 0)"},
       {"--shift", "N", "shift: each GPU sends to the one this far on", "1"},
       {"--hot-share", "SHARE", "hotspot: what each GPU sends to --dst; the rest is uniform", "0.1"},
       {"--include-self", "", "uniform: also draw the sender, through the switch"}});
}

// Many runs have no one recording, and no RTL.
std::vector<Option> size_options() {
  std::vector<Option> options = traffic_options("1");
  std::erase_if(options, [](const Option& option) {
    const std::string_view name = option.name;
    return name.starts_with("--record") || name == "--rtl" || name == "--counters" || name == "--flows" ||
           name == "--timeline" || name == "--waves";
  });
  options.insert(options.begin() + 1,
                 {repeatable("--setting", "KEY...", "What to search, such as link.buffer_flits"),
                  {"--reach", "SHARE", "Of the rate with an ample value", "0.99"}});
  return options;
}

std::vector<Option> collective_options() {
  std::vector<Option> options = simulating(
      {{"NAME", "",
        "all_reduce, all_gather, reduce_scatter, broadcast, reduce, alltoall, alltoallv, sendrecv, "
        "gather or scatter; or a program of nccl-tests, such as all_reduce_perf",
        "", false, true},
       repeatable("--compare", "LOG...",
                  "In place of NAME: run the rows of output of nccl-tests, and show both times"),
       {"-b,--minbytes,--min-bytes", "SIZE", "The first size (default 1K, or the last if that is less)"},
       {"-e,--maxbytes,--max-bytes", "SIZE", "The last size (default 1M, or the first if that is more)"},
       {"-f,--stepfactor,--step-factor", "N", "From one size to the next", "2"},
       {"-i,--stepbytes,--step-bytes", "SIZE", "From one size to the next, in place of a factor"},
       repeatable("-g,--ngpus,--gpus", "GPUS",
                  "A count, or a list such as 0-3,8; repeat it for several groups at once (default all)"),
       {"-t,--nthreads", "N", "Multiplies the count of GPUs, as in nccl-tests", "1"},
       {"--algorithm", "NAME", "auto, ring, tree, direct, one_shot, two_shot, or in_switch (NVLS)", "auto"},
       {"--protocol", "NAME", "auto, ll, ll128 or simple", "auto"},
       {"-d,--datatype,--dtype", "TYPE", "fp32, bf16, fp16, fp64, int32, or any type of nccl-tests", "fp32"},
       {"-o,--op", "OP", "sum, prod, max, min, avg or mulsum", "sum"},
       {"-r,--root", "RANK", "Of broadcast, reduce, gather and scatter", "0"},
       {"--sizes", "FILE", "alltoallv: a table with the columns src, dst and bytes"},
       {"-G,--cudagraph", "N", "Unless N is 0: launch from a graph, as collective.launch = graph"},
       {"-R,--local_register", "N", "2 for symmetric memory, as collective.symmetric = true"},
       {"-c,--check", kOptionalCount,
        "Unless N is 0: carry real data, and count the wrong elements of every rank's result"}},
      {"-J,--output_file,--json", kJson.placeholder, kJson.help});
  for (const Option& option : nccl_harness_options()) options.push_back(option);
  return options;
}

}  // namespace

std::vector<Command> commands() {
  return {
      {"systems", "List the presets", "flitwise systems", {kJson}, list_systems},
      {"describe",
       "Show a system's settings with their origins, and what follows from them",
       "flitwise describe gb200-nvl72 --set link.cable_m=3",
       {kSystem, kSet, kPlugin, kJson},
       describe_system},
      {"settings",
       "List every setting, with its unit, range and default",
       "flitwise settings",
       {},
       list_settings},
      {"latency", "Time one operation at a time, stage by stage and hop by hop",
       "flitwise latency gb200-nvl72 --op load --bytes 256",
       simulating(
           {{"--op", "OP",
             "load, store, get, put, an atomic such as atomic_add, multicast_store or reduce_load", "load"},
            {"--bytes", "SIZE", "Size of the operation (default 256; for an atomic 8)"},
            {"--src", "GPU", "The GPU that issues it", "0"},
            {"--dst", "GPU", "The GPU whose memory it accesses", "1"},
            {"-g,--gpus", "GPUS",
             "The group of a multicast_store or reduce_load: a count or a list (default all)"},
            {"--samples", "N", "Operations, one after the other", "1"},
            {"--warmup", "TIME",
             "Before the first operation; auto waits until the fabric has settled (default 0; with "
             "--background auto)"}}),
       measure_latency},
      {"run", "Run a trace: native, Kineto, Chakra, MSCCL, GOAL or htsim",
       "flitwise run gb200-nvl72 traces/ping_pong.csv --ops ops.csv",
       simulating(
           {{"TRACE", "", "A file, - for standard input, a folder of ranks, or a Chakra trace's prefix"},
            {"--format", "FORMAT", "native, kineto, chakra, msccl, goal or htsim (default: by the name)"},
            {"--placement", "GPUS", "The GPU of each rank, such as 0-3,8-11 (default: the first ones)"},
            {"--bytes", "SIZE", "msccl: the size of the whole buffer"},
            {"--groups", "FILE", "chakra: JSON with the ranks of each process group"},
            {"--replicate", "N", "kineto, chakra: run one rank's file as each of N ranks"},
            {"--algorithm", "NAME", "Of the collectives, as for flitwise collective", "auto"},
            {"--protocol", "NAME", "Likewise", "auto"},
            {"--tflops", "RATE",
             "chakra: what a GPU achieves on compute that is given as a count of operations"},
            {"--start-unit", "UNIT", "htsim: of the start times; ps, ns or us"},
            {"--ops", "FILE", "Write a CSV row for each operation"}}),
       run_trace},
      {"traffic", "Run synthetic traffic", "flitwise traffic crossbar --pattern uniform --load 0.9",
       traffic_options("0.5"), run_traffic},
      {"size", "Find the least buffer, tags or rate that keep the traffic's rate",
       "flitwise size crossbar --setting link.buffer_flits --set topology.gpus=8", size_options(),
       size_settings},
      {"collective", "Time a collective over a range of sizes, in the manner of nccl-tests",
       "flitwise collective hgx-h100 all_reduce -b 1K -e 16M -f 4", collective_options(), run_collective},
      {"calibrate",
       "Fit a system's software costs to output of nccl-tests",
       "flitwise calibrate hgx-h100 all_reduce.log all_gather.log --out mine.toml",
       {kSystem,
        repeatable("LOG...", "", "Output of nccl-tests"),
        {"--out", "FILE", "The system file to write"},
        {"-e,--maxbytes,--max-bytes", "SIZE", "Leave out larger rows"},
        {"-g,--ngpus,--gpus", "GPUS", "Where the ranks ran, such as 0-3,8-11 (default: the first ones)"},
        {"--algorithm", "NAME", "If the logs ran with NCCL_ALGO; as for flitwise collective", "auto"},
        {"--protocol", "NAME", "Likewise for NCCL_PROTO", "auto"},
        kSet},
       calibrate_system},
      {"moe", "Time an expert-parallel dispatch and combine",
       "flitwise moe gb200-nvl72 -g 8 --tokens 128 --routing zipf",
       simulating(
           {{"-g,--gpus", "GPUS", "A count, or a list such as 0-3,8 (default all)"},
            {"--tokens", "N", "Of each GPU", "128"},
            {"--hidden", "N", "Elements of a token", "7168"},
            {"--top-k", "N", "Experts that a token chooses", "8"},
            {"--experts", "N", "In all (default 256, or those of --expert-load)"},
            {"--dtype", "TYPE", "fp8, bf16, fp16 or fp32; the combine takes at least 2 bytes an element",
             "bf16"},
            {"--method", "NAME", "A token crosses the network once for each GPU (direct) or node (by_node)",
             "direct"},
            {"--nodes-per-token", "N", "A token's experts lie on at most so many nodes (default: any)"},
            {"--routing", "NAME", "balanced, uniform, zipf or bursty", "balanced"},
            {"--zipf", "EXPONENT", "zipf: the n-th expert's weight is n to the minus this", "1"},
            {"--burst", "N", "bursty: tokens in a row that choose the same experts", "32"},
            {"--expert-load", "FILE",
             "Route by measured counts: CSV with layer,expert,tokens, or SGLang's JSON"},
            {"--layer", "N", "Of that file (default: its first)"},
            {"--expert-size", "N",
             "Inner size of an expert; with --tflops, adds a roofline of their computation"},
            {"--tflops", "RATE", "What a GPU achieves on the experts' matrices"}}),
       run_moe},
      {"step", "Time a training, prefill or decode step of a model",
       "flitwise step gb200-nvl72 deepseek-v3 --phase decode --tokens 16 --tflops 2000 --ep 32",
       simulating(
           {{"MODEL", "", "A Hugging Face config.json, or deepseek-v3, qwen3-235b or llama3-70b"},
            {"--phase", "PHASE", "train, prefill or decode"},
            {"--tokens", "N", "Of each data-parallel replica in the step; in decode, one for each sequence"},
            {"--tflops", "RATE", "What a GPU achieves while it computes"},
            {"--tp", "N", "Tensor parallelism", "1"},
            {"--ep", "N", "Expert parallelism, over the GPUs of --tp and --dp", "1"},
            {"--pp", "N", "Pipeline stages", "1"},
            {"--dp", "N", "Data-parallel replicas (default: the fewest that --ep needs)"},
            {"--micro-batches", "N",
             "Into which the tokens are split (default: two for each stage; one in decode without --ep)"},
            {"--no-overlap", "", "Run one micro-batch at a time on a GPU, not two"},
            {"--sequence", "N", "Its length; in decode, the context (default 4096, or fewer --tokens)"},
            {"--dtype", "TYPE",
             "Of the weights: fp4, fp8, bf16, fp16 or fp32 (default: as the model is quantised, or bf16)"},
            {"--method", "NAME",
             "direct or by_node, as for flitwise moe (default: by_node across nodes, but not in decode)"},
            {"--trace", "FILE", "Write the step as a native trace, for flitwise run"}}),
       run_step},
      {"verify",
       "Compare the model with its RTL, block by block",
       "flitwise verify --block link --seeds 20 --junit link.xml",
       {{"--list", "", "Only list the blocks and their shapes"},
        repeatable("--block", "NAME[=IMPL]", "A block, or all; IMPL is a library of your own RTL; repeatable",
                   "all"),
        {"--compare", "HOW", "lockstep: cycle by cycle; contract: by the block's rules, with any timing",
         "lockstep"},
        {"--shape", "SHAPE", "Only this shape"},
        {"--seed", "FIRST", "The first seed", "1"},
        {"--seeds", "N", "Runs of each shape; 1 with --waves or --vectors", "4"},
        {"--cycles", "N",
         "Of a run's random stimulus (default by block and shape); leaves out longer directed episodes"},
        {"--waves", "FILE", "Write the end of the first run that fails, or else of the last, as VCD"},
        {"--vectors", "FOLDER",
         "Write one run's stimulus and expected outputs, with a bench that replays them"},
        {"--junit", "FILE", "Write JUnit XML"},
        kJson},
       verify_blocks},
      {"sweep",
       "Run every point of a study, and draw the results",
       "flitwise sweep buffers.toml --out buffers",
       {{"STUDY", "", "A TOML file"},
        {"--out", "FOLDER", "For results.csv and report.html; finished points in it are not run again"},
        {"--jobs", "N", "Points at once (default: one for each core)"},
        {"--scheduler", "ADDRESS", "Of a Dask cluster that is to run the points"}},
       run_sweep},
      {"report",
       "Draw results as one HTML file",
       "flitwise report before.json after.json --out change.html",
       {repeatable("RESULT...", "", "Files that --json wrote, or folders of sweeps"),
        {"--out", "FILE", "The HTML file"}},
       draw_report},
  };
}

}  // namespace flitwise
