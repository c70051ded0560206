#include "testbench/cosim/benches/wire_image.h"

#include "models/phy/frame_check.h"
#include "testbench/cosim/rtl_signal.h"

namespace flitwise {

WireImage::WireImage(const PhyProfile& profile, unsigned vcs, bool pauses)
    : codec_(profile.fec, *profile.code), pauses_(pauses), counts_(vcs) {}

void WireImage::idle_until(Cycle end) {
  if (first_slot_ + std::ssize(slots_) >= end) return;
  Bytes bytes = encode_controls(ack_, counts_, pauses_, kFlitBytes - kCrcBytes);
  append_crc(bytes);
  slots_.resize(end - first_slot_, {bytes, 0});
}

void WireImage::add_frame(Cycle slot, const Bytes& bytes) {
  idle_until(slot);
  for (auto flit = bytes.begin(); flit != bytes.end(); flit += kFlitBytes)
    slots_.push_back({{flit, flit + kFlitBytes},
                      flit == bytes.begin() ? 0 : static_cast<unsigned>(bytes.end() - flit) / kFlitBytes});
}

void WireImage::add_control(Cycle slot, Control control) {
  idle_until(slot);
  ack_ = counts_[control.vc()] = control;
}

CodewordBeats WireImage::codeword(Cycle number, Cycle end) {
  idle_until(end);
  for (; first_slot_ < number * kCodewordSlots; ++first_slot_) slots_.pop_front();
  Bytes data;
  for (std::size_t i = 0; i < std::min<std::size_t>(kCodewordSlots, slots_.size()); ++i)
    data.insert(data.end(), slots_[i].bytes.begin(), slots_[i].bytes.end());
  data.resize(std::size_t{kCodewordSlots} * kFlitBytes);
  return encode(data, slots_.front().lead);
}

CodewordBeats WireImage::encode(const Bytes& slots, unsigned lead) {
  CodewordBeats beats;
  RtlSignal symbols("", kBeatBits / kBeatSymbols, kBeatSymbols);
  auto symbol = codec_.encode(slots, static_cast<Symbol>(lead)).begin();
  for (WireBeat& beat : beats) {
    for (unsigned i = 0; i < kBeatSymbols; ++i) symbols.put(*symbol++, i);
    beat = {.valid = true, .first = &beat == beats.data()};
    std::ranges::copy(symbols.bits(), beat.bits.begin());
  }
  return beats;
}

}  // namespace flitwise
