#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "models/base/event_wheel.h"
#include "models/switch/core_sizes.h"
#include "models/switch/fifo_bank.h"
#include "models/switch/output_arbiters.h"
#include "models/switch/switch_core.h"

namespace flitwise {

// A hierarchical crossbar: a grid of subswitches, in which a row serves neighbouring inputs and a column
// neighbouring outputs. A packet takes its input's row bus to a row buffer in its output's column, crosses
// that subswitch, and takes a column channel to the column buffer that its output has for that row.
//
// Both kinds of buffer return credits over a wire. A sender needs credits for the longest packet, so that
// short ones cannot starve it, and is charged for the one that it sends. Up to the row buffer a packet is in
// the FIFO of its channel of arrival; from there on in that of departure.
class TiledCore final : public SwitchCore {
 public:
  explicit TiledCore(const CoreContext& context);

  void accept(Packet* packet, Port output, Vc output_vc) override;
  void step(Cycle cycle) override;
  Cycle next_event(Cycle cycle) const override {
    return outputs_.can_grant() || !channels_to_try_.empty() ? cycle + 1 : events_.next_after(cycle);
  }

 private:
  struct Event {
    enum class Kind : std::uint8_t {
      kLeftInput,
      kReachedRow,
      kLeftRow,
      kRowCredit,
      kReachedColumn,
      kLeftColumn,
      kColumnCredit,
    };
    Kind kind;
    Vc vc;  // of the buffer concerned
    Port input;
    Port output;
    std::uint16_t flits;
    Packet* packet;  // only until it is handed on
  };
  // From one output of a subswitch.
  struct ColumnChannel {
    RrArbiter vc_arbiter{};
    Port picked = kNoPort;  // an input, while the subswitches are allocated
    Vc picked_vc = 0;
    bool busy = false;
  };
  // One virtual channel of a column channel, with its buffer.
  struct ColumnVc {
    Fifo<Packet> buffer;
    Word requests = 0;  // inputs of the subswitch whose row buffer is free to send here
    unsigned charged = 0;
    RrArbiter input_arbiter{};
  };

  unsigned tile_of(Port port) const { return tile_of_[port]; }
  Word place_in_tile(Port port) const { return bit(port - (tile_of(port) * sizes_.tile_ports)); }
  unsigned row_buffer(Port input, Port output) const { return (input * sizes_.tiles) + tile_of(output); }
  unsigned& row_charge(Port input, Port output, unsigned vc) {
    return row_charges_[(row_buffer(input, output) * vcs_) + vc];
  }
  unsigned channel_of(Port output, unsigned row) const { return (output * sizes_.tiles) + row; }
  ColumnVc& column_vc(Port output, unsigned row, unsigned vc) {
    return column_vcs_[(channel_of(output, row) * vcs_) + vc];
  }

  void handle(Cycle cycle, const Event& event);
  void request_column(Port input, const Packet& head);
  void drive_row_bus(Cycle cycle, Port input);
  void pick_input(Port output, unsigned row);
  void cross_subswitch(Cycle cycle, Port input, unsigned from);
  void allocate_subswitches(Cycle cycle);
  void drive_output(Cycle cycle, Port output, Vc vc);

  CoreSizes sizes_;
  unsigned vcs_;
  unsigned longest_flits_;
  Cycle wire_;
  Stop input_stop_;
  Stop row_stop_;
  Stop column_stop_;
  std::vector<std::uint16_t> tile_of_;
  FifoBank inputs_;
  FifoBank rows_;                          // [input][column]
  std::vector<unsigned> row_charges_;      // [input][column][virtual channel]
  std::vector<ColumnChannel> channels_;    // [output][row]
  std::vector<ColumnVc> column_vcs_;       // [output][row][virtual channel]
  std::vector<RrArbiter> input_arbiters_;  // [output][virtual channel]
  BitMatrix filled_rows_;                  // [output, virtual channel][row]
  OutputArbiters outputs_;
  EventWheel<Event> events_;
  // Those for which something has changed in this cycle.
  std::vector<Port> inputs_to_try_;
  std::vector<std::pair<Port, unsigned>> channels_to_try_;  // output and row
  std::vector<std::pair<Port, unsigned>> picking_;          // those of them that have picked an input
};

}  // namespace flitwise
