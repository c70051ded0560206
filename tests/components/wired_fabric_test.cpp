#include <flitwise/gpu.h>
#include <flitwise/link.h>
#include <flitwise/phy.h>
#include <flitwise/switch.h>
#include <flitwise/transaction.h>
#include <sys/wait.h>
#include <unistd.h>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "models/fabric/fabric.h"
#include "testbench/config/system.h"
#include "tests/components/harness.h"

namespace flitwise {

namespace {

constexpr std::uint64_t kOperations = 240;

// Bursts of loads, stores and atomics for all other GPUs, with idle time between them.
OperationItem scripted(GpuId src, std::uint64_t id, unsigned gpus) {
  const OpKind kind = std::array{OpKind::kAtomicAdd, OpKind::kStore, OpKind::kLoad, OpKind::kPut}[id % 4];
  return {.id = id,
          .kind = kind,
          .dst = static_cast<GpuId>((src + 1 + (id % 7 % (gpus - 1))) % gpus),
          .address = is_atomic(kind) ? 0 : 4096 * (1 + id),
          .bytes = is_atomic(kind) ? 8U : 600U,
          .value = 1,
          .issued = static_cast<Time>(id / 30) * ((700 * kNanosecond) + (src * 1'234'567))};
}

// By GPU and operation: the time of its completion, and an atomic's old value.
using Completions = std::map<std::pair<GpuId, std::uint64_t>, std::pair<Time, std::uint64_t>>;

class Script final : public Workload {
 public:
  Script(GpuId gpu, unsigned gpus, Completions& completions)
      : gpu_(gpu), gpus_(gpus), completions_(&completions) {}

  Time next_issue() const override {
    return taken_ == kOperations ? kNever : *scripted(gpu_, taken_, gpus_).issued;
  }
  Operation take(Time /*now*/) override {
    const OperationItem item = scripted(gpu_, taken_++, gpus_);
    return {.issued = *item.issued,
            .id = item.id,
            .address = item.address,
            .bytes = item.bytes,
            .value = item.value,
            .dst = item.dst,
            .kind = item.kind,
            .flags = {.has_data = is_atomic(item.kind)}};
  }
  void complete(const Completion& done) override {
    (*completions_)[{gpu_, done.id}] = {done.completed, done.id % 4 == 0 ? done.value : 0};
  }
  void delivered(Time /*time*/, unsigned /*bytes*/) override {}

 private:
  GpuId gpu_;
  unsigned gpus_;
  Completions* completions_;
  std::uint64_t taken_ = 0;
};

struct Case {
  std::string name;
  std::string preset;
  std::vector<std::string> overrides;
};

Completions of_built_in(const Case& system) {
  Completions completions;
  Fabric fabric("fabric", load_system(system.preset, system.overrides).config, 1);
  std::deque<Script> scripts;
  const unsigned gpus = fabric.topology().gpus();
  for (unsigned gpu = 0; gpu < gpus; ++gpu)
    fabric.gpu(gpu).add_stream(scripts.emplace_back(gpu, gpus, completions));
  sc_core::sc_start();
  return completions;
}

// The same wiring, routes and names, and so the same random streams.
struct WiredFabric : sc_core::sc_module {
  WiredFabric(const sc_core::sc_module_name& name, const Case& system) : sc_module(name) {
    const SystemConfig config = load_system(system.preset, system.overrides).config;
    const Settings settings = Settings::of(system.preset, system.overrides);
    const Topology topology(config);
    const std::vector<RouteTable> tables = shortest_routes(topology).tables;
    std::vector<sc_core::sc_vector<CableSocket>*> cables;
    for (ChipId chip = 0; chip < topology.chips(); ++chip) {
      std::vector<PortConfig> ports;
      for (const Topology::Peer& peer : topology.ports(chip)) ports.push_back(config.tiers.at(peer.tier));
      RouteList routes;
      for (ChipId dst = 0; dst < topology.gpus(); ++dst) {
        const std::span<const Port> route = tables[chip].ports(tables[chip].group_of(dst));
        routes.emplace_back(route.begin(), route.end());
      }
      const std::string label = topology.name(chip);
      cables.push_back(topology.is_gpu(chip)
                           ? &gpus.emplace_back(label.c_str(), settings, chip, ports, routes).cables
                           : &switches.emplace_back(label.c_str(), settings, ports, routes).cables);
      for (unsigned port = 0; const Topology::Peer& peer : topology.ports(chip)) {
        if (peer.chip < chip) (*cables[chip])[port].bind((*cables[peer.chip])[peer.port]);
        ++port;
      }
    }
  }

