#include "testbench/cli/recordings.h"

#include <fmt/format.h>

#include "testbench/cli/options.h"
#include "testbench/formats/quantity.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

constexpr std::uint64_t kMostTimelineOps = 20'000;
constexpr std::size_t kMostWaveChips = 64;

std::vector<ChipId> parse_chips(std::string_view text, const Topology& topology) {
  std::vector<ChipId> chips;
  for (const std::string_view name : words_of(text, ", ")) {
    const ChipId chip = topology.chip_named(name);
    if (std::ranges::count(chips, chip) == 0) chips.push_back(chip);
  }
  if (chips.empty()) throw InputError("no chip is listed; write names, such as gpu0,switch3");
  return chips;
}

}  // namespace

Recordings::Recordings(const Arguments& arguments, Fabric& fabric, Job& job)
    : job_(&job), has_background_(arguments.has("--background")) {
  const bool records = arguments.has("--timeline") || arguments.has("--waves");
  for (const char* option : {"--record-chips", "--record-from"})
    arguments.refuse_unless(records, option, "a run without --timeline or --waves");
  arguments.refuse_unless(arguments.has("--timeline"), "--record-ops", "a run without --timeline");
  if (arguments.has("--counters")) counters_.emplace(fabric);
  if (arguments.has("--flows") || has_background_ || fabric.config().routing.classes > 1)
    flows_.emplace(fabric, job.window(), arguments.has("--flows"));
  if (!records) return;

  const Topology& topology = fabric.topology();
  const bool has_start = arguments.has("--record-from");
  const Time start = has_start ? arguments.read("--record-from", parse_time) : job.window().start;
  std::vector<ChipId> chips{0, topology.ports(0).front().chip};
  const bool are_chosen = arguments.has("--record-chips");
  if (are_chosen)
    chips =
        arguments.read("--record-chips", [&](std::string_view text) { return parse_chips(text, topology); });
  if (arguments.has("--waves")) {
    if (chips.size() > kMostWaveChips)
      throw InputError(fmt::format("--record-chips: --waves takes up to {} chips", kMostWaveChips));
    waves_.emplace(fabric, chips, has_start ? start : 0);
  }
  if (!arguments.has("--timeline")) return;
  Timeline::Choice choice{std::vector<bool>(topology.chips(), !are_chosen), start,
                          read_count(arguments, "--record-ops", 1, kMostTimelineOps), !has_start};
  for (const ChipId chip : chips) choice.gpus[chip] = true;
  job.follow(timeline_.emplace(std::move(choice), job.recorder().path()));
}

void Recordings::conclude(Result& result) {
  const Recorder::Window& window = job_->window();
  // A background goes on until the job is seen to be done.
  const Time last = has_background_ ? result.bottleneck.duration : result.time;
  const bool is_whole = window.end != kNever && result.status != Status::kInterrupted;
  measured_ = (is_whole ? window.end : last) - window.start;
  if (flows_ && (has_background_ || flows_->classes() > 1)) {
    result.classes = flows_->class_rows(measured_);
    result.classes.at(job_->traffic_class).gbyte_per_s += gbyte_per_s(result.skipped.bytes, measured_);
  } else {
    result.classes = {{0, result.latency_ns, gbyte_per_s(job_->totals().window_bytes, measured_)}};
  }

  if (timeline_ && timeline_->empty())
    result.notes.emplace_back(
        "--timeline is empty: no access that the chosen GPUs issued from that time on completed");
  if (waves_ && waves_->horizon() != kNever) {
    result.notes.push_back(fmt::format(
        "--waves ends at {} ns, for its limit of {} changes; see --record-from and --record-chips",
        to_ns(waves_->horizon()), LinkWaves::kMostChanges));
  }
}

void Recordings::write(const Outputs& outputs, const Result& result, WriteErrors& errors) const {
  const Time end = result.bottleneck.duration;
  const auto write = [&](std::string_view option, const std::function<void(std::ostream&)>& content) {
    errors.attempt([&] { outputs.write(option, content); });
  };
  write("--counters", [&](std::ostream& out) { counters_->write(out, end); });
  write("--flows", [&](std::ostream& out) { flows_->write(out, measured_); });
  write("--timeline", [&](std::ostream& out) { timeline_->write(out); });
  write("--waves", [&](std::ostream& out) { waves_->write(out, result.fabric.control.changes, end); });
}

}  // namespace flitwise
