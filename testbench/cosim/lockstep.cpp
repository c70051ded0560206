#include "testbench/cosim/lockstep.h"

#include <fmt/format.h>

#include <cstring>
#include <mutex>
#include <utility>

#include "models/base/check.h"

namespace flitwise {
namespace {

// Verilator keeps a port in an integer or an array of 32-bit words. On a little-endian host the bytes of
// either are those of a Mask.
static_assert(std::endian::native == std::endian::little);

std::size_t bytes_for(unsigned bits) { return (bits + 7) / 8; }

}  // namespace

Lockstep::Lockstep(Setup setup)
    : setup_(std::move(setup)), noise_(setup_.seed, setup_.instance), clock_(find_port("clk_i", 1, false)) {
  setting("rst_ni", 1);
}

Lockstep::~Lockstep() {
  if (rtl_ != nullptr) shape().module->destroy(rtl_);
}

void Lockstep::sample(const Pin& pin, RtlSignal& value) const {
  if (rtl_ != nullptr) std::memcpy(value.bits().data(), storage_[pin.port], bytes_for(value.width()));
}

unsigned Lockstep::find_port(std::string_view name, unsigned bits, bool is_output) const {
  const FlitwiseRtlModule& module = *shape().module;
  for (unsigned i = 0; i < module.port_count; ++i) {
    const FlitwiseRtlPort& port = module.ports[i];
    if (port.name != name || port.is_output != is_output) continue;
    if (port.bits == bits) return i;
    throw InputError(fmt::format("{} of {} has {} bits; as {} of shape {} it needs {}", name, module.top,
                                 port.bits, module.block, module.shape, bits));
  }
  throw InputError(fmt::format("{} has no {} {}; as {} it needs one of {} bits", module.top,
                               is_output ? "output" : "input", name, module.block, bits));
}

RtlSignal& Lockstep::declare(Pin::Kind kind, std::string_view name, unsigned columns, unsigned rows) {
  const unsigned port = find_port(name, columns * rows, kind == Pin::Kind::kCompared);
  return pins_.emplace_back(Pin{RtlSignal(std::string(name), columns, rows), kind, port}).signal;
}

RtlSignal& Lockstep::input(std::string_view name, unsigned columns, unsigned rows) {
  return declare(Pin::Kind::kDriven, name, columns, rows);
}

RtlSignal& Lockstep::output(std::string_view name, unsigned columns, unsigned rows) {
  return declare(Pin::Kind::kCompared, name, columns, rows);
}

RtlSignal& Lockstep::setting(std::string_view name, unsigned columns, unsigned rows) {
  return declare(Pin::Kind::kSetting, name, columns, rows);
}

void Lockstep::idle() {
  for (Pin& pin : pins_) {
    if (pin.kind != Pin::Kind::kSetting) pin.signal.clear();
  }
}

void Lockstep::fail(const std::string& what) {
  if (!mismatch_) mismatch_ = Mismatch();
  mismatch_->cycle = cycle_;
  mismatch_->message = fmt::format("{}, cycle {}: {}", instance(), cycle_, what);
  throw CheckFailure(mismatch_->message);
}

void Lockstep::evaluate(bool clock) {
  *static_cast<std::uint8_t*>(storage_[clock_]) = clock ? 1 : 0;
  if (const char* const error = shape().module->eval(rtl_)) fail(error);
}

void Lockstep::drive() {
  if (rtl_ == nullptr) reset();
  for (const Pin& pin : pins_) {
    if (pin.kind == Pin::Kind::kCompared) continue;
    std::memcpy(storage_[pin.port], pin.signal.bits().data(), bytes_for(pin.signal.width()));
  }
  evaluate(false);
}

void Lockstep::remember() {
  if (setup_.remembered_cycles == 0) return;
  Mask words;
  if (history_.size() == setup_.remembered_cycles) {
    words = std::move(history_.front().words);
    words.clear();
    history_.pop_front();
  }
  for (const Pin& pin : pins_) words.insert(words.end(), pin.signal.bits().begin(), pin.signal.bits().end());
  Mask& ignored = history_.emplace_back(Snapshot{cycle_, std::move(words)}).ignored;
  if (!ignores_) return;
  for (const Pin& pin : pins_)
    ignored.insert(ignored.end(), pin.ignored.bits().begin(), pin.ignored.bits().end());
}

Lockstep::Snapshot Lockstep::sampled() const {
  Snapshot snapshot{.cycle = cycle_, .words = {}};
  for (const Pin& pin : pins_) {
    RtlSignal value = pin.signal;
    sample(pin, value);
    snapshot.words.insert(snapshot.words.end(), value.bits().begin(), value.bits().end());
  }
  return snapshot;
}

void Lockstep::compare(const Pin& pin) {
  const RtlSignal& model = pin.signal;
  if (std::memcmp(model.bits().data(), storage_[pin.port], bytes_for(model.width())) == 0) return;
  RtlSignal rtl = model;
  sample(pin, rtl);
  unsigned row = 0;
  while (row + 1 < model.rows() && model.hex(row) == rtl.hex(row)) ++row;
  mismatch_ = {.signal = model.rows() > 1 ? fmt::format("{}[{}]", model.name(), row) : model.name(),
               .model = model.hex(row),
               .rtl = rtl.hex(row),
               .message = {}};
  fail(fmt::format("{} is {} in the model and {} in the RTL", mismatch_->signal, mismatch_->model,
                   mismatch_->rtl));
}

void Lockstep::ignore(const RtlSignal& output, std::optional<unsigned> row) {
  Pin& pin = *std::ranges::find_if(pins_, [&](const Pin& each) { return &each.signal == &output; });
  pin.ignored.fill(row.value_or(0), row ? 1 : output.rows());
  ignores_ = true;
}

void Lockstep::take_ignored(Pin& pin) const {
  const auto* const rtl = static_cast<const std::uint8_t*>(storage_[pin.port]);
  const std::size_t bytes = bytes_for(pin.signal.width());
  for (std::size_t w = 0; const Word mask : pin.ignored.bits()) {
    Word shown = 0;
    if (mask != 0)
      std::memcpy(&shown, rtl + (w * sizeof(Word)), std::min(sizeof(Word), bytes - (w * sizeof(Word))));
    Word& word = pin.signal.bits()[w++];
    word = (word & ~mask) | (shown & mask);
  }
}

void Lockstep::clock(unsigned transfers) {
  drive();
  if (ignores_) std::ranges::for_each(pins_, [&](Pin& pin) { take_ignored(pin); });
  remember();
  if (std::exchange(ignores_, false)) std::ranges::for_each(pins_, [](Pin& pin) { pin.ignored.clear(); });
  for (const Pin& pin : pins_) {
    if (pin.kind == Pin::Kind::kCompared) compare(pin);
  }
  evaluate(true);
  ++cycle_;
  ++cycles_compared_;
  transfers_ += transfers;
}

void Lockstep::step(unsigned transfers) {
  if (!is_interrupted()) clock(transfers);
}

void Lockstep::free_step() {
  for (const Pin& pin : pins_) {
    if (pin.kind == Pin::Kind::kCompared) ignore(pin.signal);
  }
  clock(0);
}

std::string_view Lockstep::state() const {
  std::size_t size = 0;
  const char* const bytes = shape().module->state(rtl_, &size);
  return {bytes, size};
}

// A gap can be 10^9 cycles long. Once a cycle leaves every variable of the RTL as it found it, each later one
// would repeat it exactly, comparison included, so the rest are neither clocked nor counted. Unchanged
// outputs would not show this: a pointer can drift unseen. RTL that never comes to rest is clocked all the
// way.
void Lockstep::repeat(Cycle cycles) {
  constexpr Cycle kLeastBatch = 16;
  constexpr Cycle kStateBytesPerCycle = 512;  // looking costs about as much as the batch
  const Cycle end = cycle_ + cycles;
  for (Cycle clocked = 1; cycle_ < end && !is_interrupted(); ++clocked) {
    if (clocked > kLeastBatch) ++long_gap_cycles_;
    if (clocked == kLeastBatch && rest_check_cycles_ == 0)
      rest_check_cycles_ = std::max(kLeastBatch, std::ssize(state()) / kStateBytesPerCycle);
    if (clocked < kLeastBatch || clocked % rest_check_cycles_ != 0) {
      step();
      continue;
    }
    const std::string before(state());
    step();
    if (state() == before) cycle_ = end;
  }
}

void Lockstep::idle_until(Cycle end) {
  if (end < cycle_) fail(fmt::format("the model went back to cycle {}", end));
  idle();
  repeat(end - cycle_);
}

void Lockstep::reset() {
  if (rtl_ == nullptr) {
    const FlitwiseRtlModule& module = *shape().module;
    storage_.resize(module.port_count);
    // This is a chip's thread, and Verilator enters each new model in tables of the whole process.
    static std::mutex creating;
    const std::scoped_lock lock(creating);
    rtl_ = module.create(noise_(), storage_.data());
    // An input that no follower declares is tied to 0.
    for (unsigned i = 0; i < module.port_count; ++i)
      std::memset(storage_[i], 0, bytes_for(module.ports[i].bits));
  }
  const std::deque<Pin> loaded = pins_;
  pins_.front().signal.put(0);
  for (Pin& pin : pins_) {
    if (pin.kind != Pin::Kind::kDriven) continue;
    for (Word& word : pin.signal.bits()) word = noise_();
    if (const unsigned used = pin.signal.width() % kWordBits; used != 0)
      pin.signal.bits().back() &= bit(used) - 1;
  }
  drive();
  remember();
  evaluate(true);
  std::ranges::copy(loaded, pins_.begin());
  pins_.front().signal.put(1);
}

}  // namespace flitwise
