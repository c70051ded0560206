#include "testbench/cosim/rtl_fabric/rtl_hardware.h"

#include <fmt/format.h>

#include "models/base/check.h"
#include "models/switch/core_sizes.h"
#include "testbench/cosim/benches/accesses.h"
#include "testbench/cosim/benches/port_settings.h"

namespace flitwise {
namespace {

constexpr unsigned kFabricVcs = 2;

template <class Fits>
RtlShape built_shape(std::string_view block, const std::string& need, Fits fits) {
  const std::vector<RtlShape> shapes = RtlLibrary().shapes(block);
  const auto found = std::ranges::find_if(shapes, fits, &RtlShape::sizes);
  if (found != shapes.end()) return *found;
  throw InputError(fmt::format("no {} is built {}; its shapes are {}", block, need, names_of(shapes)));
}

RtlShape port_shape(unsigned word_flits) {
  return built_shape("port", "for this fabric", [&](const auto& sizes) { return sizes[3] == word_flits; });
}

RtlShape core_shape(const SystemConfig& config) {
  const auto gpus = static_cast<unsigned>(config.topology.gpus);
  const CoreSizes core(config.switches.front(), gpus, config.longest_flits());
  return built_shape(
      "tiled_switch",
      fmt::format(
          "for {} GPUs with switch.tile_ports = {}: set that to the second number of a shape whose first "
          "is at least {}",
          gpus, core.tile_ports, gpus),
      [&](const auto& sizes) {
        return sizes[0] >= gpus && sizes[1] == core.tile_ports && sizes[3] == core.row_flits;
      });
}

}  // namespace

RtlHardware::Shapes::Shapes(const SystemConfig& config)
    : endpoint(built_shape(
          "endpoint", "for so many GPUs",
          [&](const auto& sizes) { return std::cmp_greater_equal(sizes[1], config.topology.gpus); })),
      gpu_port(port_shape(kPortMaxFlits)),
      switch_port(port_shape(1)),
      core(core_shape(config)) {}

RtlHardware::Gpu::Gpu(const Shapes& shapes, const Fabric& fabric, GpuId gpu, std::uint64_t seed)
    : endpoint(*shapes.endpoint.module, Random(seed, "rtl endpoint", gpu)()),
      port(*shapes.gpu_port.module, Random(seed, "rtl port", gpu)()),
      switch_port(*shapes.switch_port.module, Random(seed, "rtl switch port", gpu)()),
      link(fabric, gpu, {&port, &switch_port}, seed) {}

RtlHardware::RtlHardware(const Shapes& shapes, const Fabric& fabric, std::uint64_t seed)
    : core_(*shapes.core.module, seed), parts_{{"switch0", &core_}} {
  const SystemConfig& config = fabric.config();
  // As long as all the requests of all GPUs take on one wire, so that congestion alone seldom trips it.
  if (fabric.links_can_fail())
    retry_period_ = Cycle{config.topology.gpus} * config.transaction.tags * config.longest_flits() / 2;
  for (GpuId id = 0; id < static_cast<GpuId>(config.topology.gpus); ++id) {
    gpus_.emplace_back(shapes, fabric, id, seed);
    wire(fabric, id);
  }
  power_up(shapes, fabric.tiers().front().link);
}

void RtlHardware::wire(const Fabric& fabric, GpuId id) {
  const SystemConfig& config = fabric.config();
  Gpu& gpu = gpus_[id];
  const Topology::Peer& peer = fabric.topology().ports(id).front();
  // A port's first slot after reset starts a codeword.
  const auto last_reset = [&](ChipId chip, Port port) {
    return kCodewordSlots - 1 - fabric.chip(chip).phy.transmitter.phase(port);
  };
  parts_.insert(parts_.end(),
                {{fmt::format("gpu{}", id), &gpu.endpoint, -1},
                 {fmt::format("gpu{}.0", id), &gpu.port, last_reset(id, 0)},
                 {fmt::format("switch0.{}", id), &gpu.switch_port, last_reset(peer.chip, peer.port)}});
  for (const RtlInstance* port : {&gpu.port, &gpu.switch_port}) {
    for (const auto& [pin, value] : port_settings(fabric.tiers().front().link)) (*port)[pin].put(value);
  }
  gpu.port["queue_flits_i"].put(config.transaction.queue_flits);
  gpu.switch_port["queue_flits_i"].put(config.switches.front().output_flits.value_or(0));
  gpu.switch_port["cut_through_i"].put(config.switches.front().forwarding == Forwarding::kCutThrough);
  gpu.endpoint["gpu_i"].put(id);
  gpu.endpoint["retry_period_i"].put(retry_period_);

  const unsigned radix = core_["out_last_o"].width;
  const auto own = [&](const char* pin) { return core_[pin].part(id, radix); };
  wires_.insert(wires_.end(), {{gpu.port["tx_valid_i"], gpu.endpoint["tx_valid_o"]},
                               {gpu.port["tx_last_i"], gpu.endpoint["tx_last_o"]},
                               {gpu.port["tx_data_i"], gpu.endpoint["tx_data_o"]},
                               {gpu.port["rx_ready_i"], gpu.endpoint["rx_ready_o"]},
                               {gpu.endpoint["tx_room_i"], gpu.port["tx_room_o"]},
                               {gpu.endpoint["rx_valid_i"], gpu.port["rx_valid_o"]},
                               {gpu.endpoint["rx_poisoned_i"], gpu.port["rx_poisoned_o"]},
                               {own("in_valid_i"), gpu.switch_port["rx_valid_o"]},
                               {own("in_last_i"), gpu.switch_port["rx_last_o"]},
                               {own("in_data_i"), gpu.switch_port["rx_data_o"]},
                               {own("out_room_i"), gpu.switch_port["tx_room_o"]},
                               {gpu.switch_port["rx_ready_i"], own("in_ready_o")},
                               {gpu.switch_port["tx_valid_i"], own("out_valid_o")}});
  for (unsigned vc = 0; vc < kFabricVcs; ++vc) {
    wires_.insert(wires_.end(), {{gpu.endpoint["rx_data_i"].part(vc, kFabricVcs),
                                  gpu.port["rx_data_o"].part(vc, kFabricVcs)},
                                 {gpu.switch_port["tx_last_i"].part(vc, kFabricVcs), own("out_last_o")},
                                 {gpu.switch_port["tx_data_i"].part(vc, kFabricVcs), own("out_data_o")}});
  }
}

// The endpoints come first, and alone. The links' first training is as short as it may be.
void RtlHardware::power_up(const Shapes& shapes, const LinkProfile& link) {
  const auto set_training = [&](Time time) {
    for (const Gpu& gpu : gpus_) {
      for (const RtlInstance* port : {&gpu.port, &gpu.switch_port})
        (*port)["training_i"].put(Clock().ceil(time));
    }
  };
  const Cycle start =
      -Cycle{kCodewordSlots} * (1 + Clock(kCodewordSlots).ceil(2 * Clock().ceil(link.round_trip)));
  cycle_ = start;
  for (const Part& part : parts_) {
    clock(part);
    if (part.last_reset >= 0) continue;
    (*part.rtl)["rst_ni"].put(1);
    for (Cycle left = clearing_cycles(shapes.endpoint.sizes); left != 0; --left) clock(part);
  }
  set_training(0);
  while (cycle_ < 0) {
    for (const Part& part : parts_) (*part.rtl)["rst_ni"].put(cycle_ - start > part.last_reset);
    settle();
    clock();
  }
  set_training(link.training);
  for (const Gpu& gpu : gpus_)
    check(gpu.port["up_o"].get() != 0 && gpu.switch_port["up_o"].get() != 0,
          "a link of the RTL has not trained");
}

void RtlHardware::repair() {
  for (Gpu& gpu : gpus_) gpu.link.repair();
}

bool RtlHardware::awaits_repair() const {
  return std::ranges::any_of(gpus_, [](const Gpu& gpu) { return gpu.link.awaits_repair(); });
}

void RtlHardware::settle() {
  for (const RtlWire& each : wires_) each.to.take(each.from);
  for (Gpu& gpu : gpus_) gpu.link.carry(cycle_);
}

void RtlHardware::clock(const Part& part) const {
  for (const bool level : {false, true}) {
    if (const char* const error = part.rtl->eval(level))
      throw CheckFailure(fmt::format("{}, cycle {}: {}", part.name, cycle_, error));
  }
}

void RtlHardware::clock() {
  for (const Part& part : parts_) clock(part);
  ++cycle_;
}

}  // namespace flitwise
