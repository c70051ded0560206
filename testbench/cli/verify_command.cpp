#include <fmt/format.h>

#include <chrono>
#include <filesystem>

#include "testbench/cli/commands.h"
#include "testbench/cli/host.h"
#include "testbench/cli/options.h"
#include "testbench/cli/outputs.h"
#include "testbench/cli/progress.h"
#include "testbench/cli/rtl_option.h"
#include "testbench/cli/verify_report.h"
#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/recording.h"
#include "testbench/formats/text.h"
#include "testbench/results/text_table.h"

namespace flitwise {
namespace {

constexpr std::uint64_t kMostSeeds = 1'000'000;
constexpr std::uint64_t kMostCycles = 100'000'000;
constexpr std::uint64_t kMostRecordedCycles = 100'000;
constexpr std::size_t kCyclesBeforeMismatch = 1000;

struct VerifyCase {
  Block block;
  std::string library;
  Lockstep::Setup setup;

  VerifyRow row() const {
    return {.name = std::string(block.name),
            .library = library,
            .shape = std::string(setup.shape.name()),
            .compare = setup.compare};
  }
};

Compare read_compare(const Arguments& arguments) {
  for (const Compare compare : {Compare::kLockstep, Compare::kContract}) {
    if (arguments.text("--compare") == name_of(compare)) return compare;
  }
  throw InputError(
      fmt::format("--compare: {} is neither lockstep nor contract", in_quotes(arguments.text("--compare"))));
}

std::vector<VerifyCase> read_cases(const Arguments& arguments) {
  const Compare compare = read_compare(arguments);
  std::vector<VerifyCase> cases;
  std::vector<std::string> built;
  for (const std::string& text :
       arguments.has("--block") ? arguments.all("--block") : std::vector<std::string>{"all"}) {
    try {
      const BlockChoice choice(text);
      for (const Block& block : choice.blocks) {
        // Under `all`, one that only stands for another's contract would repeat it.
        if (compare == Compare::kContract && block.name != block.rtl && choice.blocks.size() > 1) continue;
        built.push_back(fmt::format("{} {}", block.name, names_of(choice.library.shapes(block.rtl))));
        for (const RtlShape& shape : choice.library.shapes(block.rtl)) {
          if (!arguments.has("--shape") || arguments.text("--shape") == shape.name())
            cases.push_back({block, choice.library.name(), block.setup(choice.library, shape, compare)});
        }
      }
    } catch (const InputError& error) {
      throw InputError(fmt::format("--block {}: {}", text, error.what()));
    }
  }
  if (cases.empty())
    throw InputError(
        fmt::format("--shape {}: the RTL is built as {}", arguments.text("--shape"), fmt::join(built, "; ")));
  return cases;
}

// A cycle costs about as much as its ports are wide.
std::uint64_t default_cycles(const VerifyCase& each) {
  const RtlShape& shape = each.setup.shape;
  constexpr std::uint64_t kPortBitsOfARun = 15'000'000;
  std::uint64_t bits = 0;
  for (unsigned i = 0; i < shape.module->port_count; ++i) bits += shape.module->ports[i].bits;
  return std::max({std::min<std::uint64_t>(kPortBitsOfARun / bits, 20'000), each.block.least_cycles,
                   each.setup.compare == Compare::kContract ? each.block.least_contract_cycles : 0});
}

int list_blocks(const std::vector<VerifyCase>& cases, const Outputs& outputs) {
  TextTable table("llll");
  table.add({"Block", "Shape", "Of", "What it is"});
  boost::json::array rows;
  for (const VerifyCase& each : cases) {
    const Block& block = each.block;
    const RtlShape& shape = each.setup.shape;
    const VerifyRow row = each.row();
    table.add({row.label(), row.shape, std::string(block.sizes), std::string(block.summary)});
    boost::json::object json = verify_json(row);
    json["module"] = shape.module->top;
    json["parameters"] = shape.module->parameters;
    rows.push_back(std::move(json));
  }
  return outputs.report(table.text(),
                        {{"format", "flitwise-verify"}, {"version", 1}, {"blocks", std::move(rows)}});
}

// Of --vectors: the vectors, and their bench.
std::array<std::filesystem::path, 2> vector_files(const Arguments& arguments, std::string_view block) {
  const std::filesystem::path folder = arguments.text("--vectors");
  return {folder / fmt::format("{}.vectors", block), folder / fmt::format("{}_replay.sv", block)};
}

class Regression {
 public:
  Regression(const Arguments& arguments, const Outputs& outputs, WriteErrors& errors,
             const std::vector<VerifyCase>& cases)
      : arguments_(&arguments),
        outputs_(&outputs),
        errors_(&errors),
        first_seed_(arguments.read("--seed", parse_count)),
        records_(arguments.has("--waves") || arguments.has("--vectors")),
        seeds_(records_ && !arguments.has("--seeds") ? 1 : read_count(arguments, "--seeds", 1, kMostSeeds)) {
    if (arguments.has("--cycles")) cycles_ = read_count(arguments, "--cycles", 1, kMostCycles);
    if (!arguments.has("--vectors")) return;
    if (cases.size() == 1 && cases.front().setup.compare == Compare::kContract)
      throw InputError(
          "--vectors: a contract expects no particular outputs, and its stimulus answers the design. Record "
          "a "
          "block in lockstep, or see docs/dpi.md to check a contract in your own simulator");
    if (cases.size() > 1 || seeds_ > 1)
      throw InputError("--vectors records one run: give one --block, its --shape, and one seed");
    if (cycles_ > kMostRecordedCycles)
      throw InputError(fmt::format("--vectors records up to {} cycles", kMostRecordedCycles));
    if (std::error_code error;
        !std::filesystem::create_directories(arguments.text("--vectors"), error) && error)
      throw InputError(fmt::format("--vectors: cannot make the folder '{}': {}", arguments.text("--vectors"),
                                   error.message()));
    for (const std::filesystem::path& file : vector_files(arguments, cases.front().block.name)) {
      require_free_output("--vectors", file, {});
      const Outputs spared(arguments, {file});
    }
  }

  VerifyRow run(const VerifyCase& each, bool is_last) {
    const auto start = std::chrono::steady_clock::now();
    VerifyRow row = each.row();
    row.is_whole = cycles_ == 0 && !arguments_->has("--vectors");
    for (; row.seeds < seeds_ && !Progress::interrupted(); ++row.seeds)
      run_seed(each, first_seed_ + row.seeds, is_last && row.seeds + 1 == seeds_, row);
    row.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return row;
  }

 private:
  // Returns how the run has failed.
  static std::optional<Lockstep::Mismatch> exercise(const Block& block, Bench& bench) {
    const auto mismatch_of = [&](const CheckFailure& failure) {
      // A scoreboard looks at a cycle after its edge.
      const Cycle cycle = bench.lockstep()->history().back().cycle;
      return Lockstep::Mismatch{cycle, fmt::format("{}, cycle {}: {}", block.name, cycle, failure.what())};
    };
    try {
      block.exercise(bench);
    } catch (const RuleBroken& broken) {
      Lockstep::Mismatch mismatch = mismatch_of(broken);
      mismatch.rule = broken.rule;
      return mismatch;
    } catch (const CheckFailure& failure) {
      return bench.lockstep()->mismatch().value_or(mismatch_of(failure));
    }
    return std::nullopt;
  }

  void run_seed(const VerifyCase& each, std::uint64_t seed, bool is_last, VerifyRow& row) {
    const std::uint64_t cycles = cycles_ != 0 ? cycles_ : default_cycles(each);
    Lockstep::Setup setup = each.setup;
    setup.seed = seed;
    setup.remembered_cycles = arguments_->has("--vectors") ? SIZE_MAX
                              : records_                   ? kMostRecordedCycles
                                                           : kCyclesBeforeMismatch;
    setup.interrupted = Progress::interrupted;
    Bench bench(setup, cycles, row.is_whole);
    const std::optional<Lockstep::Mismatch> mismatch = exercise(each.block, bench);
    const Lockstep& lockstep = *bench.lockstep();
    row.cycles += lockstep.cycles_compared();
    row.transfers += lockstep.transfers();
    for (const auto& [name, point] : bench.coverage.points()) row.cover[name] += point.hits();
    const bool is_recorded = records_ && (mismatch || is_last);
    if (is_recorded) record(lockstep);
    if (!mismatch) return;

    const bool is_new = std::ranges::none_of(row.failures, [&](const VerifyRow::Failure& earlier) {
      return earlier.mismatch.rule == mismatch->rule && earlier.mismatch.signal == mismatch->signal;
    });
    row.failures.push_back(
        {*mismatch, seed,
         !is_new                                     ? ""
         : is_recorded && arguments_->has("--waves") ? arguments_->text("--waves")
                                                     : save_mismatch_waves(lockstep),
         fmt::format("{} verify --block {}{} --shape {} --seed {} --seeds 1{}", arguments_->program,
                     shell_word(row.label()), row.compare == Compare::kContract ? " --compare contract" : "",
                     row.shape, seed, row.is_whole ? "" : fmt::format(" --cycles {}", cycles))});
  }

  // The first run that fails, or else the last.
  void record(const Lockstep& lockstep) {
    records_ = false;
    errors_->attempt(
        [&] { outputs_->write("--waves", [&](std::ostream& out) { write_waves(out, lockstep); }); });
    if (!arguments_->has("--vectors")) return;
    const auto files = vector_files(*arguments_, lockstep.instance());
    errors_->attempt([&] {
      write_file(files[0], [&](std::ostream& out) { write_vectors(out, lockstep); });
      write_file(files[1],
                 [&](std::ostream& out) { write_vector_bench(out, lockstep, files[0].filename().string()); });
    });
  }

  const Arguments* arguments_;
  const Outputs* outputs_;
  WriteErrors* errors_;
  std::uint64_t first_seed_;
  bool records_;
  std::uint64_t seeds_;
  std::uint64_t cycles_ = 0;  // if given
};

}  // namespace

int verify_blocks(const Arguments& arguments) {
  const auto start = std::chrono::steady_clock::now();
  const Outputs outputs(arguments, {});
  const std::vector<VerifyCase> cases = read_cases(arguments);
  if (arguments.has("--list")) {
    for (const char* option :
         {"--compare", "--seed", "--seeds", "--cycles", "--waves", "--vectors", "--junit"})
      arguments.refuse_unless(false, option, "--list");
    return list_blocks(cases, outputs);
  }

  WriteErrors errors;
  Regression regression(arguments, outputs, errors, cases);
  const Progress progress;
  std::vector<VerifyRow> rows;
  for (const VerifyCase& each : cases) {
    if (VerifyRow row = regression.run(each, &each == &cases.back()); row.seeds != 0)
      rows.push_back(std::move(row));
  }
  errors.attempt([&] { outputs.print(verify_text(rows)); });
  Status status = Progress::interrupted() ? Status::kInterrupted : Status::kOk;
  boost::json::array blocks;
  for (const VerifyRow& row : rows) {
    blocks.push_back(verify_json(row));
    if (row.passed() || Progress::interrupted()) continue;
    print_message(row.problem());
    status = Status::kCheckFailed;
  }
  errors.attempt([&] {
    outputs.write("--junit", [&](std::ostream& out) { write_junit(out, rows, read_compare(arguments)); });
  });
  errors.attempt([&] {
    outputs.write_json({{"format", "flitwise-verify"},
                        {"version", 1},
                        {"status", name_of(status)},
                        {"seed", arguments.read("--seed", parse_count)},
                        {"blocks", std::move(blocks)},
                        {"host", host_json(start)}});
  });
  return errors.exit_status_or(exit_status(status));
}

}  // namespace flitwise
