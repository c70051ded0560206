#include <fmt/format.h>

#include <deque>
#include <set>

#include "models/phy/frame_check.h"
#include "models/protocol/packet_pool.h"
#include "testbench/cosim/benches/accesses.h"
#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/benches/wire_format.h"

namespace flitwise {
namespace {

class EndpointPins final : public OperationPins {
 public:
  using OperationPins::OperationPins;

  RtlSignal& gpu = setting("gpu_i", gpu_bits);
  RtlSignal& retry_period = setting("retry_period_i", 24);
  RtlSignal& tx_room = input("tx_room_i", 1, 2);
  RtlSignal& rx_valid = input("rx_valid_i", 1, 2);
  RtlSignal& rx_poisoned = input("rx_poisoned_i", 1, 2);
  RtlSignal& rx_data = input("rx_data_i", (8 * kPayloadStart) + data_bits, 2);
  RtlSignal& served_valid = output("served_valid_o");
  RtlSignal& served_src = output("served_src_o", gpu_bits);
  RtlSignal& served_serial = output("served_serial_o", 32);
  RtlSignal& tx_valid = output("tx_valid_o", 1, 2);
  RtlSignal& tx_last = output("tx_last_o", 1, 2);
  RtlSignal& tx_data = output("tx_data_o", kFlitBits, 2);
  RtlSignal& rx_ready = output("rx_ready_o", 1, 2);
};

// A packet for another GPU comes back as if from that one, so the endpoint serves all its own operations.
// Each must have the model's bytes. In a lossy episode some come back poisoned, and in a lone one each
// operation has the endpoint to itself, and takes its stated cycles.
class EndpointEpisode {
 public:
  enum class Kind : std::uint8_t { kBusy, kLossy, kLone };

  EndpointEpisode(Bench& bench, EndpointPins& rtl, Kind kind)
      : bench_(&bench),
        rtl_(&rtl),
        kind_(kind),
        own_(static_cast<GpuId>(bench.random.below(bench.size(1)))),
        period_(kind == Kind::kLossy ? static_cast<Cycle>(bench.between(20, 200)) : 0),
        offers_(bench.rate()),
        packets_(1, bench.size(3)) {
    rtl.gpu.put(own_);
    rtl.retry_period.put(period_);
    rtl.idle();
    for (Cycle left = clearing_cycles(rtl.shape().sizes); left != 0 && !rtl.is_interrupted(); --left)
      rtl.free_step();
    last_done_ = rtl.cycle();
  }

  void run() {
    constexpr Cycle kPatience = 30;
    for (std::uint64_t left = bench_->between(200, 2000); left != 0 && !rtl_->is_interrupted(); --left) {
      drive();
      rtl_->free_step();
      observe();
      if (open_.empty()) last_done_ = rtl_->cycle();
      if (rtl_->cycle() - last_done_ > kPatience * (period_ + 10) + bench_->size(0))
        rtl_->fail("no operation completes");
    }
  }

 private:
  // Of a lone operation: until its head leaves, from a request to the response's head, and from that to the
  // end.
  static constexpr Cycle kOutCycles = 4;
  static constexpr Cycle kServeCycles = 10;
  static constexpr Cycle kInCycles = 5;
  static constexpr Cycle kLocalCycles = 25;

  struct Op : OpenAccess {
    Cycle due = 0;  // of its next step, if it is lone
    std::deque<Cycle> copies{};
    bool is_done = false;
  };
  struct Channel {
    Bytes leaving;
    std::deque<Bytes> returning;
    bool had_room = false;
  };

  Cycle now() const { return rtl_->cycle() - 1; }
  void check_time(const Op& op, const char* what) const {
    if (kind_ == Kind::kLone && now() != op.due)
      rtl_->fail(fmt::format("{} was due in cycle {}", what, op.due));
  }
  Op& op_of(Word serial) {
    if (serial >= ops_.size()) rtl_->fail(fmt::format("there is no operation {}", serial));
    return ops_[serial];
  }

  void drive() {
    Random& random = bench_->random;
    const bool is_lone = kind_ == Kind::kLone;
    if (!offered_ && (is_lone ? open_.empty() : random.chance(offers_)))
      offered_ = draw_access(*bench_, memory_);
    rtl_->offer(offered_ ? &*offered_ : nullptr, ops_.size());
    for (unsigned vc = 0; Channel & channel : channels_) {
      rtl_->tx_room.put(is_lone || (channel.returning.size() < 3 && random.chance(0.8)), vc);
      const bool is_valid = !channel.returning.empty() && (is_lone || random.chance(0.3));
      rtl_->rx_valid.put(is_valid, vc);
      rtl_->rx_poisoned.put(kind_ == Kind::kLossy && random.chance(0.1), vc);
      if (is_valid) rtl_->rx_data.put_bytes(channel.returning.front(), vc);
      // Nothing of a poisoned packet can be trusted.
      if (rtl_->rx_poisoned.get(vc) != 0) rtl_->rx_data.set_bit((8 * kPayloadStart) + random.below(32), vc);
      ++vc;
    }
  }

