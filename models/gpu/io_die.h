#pragma once

#include <string_view>

#include "models/gpu/die_link.h"
#include "models/gpu/io_die_config.h"
#include "models/interfaces/chip_context.h"
#include "models/interfaces/output_queues.h"

namespace flitwise {

// The way between a GPU's transaction layer and its ports, where those are on another die. To each side it
// looks like the other. A packet keeps its place in the buffer behind a link until the next part takes it.
class IoDie final : public LinkService, public LinkClient {
 public:
  static constexpr std::string_view kPlace = "io_die";
  static constexpr unsigned kMarks = 4;  // on each leg

  struct Description {
    IoDieConfig config;  // with its buffer's size
    PacketFormat format;
    unsigned ports;
    unsigned queue_flits;  // of each virtual channel on the compute die: from this fill on, the sender waits
  };

  IoDie(const Description& description, Clock clock, LinkClient& transaction, const ChipContext& context);
  // Before the run.
  void connect(LinkService& ports);

  void submit(Cycle cycle, Port port, Packet* packet) override;
  void release(Cycle cycle, Port /*port*/, Vc vc, unsigned flits) override {
    inward_.release(cycle, vc, flits);
  }
  const BitMatrix& room() const override { return room_; }
  void receive(Cycle /*cycle*/, Packet* packet) override { inward_.push(packet); }

  // Before the transaction layer's turn in a cycle, and after it.
  void step_inward(Cycle cycle);
  void step_outward(Cycle cycle);
  // Asked after the link layer has transmitted, and before the layers above are.
  Cycle next_event(Cycle cycle);

  // The flits that are on their way to a port, or wait for it.
  unsigned backlog(Port port, Vc vc) const { return backlogs_[(port * room_.height()) + vc]; }

  // For observers, of the busier direction.
  Time busy_time(Time now) const { return std::max(inward_.busy_time(now), outward_.busy_time(now)); }
  // Credits that are held by packets which wait for a port are not short.
  bool lacks_credits() const {
    return inward_.lacks_credits() || (outward_.lacks_credits() && outputs_.empty());
  }

 private:
  void look_at_room(Vc vc);

  LinkService* ports_ = nullptr;
  LinkClient* transaction_;
  unsigned queue_flits_;
  DieLink inward_;
  DieLink outward_;
  OutputQueues outputs_;  // on the I/O die
  BitMatrix room_;
  std::vector<unsigned> backlogs_;
};

}  // namespace flitwise
