#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "models/base/wheel.h"
#include "models/blocks/linked_queues.h"
#include "models/blocks/rr_arbiter.h"
#include "models/interfaces/layers.h"
#include "models/switch/switch_core.h"

namespace flitwise {

// An input-queued crossbar. Each input has, for each virtual channel, one queue (input_fifo) or one for each
// output (voq). A granted packet holds its input and its output until its tail has crossed.
//
// A FIFO belongs to the channel of arrival, and a VOQ to the channel of departure. Either way, a packet waits
// only behind those that share a channel with it.
class CrossbarCore final : public SwitchCore, private Allocator::Queues {
 public:
  explicit CrossbarCore(const CoreContext& context);

  void accept(Packet* packet, Port output, Vc output_vc) override;
  void step(Cycle cycle) override;
  Cycle next_event(Cycle cycle) const override;

  void warm() const override {
    preload(inputs_.data(), inputs_.data() + inputs_.size());
    preload(requesters_[0].data(), requesters_[radix_].data());
  }
  Allocator& allocator() { return *allocator_; }

 private:
  struct Input {
    LinkedQueues<Packet> queues;
    RrArbiter channel_arbiter{};
    // The packet that is crossing.
    Vc vc = 0;  // on which it arrived
    Port output = 0;
    std::uint16_t flits = 0;
    Cycle end = 0;
  };

  Bits requesters(unsigned vc, unsigned output) { return requesters_[(vc * radix_) + output]; }
  Word ready_outputs(std::size_t word) const;
  void add_request(unsigned vc, Port input, Port output);
  void drop_request(unsigned vc, Port input, Port output);
  // The channels of an input whose first packet is for this output, and has room there.
  Word offered_channels(Port input, Port output) const;
  unsigned queue_of(unsigned vc, Port output) const { return voq_ ? (vc * radix_) + output : vc; }
  PacketInfo head(Port input, Port output) const override;
  unsigned backlog(Port output) const override { return SwitchCore::backlog(output); }
  Packet* take(Cycle cycle, Port input, Port output);
  void finish_crossing(Cycle cycle, Port input);
  [[gnu::noinline]] void choose_classes();
  const Word* gather_requests();
  void merge_requests();
  void allocate(Cycle cycle);
  void cross(Cycle cycle, Port input, Port output);

  bool voq_;
  unsigned radix_;
  unsigned vcs_;
  unsigned used_vcs_ = 0;  // up to the highest that has carried a packet
  unsigned queued_ = 0;    // packets
  Stop queue_;
  Word ready_vcs_ = 0;  // in this cycle: channels with a request for a ready output
  const BitMatrix* link_room_;
  const BitMatrix* room_;  // as the allocator sees it

  std::vector<Input> inputs_;
  BitMatrix requesters_;  // [virtual channel, output][input]
  BitMatrix requested_;   // [virtual channel][output]
  Mask free_inputs_;
  Mask free_outputs_;
  Wheel crossings_;  // inputs, by the end of their crossing

  ClassArbiter classes_;
  BitMatrix class_room_;  // the link's, less that of the classes whose turn it is not
  std::unique_ptr<Allocator> allocator_;
  BitMatrix request_;
  Mask ready_outputs_;
  std::vector<Allocator::Grant> grants_;
};

}  // namespace flitwise