  std::deque<GpuModule> gpus;
  std::deque<SwitchModule> switches;
};

Completions of_components(const Case& system) {
  Completions completions;
  WiredFabric fabric("fabric", system);
  std::deque<OperationSocket> sockets;
  for (GpuId gpu = 0; GpuModule & module : fabric.gpus) {
    OperationSocket& socket = sockets.emplace_back();
    socket.bind(module.operations);
    socket.on_receive([&completions, gpu](const OperationItem& done) {
      completions[{gpu, done.id}] = {done.completed, is_atomic(done.kind) ? done.value : 0};
    });
    for (std::uint64_t id = 0; id < kOperations; ++id) socket.send(scripted(gpu, id, fabric.gpus.size()));
    ++gpu;
  }
  sc_core::sc_start();
  return completions;
}

// A line for each completion. It runs in a child process, since SystemC elaborates only once.
template <class Simulate>
std::vector<std::string> lines_of(Simulate simulate) {
  std::FILE* const log = std::tmpfile();
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    for (const auto& [key, done] : simulate())
      std::fprintf(log, "gpu%d operation %lu at %ld fs returned %lu\n", key.first, key.second, done.first,
                   done.second);
    std::fflush(nullptr);
    std::_Exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  std::rewind(log);
  std::vector<std::string> lines;
  for (std::array<char, 128> line{}; std::fgets(line.data(), line.size(), log) != nullptr;)
    lines.emplace_back(line.data());
  std::fclose(log);
  return lines;
}

void expect_equal(const std::vector<std::string>& wired, const std::vector<std::string>& built_in) {
  ASSERT_GE(built_in.size(), kOperations);
  ASSERT_EQ(wired.size(), built_in.size());
  for (std::size_t i = 0; i < wired.size(); ++i) ASSERT_EQ(wired[i], built_in[i]);
}

class WiredByHand : public testing::TestWithParam<Case> {};

TEST_P(WiredByHand, CompletesEachOperationAtTheBuiltInFabricsFemtosecond) {
  expect_equal(lines_of([] { return of_components(GetParam()); }),
               lines_of([] { return of_built_in(GetParam()); }));
}

INSTANTIATE_TEST_SUITE_P(
    Fabrics, WiredByHand,
    testing::Values(Case{"Textbook", "crossbar", {"topology.gpus=4"}},
                    Case{"ErrorsAndScarceCredits",
                         "crossbar",
                         {"topology.gpus=3", "phy.ber=1e-5", "link.buffer_flits=8", "link.cable_m=3"}},
                    Case{"UnrelatedClocks",
                         "crossbar",
                         {"topology.gpus=3", "link.framing=fixed", "gpu.clock_ghz=1.7",
                          "switch.clock_ghz=1.3", "switch.architecture=tiled"}},
                    Case{"Planes", "hgx-h100", {"topology.gpus=4"}},
                    Case{"Ualink", "ualink-72", {"topology.gpus=4", "routing.spread=adaptive"}},
                    Case{"BundlesAndPauses",
                         "crossbar",
                         {"topology.gpus=3", "link.protocol=sue", "link.flow_control=pause",
                          "link.buffer_flits=4096"}},
                    Case{"TwoTiers",
                         "fat-tree-1024",
                         {"topology.gpus=6", "topology.gpus_per_leaf=2", "topology.spines=3",
                          "tier2.link.cable_m=7", "routing.spread=packet_spray"}}),
    [](const auto& each) { return each.param.name; });

// A GPU made of single layers, whose memory answers at once.
struct LayeredGpu {
  LayeredGpu(const Settings& settings, GpuId id, CableSocket& cable)
      : layer(sc_core::sc_gen_unique_name("layer"), settings, id),
        link(sc_core::sc_gen_unique_name("link"), settings),
        phy(sc_core::sc_gen_unique_name("phy"), settings) {
    layer.links[0].bind(link.packets);
    link.frames.bind(phy.frames);
    phy.cable.bind(cable);
    memory.bind(layer.target);
    memory.on_receive([this](const PacketItem& request) { memory.send(request); });
  }

  TransactionModule layer;
  LinkModule link;
  PhyModule phy;
  PacketSocket memory;
  Sink initiator{layer.initiator};
};

TEST(WiredFromLayers, CompletesEachLoadAtTheFemtosecondOfWholeGpus) {
  const Settings settings = Settings::of(
      "crossbar", {"gpu.clock_ghz=1.7", "switch.clock_ghz=1.3", "link.cable_m=1.1", "link.buffer_flits=12"});
  const auto of_layers = [&] {
    SwitchModule hub("hub", settings, 2);
    const LayeredGpu source(settings, 0, hub.cables[0]);
    const LayeredGpu target(settings, 1, hub.cables[1]);
    for (unsigned id = 0; id < kOperations; ++id)
      source.initiator.socket.send(
          {.kind = OpKind::kLoad, .dst = 1, .address = 256 * id, .bytes = 200, .id = id});
    sc_core::sc_start();
    Completions completions;
    for (const PacketItem& response : source.initiator.packets)
      completions[{0, response.id}] = {response.time, 0};
    return completions;
  };
  const auto of_whole_gpus = [&] {
    SwitchModule hub("hub", settings, 2);
    GpuModule source("source", settings, 0);
    GpuModule target("target", settings, 1);
    hub.cables[0].bind(source.cables[0]);
    hub.cables[1].bind(target.cables[0]);
    OperationSocket socket;
    socket.bind(source.operations);
    Completions completions;
    socket.on_receive([&](const OperationItem& done) { completions[{0, done.id}] = {done.completed, 0}; });
    for (std::uint64_t id = 0; id < kOperations; ++id)
      socket.send({.id = id, .dst = 1, .address = 256 * id, .bytes = 200});
    sc_core::sc_start();
    return completions;
  };
  expect_equal(lines_of(of_layers), lines_of(of_whole_gpus));
}

}  // namespace

}  // namespace flitwise
