#include <gmock/gmock.h>

#include "testbench/config/settings.h"
#include "testbench/config/system.h"

namespace flitwise {
namespace {

double gbyte_per_s_per_gpu(const std::string& preset) {
  const SystemConfig config = load_system(preset, {}).config;
  int links = 0;
  for (int plane = 0; plane < config.topology.planes; ++plane) links += config.topology.links_in(plane);
  return links * config.tiers[0].phy.gbyte_per_s();
}

TEST(Presets, EveryValueHasAnOrigin) {
  EXPECT_THAT(preset_names(),
              testing::IsSupersetOf({"crossbar", "fat-tree-1024", "gb200-nvl72", "hgx-h100", "ualink-72"}));
  for (const std::string& name : preset_names()) {
    const System system = load_system(name, {});
    EXPECT_NE(system.description, "") << name;
    EXPECT_NE(system.evidence, "") << name;
    EXPECT_THAT(system.files, testing::IsEmpty()) << name;
    for (const ResolvedSetting& setting : system.settings) EXPECT_NE(setting.origin, "user") << setting.note;
  }
}

TEST(Presets, LinkRatesAreTheAnnouncedOnes) {
  EXPECT_EQ(gbyte_per_s_per_gpu("gb200-nvl72"), 900);
  EXPECT_EQ(gbyte_per_s_per_gpu("hgx-h100"), 450);
  EXPECT_EQ(gbyte_per_s_per_gpu("ualink-72"), 400);
  EXPECT_EQ(gbyte_per_s_per_gpu("fat-tree-1024"), 64);
}

TEST(Presets, TheCrossbarHasTheDefaultHardwareWithPostedStoresAndAdders) {
  const SystemConfig crossbar = load_system("crossbar", {}).config;
  SystemConfig expected;
  expected.posted_stores = true;
  expected.switches.front().reduction_entries = 4096;
  for (const Setting& setting : all_settings()) {
    if (setting.key.starts_with("collective.")) continue;
    EXPECT_EQ(setting.field.get(crossbar, 0), setting.field.get(expected, 0)) << setting.key;
  }
}

TEST(Presets, ASmallerFatTreeStaysNonBlocking) {
  const TopologyConfig topology = load_system("fat-tree-1024", {"topology.gpus=100"}).config.topology;
  EXPECT_EQ(topology.gpus, 100);
  EXPECT_EQ(topology.spines * topology.links_per_spine, topology.gpus_per_leaf);
}

}  // namespace
}  // namespace flitwise
