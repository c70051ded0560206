#include "testbench/config/bundles.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/check.h"
#include "testbench/config/system_file.h"

namespace flitwise {

BundleSet::BundleSet(std::string_view selector, const EmbeddedFiles& files,
                     const std::vector<std::string_view>& covered)
    : selector_(&setting_named(selector)), files_(&files) {
  for (const std::string_view key : covered) covered_.push_back(&setting_named(key));
}

bool BundleSet::covers(const Setting& setting) const {
  return std::ranges::find(covered_, &setting) != covered_.end();
}

Layer BundleSet::read(const Assignment& selection) const {
  const auto name = std::get<std::string>(selector_->domain.shown(selection.value));
  if (!files_->contains(name)) return {};
  SystemFile file = parse_system_file(files_->at(name), fmt::format("{} {}", selector_->key, name));
  check(file.base.empty(), "a bundle has a base");
  for (Assignment& given : file.layer) {
    check(!given.key.tier && covers(*given.key.setting), "a bundle gives a setting that it does not cover");
    given.note = fmt::format("{}: {}", name, given.note);
  }
  return std::move(file.layer);
}

const std::vector<BundleSet>& all_bundle_sets() {
  // clang-format off
  static const std::vector<BundleSet> sets{
    BundleSet("link.protocol", embedded_protocols(), {
      "phy.lanes", "phy.lane_gbit_per_s", "phy.serdes_ns", "phy.fec", "phy.fec_interleave", "phy.fec_processing_ns",
      "link.framing", "link.slot_bytes", "link.frame_bytes", "link.frame_overhead_bytes",
      "link.control_bytes", "link.control_interval_ns",
      "link.buffer_flits", "link.flow_control", "link.shared_flits", "link.headroom_flits",
      "link.sequence_bits", "link.replay_frames", "link.replay_timeout_ns",
      "packet.flit_bytes", "packet.payload_unit_bytes", "packet.read_request_bytes", "packet.write_header_bytes",
      "packet.read_header_bytes", "packet.write_response_bytes", "packet.pack_bytes", "cells.header_bytes"}),
    BundleSet("link.medium", embedded_media(), {"link.ns_per_m", "link.medium_ns", "link.reach_m",
                                                "link.serdes_pj_per_bit", "link.medium_pj_per_bit"}),
  };
  // clang-format on
  return sets;
}

const BundleSet* bundles_covering(const Setting& setting) {
  const std::vector<BundleSet>& sets = all_bundle_sets();
  const auto found = std::ranges::find_if(sets, [&](const BundleSet& set) { return set.covers(setting); });
  return found != sets.end() ? &*found : nullptr;
}

}  // namespace flitwise
