#include "testbench/cosim/rtl_fabric/rtl_limits.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "models/base/check.h"
#include "testbench/cosim/benches/wire_format.h"

namespace flitwise {
namespace {

constexpr const char* kDescription = "reference-rtl";

// The RTL has pins or shapes for these, or they belong to the cables, the faults or the software.
constexpr auto kFreeKeys = std::to_array<std::string_view>(
    {"topology.gpus",          "switch.tile_ports",  "switch.forwarding",      "phy.ber",
     "phy.burst_probability",  "phy.bit_true",       "phy.serdes_ns",          "link.cable_m",
     "link.ns_per_m",          "link.medium",        "link.medium_ns",         "link.serdes_pj_per_bit",
     "link.medium_pj_per_bit", "link.buffer_flits",  "link.flow_control",      "link.control_interval_ns",
     "link.sequence_bits",     "link.replay_frames", "link.replay_timeout_ns", "link.max_replays",
     "link.training_ns",       "gpu.memory_bytes"});
constexpr auto kFreeGroups = std::to_array<std::string_view>({"fault.", "collective.", "run."});
constexpr auto kDelayKeys =
    std::to_array<std::string_view>({"phy.fec_processing_ns", "switch.pipeline_ns", "switch.wire_cycles",
                                     "gpu.on_die_ns", "gpu.memory_latency_ns"});

std::string text_of(const ResolvedSetting::Value& value) {
  return std::visit(
      [](const auto& each) {
        if constexpr (std::is_same_v<std::decay_t<decltype(each)>, std::vector<int>>) {
          return fmt::format("{}", fmt::join(each, ","));
        } else {
          return fmt::format("{}", each);
        }
      },
      value);
}

void require_pins(const LinkProfile& link) {
  const auto require = [](bool holds, std::string_view key, const std::string& need) {
    if (!holds) throw InputError(fmt::format("the RTL needs {} {}", key, need));
  };
  const auto at_most = [&](std::string_view key, double value, double most) {
    require(value <= most, key, fmt::format("to be at most {}, and it is {}", most, value));
  };
  at_most("link.buffer_flits", link.buffer_flits, kRtlBufferDepth - kPortMaxFlits);
  at_most("link.replay_frames", link.replay_frames, kRtlReplayFrames);
  at_most("link.replay_timeout_ns", to_ns(link.replay_timeout), UINT16_MAX);
  at_most("link.control_interval_ns", to_ns(link.control_interval), UINT16_MAX);
  at_most("link.max_replays", link.max_replays, UINT8_MAX - 1);
  at_most("link.training_ns", to_ns(link.training), to_ns(kLongestRtlRun));
  require(link.training > link.round_trip, "link.training_ns",
          fmt::format("to be longer than a round trip, of {} ns", to_ns(link.round_trip)));
}

void require_repairs(const Fabric& fabric) {
  for (const Fault& fault : fabric.faults()) {
    const bool cuts = fault.kind == Fault::Kind::kLinkDown || fault.kind == Fault::Kind::kChipDown;
    if (cuts && fault.end > kLongestRtlRun) {
      throw InputError(
          fmt::format("the RTL repeats a request until it is answered, so a cut must end within {} us: "
                      "give the --fault a +DURATION",
                      kLongestRtlRun / kMicrosecond));
    }
  }
}

}  // namespace

std::vector<std::string> require_rtl_system(const System& system, const Fabric& fabric) {
  const System built = load_system(kDescription, {});
  std::vector<std::string> notes;
  for (const ResolvedSetting& setting : system.settings) {
    std::string_view key = setting.key;
    if (key.starts_with("tier1.")) key.remove_prefix(key.find('.') + 1);
    if (std::ranges::count(kFreeKeys, key) != 0 ||
        std::ranges::any_of(kFreeGroups, [&](std::string_view group) { return key.starts_with(group); }))
      continue;
    const auto own = std::ranges::find(built.settings, key, &ResolvedSetting::key);
    // A free key may bring others into play, such as the headroom of a pause.
    if (own != built.settings.end() ? own->value == setting.value : text_of(setting.value) == "auto")
      continue;
    const std::string difference =
        fmt::format("{} is {}, and in the RTL {}", setting.key, text_of(setting.value),
                    own == built.settings.end() ? "there is no such thing" : text_of(own->value));
    if (std::ranges::count(kDelayKeys, key) == 0)
      throw InputError(
          fmt::format("{}. The preset {} describes the RTL; start from that", difference, kDescription));
    notes.push_back(difference);
  }
  require_pins(fabric.tiers().front().link);
  require_repairs(fabric);
  return notes;
}

}  // namespace flitwise
