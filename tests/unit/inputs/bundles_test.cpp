#include "testbench/config/bundles.h"

#include <fmt/core.h>

#include "testbench/config/system.h"
#include "tests/unit/inputs/input_test.h"

namespace flitwise {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::StartsWith;
using BundlesTest = InputTest;

SystemConfig with_protocol(const std::string& preset, const std::string& family) {
  return load_system(preset, {"link.protocol=" + family}).config;
}

std::pair<int, int> lanes(const System& system) {
  return {system.config.tiers[0].phy.lanes, system.config.tiers[1].phy.lanes};
}

TEST_F(BundlesTest, ASettingOfTheSameOrALaterLayerOverridesABundle) {
  EXPECT_EQ(lanes(load_system("crossbar", {"phy.lanes=8", "link.protocol=pcie5"})).first, 8);
  EXPECT_EQ(lanes(load_system("crossbar", {"link.protocol=pcie5", "phy.lanes=8"})).first, 8);
  EXPECT_EQ(lanes(load_system(write("later.toml", "link.protocol = 'pcie5'"), {"phy.lanes=8"})).first, 8);
  EXPECT_THAT(lanes(load_system("fat-tree-1024", {"tier2.link.protocol=pcie5", "phy.lanes=8"})), Pair(8, 8));
}

TEST_F(BundlesTest, ABundleReplacesAllThatItCoversInABaseAndNothingElse) {
  const std::string path = write("base.toml",
                                 "base = 'fat-tree-1024'\ntier2.phy.lanes = 1\nphy.ber = 1e-9\n"
                                 "packet.pack_bytes = 512\n[link]\nreplay_frames = 5\nns_per_m = 3\n");
  const System system = load_system(path, {"link.protocol=pcie5"});
  EXPECT_THAT(lanes(system), Pair(16, 16));
  EXPECT_EQ(system.config.packet.pack_bytes, 0);
  EXPECT_EQ(system.config.tiers[0].link.replay_frames, std::nullopt);
  EXPECT_EQ(system.config.tiers[0].link.ns_per_m, 3);
  EXPECT_EQ(system.config.tiers[0].phy.ber, 1e-9);
}

TEST(Bundles, NoneRestoresTheDefaults) {
  const SystemConfig config = load_system("ualink-72", {"link.protocol=none", "link.medium=none"}).config;
  for (const Setting& setting : all_settings()) {
    if (bundles_covering(setting) == nullptr) continue;
    EXPECT_EQ(setting.field.get(config, 0), setting.field.get(SystemConfig{}, 0)) << setting.key;
  }
}

TEST(Bundles, EachTierSelectsItsOwnAndTheFirstGivesThePackets) {
  const System upper = load_system("fat-tree-1024", {"link.protocol=pcie5", "tier2.link.protocol=ualink"});
  EXPECT_THAT(lanes(upper), Pair(16, 4));
  EXPECT_EQ(upper.config.packet.flit_bytes, 16);
  const System lower = load_system("fat-tree-1024", {"link.protocol=pcie5", "tier1.link.protocol=ualink"});
  EXPECT_THAT(lanes(lower), Pair(4, 16));
  EXPECT_EQ(lower.config.packet.flit_bytes, 64);
  const auto shown = std::ranges::find(lower.settings, "packet.flit_bytes", &ResolvedSetting::key);
  EXPECT_EQ(shown->origin, "published");
  EXPECT_THAT(shown->note, StartsWith("ualink: "));
}

// A result lists the resolved settings, selections included, as the way to repeat its run.
TEST(Bundles, ATierThatDiffersFromTheGeneralBundleIsListed) {
  const System system = load_system("fat-tree-1024", {"link.protocol=nvlink5", "tier2.link.protocol=sue"});
  const auto listed = [&](std::string_view key) {
    return std::ranges::count(system.settings, key, &ResolvedSetting::key);
  };
  EXPECT_EQ(listed("tier2.link.protocol"), 1);
  EXPECT_EQ(listed("tier2.link.flow_control"), 1);
  EXPECT_EQ(listed("tier2.phy.lane_gbit_per_s"), 0);
}

TEST_F(BundlesTest, AConflictIsBlamedOnTheSelectionUnlessItsLayerNamesTheSetting) {
  const std::string path = write("long.toml", "gpu.copy_packet_bytes = '16K'\nlink.buffer_flits = 4096\n");
  EXPECT_THAT(refusal([&] { with_protocol(path, "nvlink1"); }), StartsWith("--set: link.protocol: a buffer"));
  EXPECT_THAT(
      refusal([] { load_system("crossbar", {"link.protocol=nvlink1", "gpu.copy_packet_bytes=16K"}); }),
      StartsWith("--set: gpu.copy_packet_bytes: a buffer"));
  EXPECT_THAT(refusal([] { with_protocol("crossbar", "nvlink"); }),
              HasSubstr("allowed: none, ethernet_400g"));
}

TEST(Bundles, ACablePastItsReachGetsAWarningForEachTier) {
  const auto warnings = [](const std::vector<std::string>& overrides) {
    return load_system("fat-tree-1024", overrides).warnings;
  };
  EXPECT_THAT(warnings({"link.cable_m=100000"}), IsEmpty());
  EXPECT_THAT(warnings({"link.medium=copper", "link.cable_m=4"}), IsEmpty());
  EXPECT_THAT(warnings({"link.medium=copper", "link.cable_m=30", "link.reach_m=0"}), IsEmpty());
  EXPECT_THAT(warnings({"link.medium=copper", "link.cable_m=30", "tier1.link.medium=cpo"}),
              ElementsAre(AllOf(StartsWith("tier2: "), HasSubstr("30 m"), HasSubstr("4 m"))));
  EXPECT_THAT(warnings({"link.reach_m=1", "link.cable_m=2"}),
              ElementsAre(StartsWith("tier1"), StartsWith("tier2")));
  for (const std::string& preset : preset_names()) EXPECT_THAT(load_system(preset, {}).warnings, IsEmpty());
}

TEST(Bundles, EveryOneResolvesAlikeOnAnyBaseWithOrigins) {
  for (const std::string_view key : {"link.protocol", "link.medium"}) {
    const Setting& selector = setting_named(key);
    for (const std::string_view name : selector.domain.choices) {
      const std::string selection = fmt::format("{}={}", key, name);
      const SystemConfig expected = load_system("crossbar", {selection}).config;
      for (const char* preset : {"fat-tree-1024", "gb200-nvl72", "ualink-72", "mi300x", "scale-out-400g"}) {
        SCOPED_TRACE(fmt::format("{} {}", preset, selection));
        const System system = load_system(preset, {selection});
        for (const ResolvedSetting& setting : system.settings) {
          EXPECT_EQ(setting.origin == "user", setting.key == key) << setting.key;
        }
        // The network behind NICs keeps its own protocol and medium.
        const bool has_network = std::string_view{preset} == "scale-out-400g";
        const SystemConfig before = load_system(preset, {}).config;
        for (const Setting& setting : all_settings()) {
          const BundleSet* bundles = bundles_covering(setting);
          if (bundles == nullptr || &bundles->selector() != &selector) continue;
          const auto& field = setting.field;
          EXPECT_EQ(field.get(system.config, 0), field.get(expected, 0)) << setting.key;
          EXPECT_EQ(field.get(system.config, 1),
                    has_network && field.per_tier() ? field.get(before, 1) : field.get(expected, 0))
              << setting.key;
        }
      }
    }
  }
}

TEST(Families, RatesAreTheAnnouncedOnes) {
  const std::map<std::string, double> gbyte_per_s{
      {"nvlink1", 20},  {"nvlink2", 25},         {"nvlink3", 25},      {"nvlink4", 25},      {"nvlink5", 50},
      {"nvlink6", 100}, {"ualink", 100},         {"sue", 100},         {"unifiedbus", 49.8}, {"pcie5", 63.02},
      {"pcie6", 125},   {"infinity_fabric", 64}, {"ethernet_400g", 50}};
  for (const auto& [family, text] : embedded_protocols()) {
    EXPECT_NEAR(with_protocol("crossbar", family).tiers[0].phy.gbyte_per_s(), gbyte_per_s.at(family), 0.01)
        << family;
  }
}

// No code here collects its codewords for longer than 26 ns.
TEST(Families, BuffersCoverFiveMetresThroughASlowSwitch) {
  for (const auto& [family, text] : embedded_protocols()) {
    const SystemConfig config = with_protocol("crossbar", family);
    const auto& [phy, link] = config.tiers[0];
    const double fec_ns = phy.fec == Fec::kNone ? 0 : 26 + phy.fec_processing_ns;
    const double round_trip_ns = 250 + (2 * (phy.serdes_ns + fec_ns + (5 * link.ns_per_m)));
    const int round_trips = link.flow_control == FlowControl::kPause ? 3 : 1;
    EXPECT_GT(link.buffer_flits * config.packet.flit_bytes,
              (round_trips * round_trip_ns * phy.gbyte_per_s()) + (2 * config.longest_packet_bytes()))
        << family;
  }
}

TEST(Families, UalinkStoresFill90To95PercentWithAndWithoutResponses) {
  const SystemConfig config = load_system("ualink-72", {}).config;
  const LinkConfig& link = config.tiers[0].link;
  const double payload = 256.0 * (link.frame_bytes - link.frame_overhead_bytes) / link.frame_bytes;
  const int request = config.packet.request_bytes(OpKind::kStore, 256);
  EXPECT_LT(payload / request, 0.95);
  EXPECT_GT(payload / (request + config.packet.write_response_bytes), 0.90);
}

}  // namespace
}  // namespace flitwise
