#include "testbench/cosim/benches/switch_scoreboard.h"

namespace flitwise {

void SwitchScoreboard::expect(unsigned output, const std::deque<SwitchFlit>& packet) {
  std::deque<SwitchFlit>& way = ways_[{kSrcField.of(packet.front().bytes), output, packet.front().vc}];
  way.insert(way.end(), packet.begin(), packet.end());
  flits_ += packet.size();
}

void SwitchScoreboard::observe() {
  bool all_have_room = true;
  for (unsigned channel = 0; channel < rtl_->channels; ++channel) {
    if (rtl_->out_room.get(channel) != 0) last_room_[channel] = rtl_->cycle();
    all_have_room = all_have_room && rtl_->out_room.get(channel) != 0;
  }
  stopped_cycles_ = all_have_room && flits_ != 0 ? stopped_cycles_ + 1 : 0;
  for (unsigned port = 0; port < leaving_.size(); ++port) observe_output(port);
  // A packet may be stored whole at each of three steps.
  require_rule(stopped_cycles_ <= 2 * kMaxLatency, "sends_what_has_room",
               "{} flits wait, and none has left for {} cycles", flits_, 2 * kMaxLatency);
}

void SwitchScoreboard::observe_output(unsigned port) {
  const unsigned vcs = rtl_->size(2);
  std::optional<Way>& way = leaving_[port];
  Word valid = 0;
  for (unsigned vc = 0; vc < vcs; ++vc) valid |= rtl_->out_valid.get((port * vcs) + vc) << vc;
  require_rule(way ? valid == bit((*way)[2]) : std::popcount(valid) <= 1, "sends_a_packet_without_a_gap",
               "the channels of output {} are valid as {:#b}", port, valid);
  if (valid == 0) return;
  const std::span<const std::uint8_t> bytes = rtl_->out_data.bytes(port);
  if (!way) {
    way = {kSrcField.of(bytes), port, static_cast<Word>(std::countr_zero(valid))};
    const std::optional<Cycle> room = last_room_[(port * vcs) + (*way)[2]];
    require_rule(room && rtl_->cycle() - *room <= kMaxLatency, "sends_only_into_room",
                 "channel {} of output {} has had none", (*way)[2], port);
  }
  std::deque<SwitchFlit>& flits = ways_[*way];
  require_rule(!flits.empty() && std::ranges::equal(flits.front().bytes, bytes) &&
                   flits.front().is_last == (rtl_->out_last.get(port) != 0),
               "sends_each_packet_once_and_in_order",
               "output {} has not the next flit of input {} on channel {}", port, (*way)[0], (*way)[2]);
  if (flits.front().is_last) way.reset();
  flits.pop_front();
  --flits_;
  stopped_cycles_ = 0;
  rtl_->count_transfers(1);
}

}  // namespace flitwise
