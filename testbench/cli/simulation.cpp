#include "testbench/cli/simulation.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/json/value_from.hpp>
#include <optional>
#include <utility>

#include "testbench/checkers/stall.h"
#include "testbench/checkers/supervisor.h"
#include "testbench/cli/host.h"
#include "testbench/cli/options.h"
#include "testbench/cli/plugins.h"
#include "testbench/cli/progress.h"
#include "testbench/cli/rtl_option.h"
#include "testbench/cli/traffic_options.h"
#include "testbench/config/fault_option.h"
#include "testbench/formats/quantity.h"
#include "testbench/formats/text.h"
#include "testbench/results/json_output.h"
#include "testbench/results/text_output.h"
#include "testbench/workload/fast_forward.h"

namespace flitwise {
namespace {

constexpr std::uint64_t kMostThreads = 256;

// These change no result, or are recorded elsewhere in it.
constexpr auto kNotInConfig = std::to_array<std::string_view>(
    {"SYSTEM", "TRACE", "--set", "--seed", "--json", "--ops", "--trace", "--rtl", "--window", "--chip-order",
     "--threads", "--counters", "--flows", "--timeline", "--waves", "--record-chips", "--record-from",
     "--record-ops"});

constexpr std::array kNeedEveryPacket{"--exact", "--rtl",      "--background", "--counters",
                                      "--flows", "--timeline", "--waves"};

Scheduling read_scheduling(const Arguments& arguments) {
  static constexpr std::array<std::string_view, 3> kOrders{"forward", "reverse", "shuffled"};
  Scheduling scheduling;
  scheduling.order = read_choice<Scheduling::Order>(arguments, "--chip-order", kOrders);
  if (arguments.has("--window")) scheduling.window = arguments.read("--window", parse_time);
  scheduling.threads = static_cast<unsigned>(read_count(arguments, "--threads", 1, kMostThreads));
  return scheduling;
}

std::vector<Fault> read_faults(const Arguments& arguments, const SystemConfig& config) {
  const Topology topology(config);
  std::vector<Fault> faults;
  for (const std::string& text : arguments.all("--fault")) {
    try {
      for (const Fault& fault : parse_fault(text, topology)) faults.push_back(fault);
    } catch (const InputError& error) {
      throw InputError(fmt::format("--fault {}: {}", text, error.what()));
    }
  }
  return faults;
}

std::optional<std::string> sketch_note(const System& system) {
  if (system.evidence != "sketch") return std::nullopt;
  return system.name +
         " is a sketch: little of this system is public, so its results rest on assumptions; see flitwise "
         "describe";
}

// A tier without a value of its own follows the setting of all tiers. But more lanes everywhere would keep a
// wire as full as it is.
std::string setting_to_name(const std::string& setting, const System& system) {
  const bool keeps_tier = !setting.starts_with("tier") ||
                          std::ranges::count(system.settings, setting, &ResolvedSetting::key) != 0 ||
                          (setting.ends_with("phy.lanes") && !setting.starts_with("tier1."));
  return keeps_tier ? setting : setting.substr(setting.find('.') + 1);
}

// A lone --background is a string, like any other option.
boost::json::value option_json(std::string_view name, const std::vector<std::string>& values) {
  const bool is_list = name == "--fault" || name == "--gpus" || name == "--plugin" || name == "--compare" ||
                       (name == "--background" && values.size() > 1);
  return is_list ? boost::json::value_from(values) : boost::json::value(values.back());
}

}  // namespace

System read_system(const Arguments& arguments) {
  const Plugins plugins(arguments);
  System system = load_system(arguments.text("SYSTEM"), arguments.all("--set"), plugins.policies);
  system.files.insert(system.files.end(), plugins.files.begin(), plugins.files.end());
  if (const auto note = sketch_note(system)) print_message("note: " + *note);
  for (const std::string& warning : system.warnings) print_message("warning: " + warning);
  return system;
}

void check_system(const Arguments& arguments) {
  load_system(arguments.text("SYSTEM"), arguments.all("--set"), Plugins(arguments).policies);
}

std::vector<std::string> notes_on(const System& system) {
  std::vector<std::string> notes = system.warnings;
  if (const auto note = sketch_note(system)) notes.insert(notes.begin(), *note);
  return notes;
}

Outputs outputs_beside(const System& system, const Arguments& arguments) {
  std::vector<std::string> inputs;
  for (const auto& [path, hash] : system.files) inputs.push_back(path);
  return {arguments, std::move(inputs)};
}

Simulation::Simulation(const Arguments& arguments)
    : arguments_(&arguments),
      system_(read_system(arguments)),
      seed_(arguments.read("--seed", parse_count)),
      outputs_(outputs_beside(system_, arguments)),
      notes_(notes_on(system_)) {}

void Simulation::add_input(std::string path, std::string sha256) {
  const Outputs spared(*arguments_, {path});
  system_.files.emplace_back(std::move(path), std::move(sha256));
}

Fabric& Simulation::build(WorkloadFeatures features) {
  // Never deleted: SystemC takes quadratic time to unregister a large fabric's objects.
  fabric_ = new Fabric("fabric", config(), seed_, read_faults(*arguments_, config()),
                       read_scheduling(*arguments_), std::move(features), std::exchange(system_.plan, {}));
  return *fabric_;
}

Result Simulation::run(Job& job) {
  job.traffic_class = read_class(*arguments_, config());
  const auto backgrounds = make_backgrounds(*arguments_, config(), *fabric_, seed_);
  const RtlInstances rtl(*arguments_, system_, *fabric_, job, seed_);
  add_notes(rtl.notes());
  recordings_.emplace(*arguments_, *fabric_, job);
  const bool fast_forwards =
      !fabric_->carries_bytes() &&
      std::ranges::none_of(kNeedEveryPacket, [&](const char* option) { return arguments_->has(option); });
  Progress progress;
  const auto go_on = [&](Time now) {
    progress.show(
        now + job.skipped().time, job.share_done(now),
        fast_forwards && job.skipped().time == 0 && job.planned_packets() > FastForward::kMostExactPackets);
    return !Progress::interrupted();
  };
  Result result = run_job(*fabric_, job, backgrounds,
                          {stall_limit(config(), *fabric_, !backgrounds.empty()), go_on, fast_forwards});
  const auto rtl_goes_on = [&](Time now) {
    progress.show(now, std::min(1.0, to_ns(now) / std::max(1.0, to_ns(result.time))));
    return !Progress::interrupted();
  };
  rtl.conclude(backgrounds, rtl_goes_on, result);
  recordings_->conclude(result);
  if (result.bottleneck.limit)
    result.bottleneck.limit->setting = setting_to_name(result.bottleneck.limit->setting, system_);
  if (fabric_->plan().lacks_detour_layers && result.ops.failed != 0) {
    result.notes.push_back(
        fmt::format("a link has at most {} virtual channels, which leave {} layers for detours, so some "
                    "pairs that still have a path may lack a route; "
                    "use fewer link.classes or routing.virtual_channels",
                    kMaxVcs, fabric_->plan().detours.layers));
  }
  add_notes(result.notes);
  result.notes = notes_;
  return result;
}

boost::json::object Simulation::config_json() const {
  boost::json::object options;
  for (const auto& [name, values] : arguments_->given) {
    const bool recorded = std::find(kNotInConfig.begin(), kNotInConfig.end(), name) == kNotInConfig.end();
    if (recorded && !values.empty())
      options[name.starts_with("--") ? name.substr(2) : lowered(name)] = option_json(name, values);
  }
  boost::json::object defaults;
  for (const auto& [name, value] : arguments_->defaults) {
    if (!arguments_->has(name) && !value.empty() && std::ranges::count(kNotInConfig, name) == 0)
      defaults[name.substr(2)] = value;
  }
  boost::json::object settings;
  boost::json::array given;
  for (const ResolvedSetting& setting : system_.settings) {
    settings[setting.key] = to_json(setting.value);
    if (setting.origin == "user") given.emplace_back(setting.key);
  }
  boost::json::array inputs;
  for (const auto& [path, hash] : system_.files) inputs.push_back({{"path", path}, {"sha256", hash}});
  return {{"command", arguments_->command},  {"system", system_.name},      {"options", std::move(options)},
          {"defaults", std::move(defaults)}, {"inputs", std::move(inputs)}, {"settings", std::move(settings)},
          {"given", std::move(given)}};
}

void Simulation::add_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) print_message("note: " + note);
  notes_.insert(notes_.end(), notes.begin(), notes.end());
}

int Simulation::finish(const Result& result, std::string_view text) const {
  WriteErrors errors;
  errors.attempt([&] {
    outputs_.print(result.rtl.fabric ? fmt::format("{}\n{}", text, rtl_fabric_text(*result.rtl.fabric))
                                     : text);
  });
  for (const std::string& problem : result.problems) print_message(problem);
  errors.attempt([&] { outputs_.write_json(to_json(result, seed_, config_json(), host_json(start_))); });
  recordings_->write(outputs_, result, errors);
  return errors.exit_status_or(exit_status(result.status));
}

}  // namespace flitwise
