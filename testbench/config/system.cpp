#include "testbench/config/system.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "models/base/check.h"
#include "testbench/config/preset_hint.h"
#include "testbench/config/presets.h"
#include "testbench/config/resolution.h"
#include "testbench/config/system_file.h"
#include "testbench/formats/line_reader.h"
#include "testbench/formats/suggest.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestFile = 1 << 20;
constexpr std::size_t kLongestChain = 32;

// A preset or a file, found but not yet read.
struct Source {
  std::string name;
  bool is_preset;

  bool same_as(const Source& other) const {
    std::error_code unreadable;
    return is_preset == other.is_preset &&
           (name == other.name || (!is_preset && fs::equivalent(name, other.name, unreadable)));
  }
};

// A preset's name goes before a file's. `prefix` begins the message if there is neither.
Source locate(const std::string& name, const fs::path& folder, const std::string& prefix) {
  if (embedded_presets().contains(name) || embedded_bases().contains(name)) return {name, true};
  const fs::path path = folder / name;
  if (std::error_code unreadable; fs::exists(path, unreadable)) return {path.string(), false};
  if (name.find_first_of("./") != std::string::npos) {
    throw InputError(fmt::format("{}there is no file {}", prefix, path.string()));
  }
  const std::vector<std::string> presets = preset_names();
  const std::string hint = hint_at(presets_like(name, {presets.begin(), presets.end()}));
  throw InputError(fmt::format("{}{} is neither a preset nor a file{} The presets are: {}", prefix,
                               in_quotes(name), hint.empty() ? "." : hint, fmt::join(presets, ", ")));
}

// A folder, a binary file or a long one is most likely a workload in the system's place.
std::string read_system_text(const std::string& path, System& system) {
  try {
    if (std::error_code unreadable; fs::is_directory(path, unreadable))
      throw InputError(path + ": is a folder");
    LineReader reader(path);
    std::string text = reader.rest(kLargestFile);
    system.files.emplace_back(path, reader.finish_hash());
    return text;
  } catch (const InputError& error) {
    throw InputError(error.what() + system_formats_hint(path));
  }
}

SystemFile read_source(const Source& source, System& system) {
  if (source.is_preset) {
    const EmbeddedFiles& files =
        embedded_bases().contains(source.name) ? embedded_bases() : embedded_presets();
    return parse_system_file(files.at(source.name), "preset " + source.name);
  }
  return parse_system_file(read_system_text(source.name, system), source.name);
}

// Returns the layers from the deepest base up to `source`, and fills in what the files say of themselves.
std::vector<Layer> read_with_bases(const Source& source, System& system) {
  std::vector<Layer> layers;
  std::vector<Source> chain{source};
  while (true) {
    SystemFile file = read_source(chain.back(), system);
    layers.insert(layers.begin(), std::move(file.layer));
    if (system.description.empty()) system.description = file.description;
    if (system.evidence.empty()) system.evidence = file.evidence;
    if (file.base.empty()) return layers;

    const std::string prefix = file.base_where + ": base: ";
    Source base = locate(file.base, fs::path(chain.back().name).parent_path(), prefix);
    if (std::ranges::any_of(chain, [&](const Source& seen) { return seen.same_as(base); })) {
      std::string cycle;
      for (const Source& seen : chain) cycle += seen.name + " -> ";
      throw InputError(fmt::format("{}the bases form a cycle: {}{}", prefix, cycle, base.name));
    }
    if (chain.size() > kLongestChain)
      throw InputError(fmt::format("{}more than {} bases", prefix, kLongestChain));
    chain.push_back(std::move(base));
  }
}

std::vector<std::string> reach_warnings(const Resolution& resolved) {
  std::vector<std::string> warnings;
  const TopologyConfig& topology = resolved.config().topology;
  for (int kind = 0; kind < topology.link_kinds(); ++kind) {
    const double cable_m = resolved.config().tiers.at(kind).link.cable_m;
    const double reach_m =
        std::get<double>(resolved.value(SettingKey::of_link(setting_named("link.reach_m"), kind, topology)));
    if (reach_m > 0 && cable_m > reach_m) {
      const std::string prefix = topology.prefix_of(kind);
      warnings.push_back(
          fmt::format("{}: a cable of {} m is past its reach of {} m; see link.medium and link.reach_m",
                      prefix.substr(0, prefix.size() - 1), cable_m, reach_m));
    }
  }
  return warnings;
}

// A line for each general key of the last layer that the tiers' own keys leave without effect. One that only
// restates its value is let be, since the settings of a result list it.
std::vector<std::string> overridden_keys(std::span<const Layer> layers, const Resolution& resolved) {
  std::vector<std::string> lines;
  for (const Assignment& given : layers.back()) {
    if (!resolved.is_overridden_by_tiers(given.key)) continue;
    std::vector<Layer> without(layers.begin(), layers.end());
    std::erase_if(without.back(), [&](const Assignment& each) { return each.key == given.key; });
    if (Resolution(without).value(given.key) == given.value) continue;
    lines.push_back(fmt::format("{0}: {1}: has no effect: every tier has a tierN.{1} that overrides it",
                                given.where, given.key.name()));
  }
  return lines;
}

}  // namespace

System load_system(const std::string& preset_or_path, const std::vector<std::string>& overrides,
                   const Policies& policies) {
  System system;
  const Source source = locate(preset_or_path, {}, "");
  system.name = source.is_preset ? source.name : fs::path(source.name).stem().string();
  std::vector<Layer> layers = read_with_bases(source, system);
  const std::size_t files = layers.size();
  layers.push_back(parse_overrides(overrides));

  // To --set, the named file is a base: an override may take the effect from one of its settings.
  const Resolution as_written{std::span(layers).first(files)};
  const Resolution resolved(layers, policies);
  refuse_taken_names(policies);
  resolved.refuse_unknown_policies();
  for (const Assignment& given : layers[files - 1]) {
    if (!as_written.has_effect(given.key) && !resolved.has_effect(given.key)) resolved.refuse_as_idle(given);
  }
  for (const Assignment& given : layers.back()) {
    if (!resolved.has_effect(given.key)) resolved.refuse_as_idle(given);
  }
  if (const auto lines = overridden_keys(layers, resolved); !lines.empty()) throw InputError(lines.front());
  resolved.refuse_conflicts(system.plan);

  system.config = resolved.config();
  system.settings = resolved.settings();
  system.warnings = reach_warnings(resolved);
  for (std::string& line : overridden_keys(std::span(layers).first(files), as_written))
    system.warnings.push_back(std::move(line));
  return system;
}

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  for (const auto& [name, text] : embedded_presets()) names.push_back(name);
  return names;
}

}  // namespace flitwise
