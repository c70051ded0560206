// tiled_switch at a high radix. Verilator writes code for every instance and every wire of a design, so here
// each of the switch's three parts is Verilated once, and its instances are wired as
// rtl/switch/tiled_switch.sv wires them.
#pragma once

#include <array>
#include <deque>
#include <string>
#include <vector>

#include "rtl_instance.h"

namespace flitwise {

class TileGrid {
 public:
  struct Shape {
    const FlitwiseRtlModule &driver, &tile, &reader;
    unsigned radix, tile_ports;
  };
  static constexpr unsigned kPorts = 10;

  static constexpr std::array<FlitwiseRtlPort, kPorts> ports(unsigned radix, unsigned vcs) {
    constexpr unsigned kFlitBits = 160;
    return {{{"clk_i", 1, false},
             {"rst_ni", 1, false},
             {"in_valid_i", radix * vcs, false},
             {"in_ready_o", radix * vcs, true},
             {"in_last_i", radix * vcs, false},
             {"in_data_i", radix * vcs * kFlitBits, false},
             {"out_valid_o", radix * vcs, true},
             {"out_room_i", radix * vcs, false},
             {"out_last_o", radix, true},
             {"out_data_o", radix * kFlitBits, true}}};
  }

  TileGrid(const Shape& shape, const std::array<FlitwiseRtlPort, kPorts>& list, std::uint64_t seed,
           void** storage) {
    std::array<RtlBits, kPorts> top;
    for (unsigned i = 0; i < kPorts; ++i) {
      storage[i] = bytes_.emplace_back((list.at(i).bits + 7) / 8).data();
      top.at(i) = {bytes_.back().data(), 0, list.at(i).bits};
    }
    const auto& [clock, reset, in_valid, in_ready, in_last, in_data, out_valid, out_room, out_last,
                 out_data] = top;
    clock_ = clock;
    for (unsigned p = 0; p < shape.radix; ++p) {
      const RtlInstance& input = parts_.emplace_back(shape.driver, seed++);
      const RtlInstance& output = parts_.emplace_back(shape.reader, seed++);
      const auto own = [&](RtlBits all) { return all.part(p, shape.radix); };
      inward_.insert(inward_.end(), {{input["valid_i"], own(in_valid)},
                                     {input["last_i"], own(in_last)},
                                     {input["data_i"], own(in_data)},
                                     {output["room_i"], own(out_room)}});
      outward_.insert(outward_.end(), {{own(in_ready), input["ready_o"]},
                                       {own(out_valid), output["valid_o"]},
                                       {own(out_last), output["last_o"]},
                                       {own(out_data), output["data_o"]}});
    }
    const unsigned tiles = shape.radix / shape.tile_ports;
    for (unsigned tile = 0; tile < tiles * tiles; ++tile) add_tile(shape, tile / tiles, tile % tiles, seed++);
    for (const RtlInstance& part : parts_) inward_.push_back({part["rst_ni"], reset});
  }

  static void destroy(void* grid) { delete static_cast<TileGrid*>(grid); }

  // Every output of a part is a register, so the wires need no order.
  static const char* eval(void* grid) {
    TileGrid& self = *static_cast<TileGrid*>(grid);
    const bool clock = self.clock_.get() != 0;
    if (!clock) carry(self.inward_);
    for (RtlInstance& part : self.parts_) {
      if (const char* const error = part.eval(clock)) return error;
    }
    if (clock) carry(self.outward_);
    return nullptr;
  }

  static const char* state(void* grid, std::size_t* size) {
    TileGrid& self = *static_cast<TileGrid*>(grid);
    self.state_.clear();
    for (const RtlInstance& part : self.parts_) self.state_ += part.state();
    *size = self.state_.size();
    return self.state_.data();
  }

 private:
  static void carry(const std::vector<RtlWire>& wires) {
    for (const RtlWire& wire : wires) wire.to.take(wire.from);
  }

  void add_tile(const Shape& shape, unsigned row, unsigned column, std::uint64_t seed) {
    const unsigned ports = shape.tile_ports;
    const unsigned tiles = shape.radix / ports;
    const RtlInstance& tile = parts_.emplace_back(shape.tile, seed);
    for (unsigned i = 0; i < ports; ++i) {
      const RtlInstance& input = parts_[std::size_t{2} * ((row * ports) + i)];
      const RtlInstance& output = parts_[(std::size_t{2} * ((column * ports) + i)) + 1];
      inward_.insert(inward_.end(), {{tile["push_i"].part(i, ports), input["push_o"].part(column, tiles)},
                                     {tile["last_i"].part(i, ports), input["last_o"]},
                                     {tile["flits_i"].part(i, ports), input["flit_o"]},
                                     {input["freed_i"].part(column, tiles), tile["freed_o"].part(i, ports)},
                                     {output["push_i"].part(row, tiles), tile["push_o"].part(i, ports)},
                                     {output["last_i"].part(row, tiles), tile["last_o"].part(i, ports)},
                                     {output["flits_i"].part(row, tiles), tile["flits_o"].part(i, ports)},
                                     {tile["freed_i"].part(i, ports), output["freed_o"].part(row, tiles)}});
    }
  }

  std::deque<std::vector<std::uint8_t>> bytes_;  // of the ports
  std::deque<RtlInstance> parts_;                // each port's input and output, then the tiles
  std::vector<RtlWire> inward_;                  // to the parts
  std::vector<RtlWire> outward_;
  RtlBits clock_;
  std::string state_;
};

}  // namespace flitwise

// Defines the module of a shape, from those of its edges' and its tiles' shapes.
#define FLITWISE_TILE_GRID(shape, edge, tile, radix, tile_ports, vcs, depth)                             \
  extern const FlitwiseRtlModule module_Vrow_driver_##edge, module_Vswitch_tile_##tile,                  \
      module_Vcolumn_reader_##edge;                                                                      \
  static constexpr auto ports_##shape = flitwise::TileGrid::ports(radix, vcs);                           \
  static void* create_##shape(std::uint64_t seed, void** storage) {                                      \
    return new flitwise::TileGrid({module_Vrow_driver_##edge, module_Vswitch_tile_##tile,                \
                                   module_Vcolumn_reader_##edge, radix, tile_ports},                     \
                                  ports_##shape, seed, storage);                                         \
  }                                                                                                      \
  extern const FlitwiseRtlModule module_Vtiled_switch_##shape{                                           \
      "tiled_switch",           #shape,                                                                  \
      "tiled_switch",           "Radix=" #radix " TilePorts=" #tile_ports " Vcs=" #vcs " Depth=" #depth, \
      ports_##shape.data(),     flitwise::TileGrid::kPorts,                                              \
      create_##shape,           flitwise::TileGrid::destroy,                                             \
      flitwise::TileGrid::eval, flitwise::TileGrid::state};
