#include "testbench/cli/rtl_option.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "testbench/cli/options.h"
#include "testbench/cli/output_file.h"
#include "testbench/cli/progress.h"
#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/recording.h"
#include "testbench/formats/quantity.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

constexpr std::string_view kWholeFabric = "fabric";

struct RtlTarget {
  ChipId first = 0;
  ChipId end = 0;
  std::optional<Port> port;
};

RtlTarget parse_rtl_target(std::string_view text, const Topology& topology) {
  const std::size_t dot = text.find('.');
  const ChipId chip = topology.chip_named(text.substr(0, dot));
  if (dot == std::string_view::npos) return {chip, chip + 1, {}};
  const std::uint64_t port = parse_count(text.substr(dot + 1));
  if (port < topology.ports(chip).size()) return {chip, chip + 1, port};
  throw InputError(
      fmt::format("{} has the ports 0 to {}", topology.name(chip), topology.ports(chip).size() - 1));
}

}  // namespace

RtlInstances::RtlInstances(const Arguments& arguments, const System& system, Fabric& fabric, const Job& job,
                           std::uint64_t seed)
    : arguments_(&arguments), seed_(seed) {
  for (const std::string& text : arguments.all("--rtl")) {
    try {
      if (text != kWholeFabric) {
        add(options_.emplace_back(Option{text, {}}), fabric);
      } else if (!comparison_) {
        comparison_.emplace(system, fabric, job);
        notes_.insert(notes_.end(), comparison_->notes().begin(), comparison_->notes().end());
      }
    } catch (const InputError& error) {
      throw InputError(fmt::format("--rtl {}: {}", text, error.what()));
    }
  }
}

void RtlInstances::add(Option& option, Fabric& fabric) {
  const std::string_view text = option.text;
  const std::size_t at = text.rfind('@');
  const BlockChoice choice(text.substr(0, at), true);
  const RtlTarget target = at == std::string_view::npos
                               ? RtlTarget{0, fabric.topology().chips(), {}}
                               : parse_rtl_target(text.substr(at + 1), fabric.topology());
  for (const Block& block : choice.blocks) {
    if (block.place == nullptr) continue;
    Placement::Request& request = option.requests.emplace_back(Placement::Request{
        std::string(block.name), choice.library, seed_, Progress::interrupted, &places_, {}});
    try {
      for (ChipId chip = target.first; chip < target.end; ++chip)
        block.place(placements_.emplace_back(request, fabric, chip, target.port));
    } catch (const InputError& error) {
      if (choice.blocks.size() == 1) throw;
      notes_.push_back(fmt::format("--rtl {} leaves out {}: {}", text, block.name, error.what()));
    }
  }
  if (std::ranges::any_of(option.requests, &Placement::Request::found)) return;
  const Block& block = choice.blocks.front();
  throw InputError(block.place == nullptr
                       ? fmt::format("{} runs only in flitwise verify", block.name)
                       : fmt::format("there is no {} there; it is in {}", block.name, block.where));
}

void RtlInstances::conclude(std::span<const std::unique_ptr<Job>> backgrounds, const RtlRun::GoOn& go_on,
                            Result& result) const {
  conclude_lockstep(result);
  try {
    if (comparison_) comparison_->conclude(backgrounds, seed_, go_on, result);
  } catch (const InputError& error) {
    throw InputError(fmt::format("--rtl {}: {}", kWholeFabric, error.what()));
  }
}

void RtlInstances::conclude_lockstep(Result& result) const {
  for (const auto& [name, placed] : places_) {
    if (!placed.lockstep) continue;
    const std::string block = name.substr(0, name.find('@'));
    std::vector<Result::RtlBlock>& blocks = result.rtl.blocks;
    if (blocks.empty() || blocks.back().name != block) blocks.push_back({block});
    ++blocks.back().instances;
    blocks.back().idle_instances += placed.lockstep->transfers() == 0 ? 1 : 0;
    blocks.back().cycles += placed.lockstep->cycles_compared();
    blocks.back().transfers += placed.lockstep->transfers();
    ++result.rtl.instances;
    result.rtl.cycles_compared += placed.lockstep->cycles_compared();
    if (!placed.lockstep->mismatch()) continue;
    result.problems.push_back(fmt::format("waveform: {}", save_mismatch_waves(*placed.lockstep)));
    result.problems.push_back(fmt::format("repeat with: {}", arguments_->line));
  }
  if (result.status != Status::kOk) return;
  for (const Option& option : options_) report_idle_blocks(option, result);
}

// Under `all`, a block that only some jobs use may stay idle beside others that have not.
void RtlInstances::report_idle_blocks(const Option& option, Result& result) {
  std::vector<std::string_view> idle;
  bool is_excused = true;
  bool any_is_busy = false;
  for (const Placement::Request& request : option.requests) {
    const bool is_busy = std::ranges::any_of(request.instances, &Lockstep::transfers);
    any_is_busy = any_is_busy || is_busy;
    if (is_busy || (request.instances.empty() && option.requests.size() > 1)) continue;
    idle.emplace_back(request.block);
    is_excused = is_excused && request.serves_few_jobs;
  }
  const std::string text =
      fmt::format("--rtl {}: no traffic passed {}, so nothing was checked there", option.text,
                  idle.empty() ? "any block" : fmt::to_string(fmt::join(idle, ", ")));
  if (!is_excused || !any_is_busy) return result.report(Status::kCheckFailed, text);
  if (!idle.empty()) result.notes.push_back(text);
}

// The name ends in a digest, so that runs in one folder keep each other's files.
std::string save_mismatch_waves(const Lockstep& lockstep) {
  std::ostringstream waves;
  write_waves(waves, lockstep);
  std::string name =
      fmt::format("mismatch-{}-{}-seed{}-{:08x}.vcd", lockstep.instance(), lockstep.shape().name(),
                  lockstep.setup().seed, static_cast<std::uint32_t>(Random(0, waves.view())()));
  try {
    write_file(name, [&](std::ostream& out) { out << waves.view(); });
  } catch (const std::runtime_error&) {
    return fmt::format("none, since {} could not be written", name);
  }
  return name;
}

}  // namespace flitwise
