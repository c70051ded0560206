#include "testbench/config/system.h"

#include <fmt/format.h>

#include "testbench/config/settings.h"
#include "testbench/formats/text.h"
#include "tests/unit/inputs/input_test.h"

namespace flitwise {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using SystemTest = InputTest;

// With an empty key if the system does not list it.
ResolvedSetting row(const System& system, std::string_view key) {
  const auto found = std::ranges::find(system.settings, key, &ResolvedSetting::key);
  return found == system.settings.end() ? ResolvedSetting{} : *found;
}

TEST_F(SystemTest, EachValueKnowsWhereItCameFrom) {
  const std::string path = write(
      "mine.toml", "base = 'hgx-h100'\n[link]\ncable_m = 3\nns_per_m = { value = 4, fitted = 'a scope' }\n");
  const System system = load_system(path, {"phy.ber=1e-9", "phy.ber = 1e-6"});
  EXPECT_EQ(system.name, "mine");
  EXPECT_EQ(system.evidence, "measured");
  EXPECT_EQ(system.config.tiers[0].link.cable_m, 3);
  EXPECT_EQ(system.config.tiers[0].phy.ber, 1e-6);
  const auto origin = [&](std::string_view key) {
    return std::pair(row(system, key).origin, row(system, key).note);
  };
  EXPECT_THAT(origin("link.cable_m"), Pair("user", path + ":3"));
  EXPECT_THAT(origin("link.ns_per_m"), Pair("fitted", "a scope"));
  EXPECT_THAT(origin("phy.ber"), Pair("user", "--set"));
  EXPECT_THAT(origin("link.sequence_bits"), Pair("assumed", "default"));
}

TEST_F(SystemTest, OverridesTakeEveryKindOfValue) {
  const System system = load_system(
      "hgx-h100", {"switch.architecture=input_fifo", "routing.spread=\"Flow_Hash\"", "gpu.memory_bytes=2GiB",
                   "topology.links_per_plane=[1, 2, 3, 4]", "traffic.posted_stores=true", "run.stall_ns=2us",
                   "link.replay_frames=7", "link.replay_timeout_ns=auto"});
  EXPECT_EQ(system.config.switches[0].architecture, Architecture::kInputFifo);
  EXPECT_EQ(system.config.routing.spread, "flow_hash");
  EXPECT_EQ(system.config.gpu.memory_bytes, 1ULL << 31);
  EXPECT_THAT(system.config.topology.links_per_plane, ElementsAre(1, 2, 3, 4));
  EXPECT_TRUE(system.config.posted_stores);
  EXPECT_EQ(system.config.stall_ns, 2000);
  EXPECT_EQ(system.config.tiers[0].link.replay_frames, 7);
  EXPECT_EQ(std::get<std::string>(row(system, "link.replay_timeout_ns").value), "auto");
  EXPECT_EQ(std::get<std::string>(row(system, "routing.spread").value), "flow_hash");
}

TEST_F(SystemTest, ATierOverridesItsOwnLayerButNotALaterOne) {
  const std::string tiers =
      write("sub/tiers.toml", "base = 'fat-tree-1024'\ntier2.link.cable_m = 30\nlink.cable_m = 2\n");
  const auto cables = [](const System& system) {
    return std::pair(system.config.tiers[0].link.cable_m, system.config.tiers[1].link.cable_m);
  };
  const System system = load_system(tiers, {});
  EXPECT_THAT(cables(system), Pair(2, 30));
  EXPECT_EQ(row(system, "tier1.link.cable_m").key, "");
  EXPECT_EQ(std::get<double>(row(system, "tier2.link.cable_m").value), 30);
  EXPECT_THAT(cables(load_system(tiers, {"link.cable_m=5"})), Pair(5, 5));
  EXPECT_THAT(cables(load_system(tiers, {"tier1.link.cable_m=1", "link.cable_m=5"})), Pair(1, 5));
  EXPECT_THAT(cables(load_system(write("top.toml", "base = 'sub/tiers.toml'\nlink.cable_m = 7"), {})),
              Pair(7, 7));
}

TEST_F(SystemTest, AnInheritedSettingWithoutEffectIsDropped) {
  const System system = load_system("gb200-nvl72", {"phy.fec=none"});
  EXPECT_EQ(system.config.tiers[0].phy.fec_processing_ns, 0);
  EXPECT_EQ(row(system, "phy.fec_processing_ns").key, "");
  const std::string path = write("fec.toml", "[phy]\nfec = 'rs544'\nfec_interleave = 4\n");
  EXPECT_EQ(load_system(path, {"phy.fec=none"}).config.tiers[0].phy.fec_interleave, 1);
}

TEST_F(SystemTest, FilesAreHashedAsSaved) {
  const std::string base = write("base.toml", "format = 1\r\n");
  const System system = load_system(write("windows.toml",
                                          "\xEF\xBB\xBF"
                                          "format = 1\r\nbase = 'base.toml'\r\n"),
                                    {});
  ASSERT_EQ(system.files.size(), 2);
  EXPECT_THAT(system.files[1],
              Pair(base, "225cdb27eac1f0427893ba7c94f90ebacaba209511112a2f7022ecc2b434729d"));
  EXPECT_NE(system.files[0].second, system.files[1].second);
}

TEST_F(SystemTest, ABadOverrideIsRefusedWithWhatIsAllowed) {
  for (const auto& [input, message] : std::initializer_list<BadInput>{
           {"link.cable_m", "is not KEY=VALUE"},
           {"link.cabel_m=1", "did you mean link.cable_m?"},
           {"gpus=8", "did you mean topology.gpus?"},
           {"phy.buffer=8", "did you mean link.buffer_flits or io_die.buffer_flits?"},
           {"topology.gpus=1", "topology.gpus: '1' is out of range; allowed: 2 to 16384"},
           {"link.cable_m=nan", "allowed: 0 to 100000"},
           {"phy.fec=rs", "allowed: none, rs544, rs272"},
           {"phy.lanes=auto", "allowed: 1 to 128"},
           {"gpu.copy_packet_bytes=96", "not a power of two"},
           {"topology.spines=4", "only with topology.kind = fat_tree"},
           {"link.frame_bytes=64", "only with link.framing = fixed"},
           {"phy.fec_interleave=2", "only with phy.fec other than none"},
           {"tier2.link.cable_m=1", "no tier beyond tier1"},
           {"link.buffer_flits=3", "must be at least 4"},
           {"gpu.copy_packet_bytes=16K", "gpu.copy_packet_bytes: a buffer of 128 flits"},
           {"topology.gpus=1025", "a switch would have 1025 ports"},
           {"topology.links_per_plane=1,2", "lists 2 numbers"},
           {"topology.planes=600 topology.links_per_plane=2", "a GPU would have 1200 ports"},
           {"topology.kind=fat_tree topology.spines=993", "a leaf would have 1025 ports"},
           {"topology.kind=fat_tree topology.gpus=1025 topology.gpus_per_leaf=1",
            "a spine would have 1025 ports"},
           {"topology.kind=fat_tree topology.gpus=16384 topology.planes=33", "1081344 cables"},
           {"link.sequence_bits=4 link.replay_frames=8", "may be 1 to 7"},
           {"link.sequence_bits=25", "allowed: 2 to 24"},
           {"link.sequence_bits=2 link.replay_frames=2", "may be 1 to 1"},
           {"link.headroom_flits=8", "only with link.flow_control = pause"},
           {"link.flow_control=pause link.shared_flits=8", "only with link.flow_control = credit"},
           {"link.flow_control=pause link.headroom_flits=128", "must be less than link.buffer_flits"},
           {"link.vc_weights=1,2,3", "lists 3 numbers"},
           {"routing.virtual_channels=3", "is not a multiple of 2; allowed: a multiple of 2, 2 to 16"},
           {"routing.channel_by=stream", "only with routing.virtual_channels above 2"},
           {"transaction.max_retries=3", "only with transaction.recovery = retry"},
           {"packet.pack_bytes=16K", "packet.pack_bytes: a buffer of 128 flits"},
           {"link.framing=fixed link.frame_overhead_bytes=640", "must exceed"},
           {"link.slot_bytes=1 phy.lane_gbit_per_s=10000", "under 1 ps"},
           {"topology.kind=fat_tree tier2.link.buffer_flits=1", "tier2.link.buffer_flits: a buffer"},
       }) {
    const auto words = words_of(input);
    EXPECT_THAT(refusal([&] { load_system("crossbar", {words.begin(), words.end()}); }),
                AllOf(HasSubstr("--set: "), HasSubstr(message)));
  }
}

TEST_F(SystemTest, ABadFileIsRefusedWithItsLine) {
  for (const auto& [input, message] : std::initializer_list<BadInput>{
           {"\nformat = 2", "allowed: 1"},
           {"\nbse = 'crossbar'", "did you mean base?"},
           {"\nbase = 'crosbar'", "did you mean crossbar?"},
           {"\nbase = 'gone.toml'", "there is no file"},
           {"\nbase = './bad.toml'", "cycle"},
           {"\nbase = 3", "needs a text"},
           {"\nevidence = 'good'", "measured, published, sketch"},
           {"\n[lnk]\ncable_m = 1", "did you mean [link]?"},
           {"[link]\nbase = 'crossbar'", "above the first [section]"},
           {"[link]\ncable = { value = 1, assumed = 'x' }", "did you mean link.cable_m?"},
           {"[link]\ncable_m = { value = 1, guessed = 'x' }", "published, derived, assumed, fitted"},
           {"[link]\ncable_m = true", "link.cable_m: 'true' is not a finite number"},
           {"'link.cable_m' = 1\nlink.cable_m = 2", "also given"},
           {"[phy]\nfec = rs544", "not valid TOML"},
           {"[phy]\nlanes = 2.5", "not a whole number"},
           {"[topology]\nspines = 2", "no effect"},
           {"[link]\nbuffer_flits = 2", "at least 4"},
       }) {
    const std::string path = write("bad.toml", input);
    EXPECT_THAT(refusal([&] { load_system(path, {}); }), AllOf(HasSubstr(path + ":2"), HasSubstr(message)));
  }
}

// Catches a row of the table that names its neighbour's member, or a domain of the wrong type.
TEST(Settings, EachHasAMemberOfItsOwnAndADefaultInRange) {
  for (const Setting& setting : all_settings()) {
    SCOPED_TRACE(setting.key);
    const Domain& domain = setting.domain;
    if (domain.kind == Domain::Kind::kLinks) continue;  // it has no default
    const SettingValue initial = setting.field.get(SystemConfig{}, 0);
    const std::string shown = std::visit(
        []<class T>(const T& value) {
          if constexpr (std::is_same_v<T, std::vector<int>>) {
            return fmt::to_string(fmt::join(value, ","));
          } else {
            return fmt::to_string(value);
          }
        },
        domain.shown(initial));
    EXPECT_EQ(domain.parse(shown), initial);
    if (!setting.field.has_member()) continue;

    SettingValue other =
        domain.parse(domain.kind == Domain::Kind::kFlag     ? "true"
                     : domain.kind == Domain::Kind::kChoice ? std::string(domain.choices.front())
                                                            : fmt::to_string(domain.least));
    if (other == initial)
      other = domain.parse(domain.kind == Domain::Kind::kFlag ? "false"
                           : domain.choices.empty()           ? fmt::to_string(domain.most)
                                                              : std::string(domain.choices.back()));
    SystemConfig config;
    setting.field.set(config, 0, other);
    for (const Setting& any : all_settings()) {
      EXPECT_EQ(any.field.get(config, 0) != any.field.get(SystemConfig{}, 0), &any == &setting) << any.key;
    }
  }
}

TEST(Settings, TheReferenceListsThemAll) {
  const std::string page = settings_reference();
  for (const Setting& setting : all_settings())
    EXPECT_THAT(page, HasSubstr(fmt::format("| `{}` |", setting.key)));
  EXPECT_THAT(page, HasSubstr("| `switch.iterations` |  | 1 to 16 | 4 |"));
}

}  // namespace
}  // namespace flitwise
