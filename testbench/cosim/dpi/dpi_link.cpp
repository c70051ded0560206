#include "testbench/cosim/dpi/dpi_link.h"

#include <fmt/ranges.h>

#include <ranges>

namespace flitwise {

DpiLink::DpiLink(int vcs, int frames, int beats, int seed)
    : shape_{static_cast<unsigned>(vcs), static_cast<unsigned>(frames), static_cast<unsigned>(beats)},
      seed_(seed) {
  constexpr double kMostFlits = 1 << 22;
  const auto chance = [](double value) { return Setting{value, 0, 1, true}; };
  settings_ = {{"frame_capacity", {0, 0, UINT16_MAX}},
               {"sequence_mask", {bit(kSequenceBits) - 1, 3, bit(kSequenceBits) - 1}},
               {"replay_frames", {static_cast<double>(frames), 1, static_cast<double>(frames)}},
               {"replay_timeout", {1000, 1, UINT32_MAX}},
               {"buffer_flits", {64, 1, kMostFlits}},
               {"shared_flits", {0, 0, kMostFlits}},
               {"weight", {1, 1, UINT8_MAX}},
               {"delay", {10, 2, 100'000}},
               {"max_flits", {0, 0, UINT16_MAX}},
               {"max_bytes", {256, 1, UINT16_MAX}},
               {"error_rate", chance(0)},
               {"load", chance(0.3)},
               {"release_rate", chance(0.5)},
               {"ready_rate", chance(0.8)},
               {"tick_rate", chance(1)}};
  if (vcs < 1 || vcs > static_cast<int>(kMaxVcs) || frames < 1 || beats < 16)
    fail(FLITWISE_BAD_CALL,
         fmt::format("a link needs 1 to {} channels, a frame and 16 beats, and has {}, {} and {}", kMaxVcs,
                     vcs, frames, beats));
}

void DpiLink::fail(int status, const std::string& what) {
  status_ = status;
  message = fmt::format("link, seed {}, cycle {}: {}", seed_, cycles_, what);
  ports = {};
}

void DpiLink::set(const std::string& name, double value) {
  const auto found = settings_.find(name);
  if (found == settings_.end())
    throw InputError(fmt::format("there is no setting '{}'; there are {}", name,
                                 fmt::join(std::views::keys(settings_), ", ")));
  Setting& setting = found->second;
  if (!(value >= setting.least && value <= setting.most) ||
      (!setting.is_chance && value != std::floor(value)))
    throw InputError(fmt::format("{} is {}, and must be {} from {} to {}", name, value,
                                 setting.is_chance ? "a chance" : "a whole number", setting.least,
                                 setting.most));
  if (peer_ && !setting.is_chance && value != setting.value)
    throw InputError(fmt::format("{} can change only under reset", name));
  setting.value = value;
  if (peer_) apply_chances();
}

LinkPlan DpiLink::plan() const {
  constexpr unsigned kUsualFlits = 4;
  const unsigned mask = whole("sequence_mask");
  const unsigned capacity = whole("frame_capacity");
  LinkPlan plan;
  plan.vcs = shape_.vcs;
  plan.delay = whole("delay");
  plan.most_bytes = whole("max_bytes");
  plan.most_flits =
      whole("max_flits") != 0 ? whole("max_flits") : std::min(kUsualFlits, whole("buffer_flits"));
  if (!std::has_single_bit(mask + 1) || whole("replay_frames") > mask / 2)
    throw InputError("sequence_mask must be all ones, and replay_frames under half the sequence numbers");
  if (plan.most_flits > whole("buffer_flits")) throw InputError("max_flits is more than buffer_flits");

  LinkConfig& config = plan.config;
  config.slot_bytes = plan.most_bytes;
  if (capacity != Framer::kOnePacket) {
    // A frame has a beat for each whole packet, and for a piece at each end.
    plan.least_bytes = shape_.frame_beats() > 2 ? ceil_div(capacity, shape_.frame_beats() - 2) : capacity;
    if (plan.least_bytes > plan.most_bytes)
      throw InputError(fmt::format("max_bytes must be {} or more for a frame's packets to fit its beats",
                                   plan.least_bytes));
    config.framing = Framing::kFixed;
    config.slot_bytes = config.frame_bytes = static_cast<int>(capacity);
    plan.slot_ns = 2 + (2.0 * capacity / (plan.least_bytes + plan.most_bytes));
  }
  config.sequence_bits = static_cast<int>(std::bit_width(mask));
  config.replay_frames = whole("replay_frames");
  config.buffer_flits = static_cast<int>(whole("buffer_flits"));
  config.shared_flits = static_cast<int>(whole("shared_flits"));
  config.vc_weights = {static_cast<int>(whole("weight"))};
  config.replay_timeout_ns = 4 * (static_cast<double>(plan.delay + kMaxLatency) + plan.slot_ns);
  return plan;
}

void DpiLink::apply_chances() {
  peer_->conditions.set_errors(settings_.at("error_rate").value);
  peer_->conditions.ready = settings_.at("ready_rate").value;
  peer_->conditions.ticks = settings_.at("tick_rate").value;
  peer_->client().offers = settings_.at("load").value;
  std::ranges::fill(peer_->client().releases, settings_.at("release_rate").value);
}

LinkPeer& DpiLink::peer() {
  if (peer_) return *peer_;
  peer_.emplace(shape_, plan(), Random(seed_, "start", starts_++)(), coverage_,
                [&](LinkParameters& design) { design.replay_timeout = whole("replay_timeout"); });
  apply_chances();
  return *peer_;
}

Vc DpiLink::channel(unsigned vc) {
  if (vc >= kMaxVcs) throw InputError(fmt::format("there is no channel {}", vc));
  return static_cast<Vc>(vc);
}

void DpiLink::reset() {
  peer_.reset();
  ports = {};
  has_begun_ = false;
}

void DpiLink::begin_cycle() {
  if (std::exchange(has_begun_, true)) throw InputError("a cycle begins before the last has ended");
  if (std::exchange(retrains_, false)) peer().retrain();
  ports = peer().drive();
}

void DpiLink::end_cycle() {
  if (ports.offered >> shape_.vcs != 0)
    throw InputError("an offer is for a channel that the link does not have");
  const SenderContract& sender = peer().sender();
  const ReceiverContract& receiver = peer().receiver();
  const std::uint64_t sent = sender.packets_sent();
  const std::uint64_t delivered = receiver.packets_delivered();
  peer().observe(std::exchange(ports, {}));
  packets_sent_ += static_cast<long long>(sender.packets_sent() - sent);
  packets_delivered_ += static_cast<long long>(receiver.packets_delivered() - delivered);
  has_begun_ = false;
  ++cycles_;
}

void DpiLink::conclude() {
  if (packets_sent_ == 0 || packets_delivered_ == 0)
    throw CheckFailure(fmt::format("the design has sent {} packets and delivered {}, so it was not tested",
                                   packets_sent_, packets_delivered_));
  if (!peer().is_drained())
    throw CheckFailure(
        "the link has not drained; stop both clients' offers and the errors, and wait for that");
}

long long DpiLink::count(const std::string& name) const {
  if (name == "cycles") return cycles_;
  if (name == "packets_sent") return packets_sent_;
  if (name == "packets_delivered") return packets_delivered_;
  const auto point = coverage_.points().find(name);
  return point == coverage_.points().end() ? -1 : static_cast<long long>(point->second.hits());
}

}  // namespace flitwise