  Bytes model_bytes(const Op& op, Vc vc, const Bytes& sent, const Bytes& payload) {
    const auto flits = static_cast<std::uint16_t>(2 + ceil_div<std::size_t>(payload.size(), kFlitBytes));
    Packet* const packet = packets_.take();
    packet->vc = vc;
    packet->src = own_;
    packet->dst = op.access.dst;
    packet->kind = op.access.kind;
    packet->bytes = static_cast<std::uint16_t>(op.access.bytes);
    packet->tag = static_cast<std::uint32_t>(kTagField.of(sent));
    packet->serial = static_cast<std::uint32_t>(kSerialField.of(sent));
    packet->address = packet->is_response() ? 0 : op.access.address;
    Bytes bytes =
        encode_frame({.body = {.packets = packet, .slots = flits}}, std::size_t{flits} * kFlitBytes);
    packets_.give_back(packet);
    kTypeField.put(bytes, 0);
    std::ranges::copy(payload, bytes.begin() + kPayloadStart);
    return bytes;
  }

  // The answer to a late copy of an atomic may be that of a later one, and is dropped.
  void take_packet(Vc vc, Bytes bytes) {
    Op& op = op_of(kSerialField.of(bytes));
    const auto has = [&](const Bytes& payload) { return bytes == model_bytes(op, vc, bytes, payload); };
    if (vc == 0 ? !has(op.access.payload) : !op.is_done && std::ranges::none_of(op.answers, has))
      rtl_->fail(
          fmt::format("a packet of operation {} differs from the model's bytes", kSerialField.of(bytes)));
    op.due += static_cast<Cycle>(bytes.size() / kFlitBytes) - 1;
    check_time(op, "a packet's end");
    op.due += 1 + (vc == 0 ? kServeCycles : kInCycles);
    if (vc == 0) op.copies.push_back(now());
    if (std::ssize(op.copies) > (period_ == 0 ? 1 : 3 + ((now() - op.copies.front()) / period_)))
      rtl_->fail("a request is repeated too often");
    kSrcField.put(bytes, op.access.dst);
    kDstField.put(bytes, own_);
    bytes.resize(bytes.size() - kCrcBytes);
    append_crc(bytes);
    channels_.at(vc).returning.push_back(std::move(bytes));
  }

  void observe_channel(Vc vc) {
    Channel& channel = channels_.at(vc);
    if (rtl_->rx_valid.get(vc) != 0 && rtl_->rx_ready.get(vc) != 0) channel.returning.pop_front();
    const bool may_start = std::exchange(channel.had_room, rtl_->tx_room.get(vc) != 0);
    const bool is_valid = rtl_->tx_valid.get(vc) != 0;
    if (channel.leaving.empty() ? is_valid && !may_start : !is_valid)
      rtl_->fail("a packet has no room, or a gap");
    if (!is_valid) return;
    channel.leaving.insert(channel.leaving.end(), rtl_->tx_data.bytes(vc).begin(),
                           rtl_->tx_data.bytes(vc).end());
    if ((rtl_->tx_last.get(vc) != 0) !=
        (channel.leaving.size() / kFlitBytes == std::max<Word>(2, kFlitsField.of(channel.leaving))))
      rtl_->fail("tx_last_o does not agree with the packet's length");
    if (rtl_->tx_last.get(vc) != 0) take_packet(vc, std::exchange(channel.leaving, {}));
  }

  void observe() {
    if (offered_ && rtl_->op_ready.get() != 0) {
      open_.insert(ops_.size());
      const Cycle due = now() + (offered_->dst == own_ ? kLocalCycles : kOutCycles);
      ops_.push_back({{*std::exchange(offered_, {})}, due});
    }
    if (rtl_->served_valid.get() != 0) {
      Op& op = op_of(rtl_->served_serial.get());
      if (rtl_->served_src.get() != op.access.dst) rtl_->fail("served_src_o names another GPU");
      op.serve(memory_);
    }
    for (Vc vc = 0; vc < 2; ++vc) observe_channel(vc);
    if (rtl_->done_valid.get() == 0) return;
    Op& op = op_of(rtl_->done_id.get());
    const char* const fault = op.is_done ? "has completed twice" : op.fault_of(rtl_->done_data.bytes());
    if (fault != nullptr) rtl_->fail(fmt::format("operation {} {}", rtl_->done_id.get(), fault));
    check_time(op, "a completion");
    op.is_done = true;
    open_.erase(rtl_->done_id.get());
    last_done_ = now();
    rtl_->count_transfers(1);
  }

  Bench* bench_;
  EndpointPins* rtl_;
  Kind kind_;
  GpuId own_;
  Cycle period_;
  double offers_;
  PacketPool packets_;
  MemoryContents memory_;
  std::optional<LineAccess> offered_;
  std::deque<Op> ops_;  // by serial number
  std::set<Word> open_;
  std::array<Channel, 2> channels_;
  Cycle last_done_ = 0;
};

void exercise_endpoint(Bench& bench) {
  auto& rtl = bench.make<EndpointPins>();
  for (std::uint64_t turn = rtl.setup().seed; bench.next_episode(); ++turn)
    EndpointEpisode(bench, rtl, static_cast<EndpointEpisode::Kind>(turn % 3)).run();
}

}  // namespace

Block endpoint_block() {
  return {"endpoint",
          "A GPU's transaction layer with its packets and their retries",
          "<tags>x<GPUs>x<lines>x<bytes of a line>",
          "",
          exercise_endpoint,
          nullptr};
}

}  // namespace flitwise
