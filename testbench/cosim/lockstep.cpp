#include "testbench/cosim/lockstep.h"

#include <fmt/format.h>

#include <cstring>
#include <mutex>
#include <regex>
#include <utility>

#include "models/base/check.h"

namespace flitwise {
namespace {

std::size_t bytes_for(unsigned bits) { return (bits + 7) / 8; }

}  // namespace

Lockstep::Lockstep(Setup setup) : setup_(std::move(setup)), noise_(setup_.seed, setup_.instance) {
  find_port("clk_i", 1, false);
  setting("rst_ni", 1);
}

void Lockstep::sample(const Pin& pin, RtlSignal& value) const {
  if (rtl_) std::memcpy(value.bits().data(), rtl_->at(pin.port).bytes, bytes_for(value.width()));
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
  if (const char* const error = rtl_->eval(clock)) fail(error);
}

// Verilator names a failed assertion by its line and the path of its label.
void Lockstep::consult_contract() {
  if (!contract_) return;
  for (const auto& [to, from] : to_contract_) std::memcpy(to.bytes, from.bytes, bytes_for(to.width));
  contract_->eval(false);
  const char* const error = contract_->eval(true);
  if (error == nullptr) return;
  std::cmatch parts;
  if (!std::regex_search(error, parts, std::regex(R"(:(\d+): Assertion failed in [^:]*\.(\w+))")))
    fail(error);
  throw RuleBroken(parts.str(2), fmt::format("see {}.sv:{}", setup_.contract->top, parts.str(1)));
}

void Lockstep::load_inputs() {
  for (const Pin& pin : pins_) {
    if (pin.kind == Pin::Kind::kCompared) continue;
    std::memcpy(rtl_->at(pin.port).bytes, pin.signal.bits().data(), bytes_for(pin.signal.width()));
  }
  evaluate(false);
}

void Lockstep::drive() {
  if (std::exchange(awaits_reset_, false)) apply_reset();
  load_inputs();
}

void Lockstep::peek() {
  drive();
  for (Pin& pin : pins_) {
    if (pin.kind == Pin::Kind::kCompared) sample(pin, pin.signal);
  }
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
  Snapshot& snapshot = history_.emplace_back(Snapshot{cycle_, std::move(words)});
  if (shape().tracer != nullptr && snapshots_++ % ((setup_.remembered_cycles / 2) + 1) == 0)
    snapshot.state = rtl_->state();
  if (!ignores_) return;
  Mask& ignored = snapshot.ignored;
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
  if (std::memcmp(model.bits().data(), rtl_->at(pin.port).bytes, bytes_for(model.width())) == 0) return;
  RtlSignal rtl = model;
  sample(pin, rtl);
  unsigned row = 0;
  while (row + 1 < model.rows() && model.hex(row) == rtl.hex(row)) ++row;
  mismatch_ = {.message = {},
               .signal = model.rows() > 1 ? fmt::format("{}[{}]", model.name(), row) : model.name(),
               .model = model.hex(row),
               .rtl = rtl.hex(row)};
  fail(fmt::format("{} is {} in the model and {} in the RTL", mismatch_->signal, mismatch_->model,
                   mismatch_->rtl));
}

void Lockstep::ignore(const RtlSignal& output, std::optional<unsigned> row) {
  Pin& pin = *std::ranges::find_if(pins_, [&](const Pin& each) { return &each.signal == &output; });
  pin.ignored.fill(row.value_or(0), row ? 1 : output.rows());
  ignores_ = true;
}

void Lockstep::take_ignored(Pin& pin) const {
  const auto* const rtl = rtl_->at(pin.port).bytes;
  const std::size_t bytes = bytes_for(pin.signal.width());
  for (std::size_t w = 0; const Word mask : pin.ignored.bits()) {
    Word shown = 0;
    if (mask != 0)
      std::memcpy(&shown, rtl + (w * sizeof(Word)), std::min(sizeof(Word), bytes - (w * sizeof(Word))));
    Word& word = pin.signal.bits()[w++];
    word = (word & ~mask) | (shown & mask);
  }
}

void Lockstep::ignore_all() {
  for (Pin& pin : pins_) {
    if (pin.kind == Pin::Kind::kCompared) pin.ignored.fill(0, pin.signal.rows());
  }
  ignores_ = true;
}

void Lockstep::clock(unsigned transfers) {
  if (setup_.compare == Compare::kContract) {
    peek();
  } else {
    drive();
  }
  if (ignores_) std::ranges::for_each(pins_, [&](Pin& pin) { take_ignored(pin); });
  remember();
  if (std::exchange(ignores_, false)) std::ranges::for_each(pins_, [](Pin& pin) { pin.ignored.clear(); });
  for (const Pin& pin : pins_) {
    if (pin.kind == Pin::Kind::kCompared) compare(pin);
  }
  consult_contract();
  evaluate(true);
  ++cycle_;
  ++cycles_compared_;
  transfers_ += transfers;
}

void Lockstep::step(unsigned transfers) {
  if (!is_interrupted()) clock(transfers);
}

void Lockstep::free_step() {
  if (setup_.compare == Compare::kLockstep) ignore_all();
  clock(0);
}

// A gap can be 10^9 cycles long. Once a cycle leaves every variable of the RTL as it found it, each later one
// would repeat it exactly, comparison included, so the rest are neither clocked nor counted. Unchanged
// outputs would not show this: a pointer can drift unseen. RTL that never comes to rest is clocked all the
// way.
void Lockstep::repeat(Cycle cycles) {
  constexpr Cycle kLeastBatch = 16;
  constexpr Cycle kStateBytesPerCycle = 512;  // looking costs about as much as the batch
  const Cycle end =
      cycle_ + (setup_.compare == Compare::kContract ? std::min(cycles, kSettlingCycles) : cycles);
  for (Cycle clocked = 1; cycle_ < end && !is_interrupted(); ++clocked) {
    if (clocked > kLeastBatch) ++long_gap_cycles_;
    if (clocked == kLeastBatch && rest_check_cycles_ == 0)
      rest_check_cycles_ = std::max(kLeastBatch, std::ssize(rtl_->state()) / kStateBytesPerCycle);
    if (clocked < kLeastBatch || setup_.compare == Compare::kContract || clocked % rest_check_cycles_ != 0) {
      step();
      continue;
    }
    const std::string before(rtl_->state());
    step();
    if (rtl_->state() == before) cycle_ = end;
  }
}

void Lockstep::idle_until(Cycle end) {
  if (end < cycle_) fail(fmt::format("the model went back to cycle {}", end));
  idle();
  repeat(end - cycle_);
}

// An input that no follower declares stays 0.
void Lockstep::create() {
  // This is a chip's thread, and Verilator enters each new model in tables of the whole process.
  static std::mutex creating;
  const std::scoped_lock lock(creating);
  rtl_.emplace(*shape().module, noise_());
  if (setup_.contract == nullptr) return;
  contract_.emplace(*setup_.contract, noise_());
  for (unsigned i = 0; i < setup_.contract->port_count; ++i)
    to_contract_.push_back({contract_->at(i), (*rtl_)[setup_.contract->ports[i].name]});
}

void Lockstep::apply_reset() {
  if (!rtl_) create();
  const bool ignores = std::exchange(ignores_, false);
  const std::deque<Pin> loaded = pins_;
  pins_.front().signal.put(0);
  for (Pin& pin : pins_) {
    if (pin.kind != Pin::Kind::kDriven) continue;
    for (Word& word : pin.signal.bits()) word = noise_();
    if (const unsigned used = pin.signal.width() % kWordBits; used != 0)
      pin.signal.bits().back() &= bit(used) - 1;
  }
  load_inputs();
  remember();
  consult_contract();
  evaluate(true);
  ignores_ = ignores;
  std::ranges::copy(loaded, pins_.begin());
  pins_.front().signal.put(1);
}

}  // namespace flitwise
