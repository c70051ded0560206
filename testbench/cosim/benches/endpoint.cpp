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
  enum class Kind : std::uint8_t { kBusy, kLossy, kLone, kSweep };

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
    last_done_ = last_move_ = rtl.cycle();
  }

  // In a lossy episode responses stall now and then, and repeated requests pile up behind them.
  void run() {
    for (std::uint64_t left = bench_->between(200, 2000); left != 0 && bench_->goes_on(); --left) {
      if (!offered_ && (kind_ == Kind::kLone ? open_.empty() : bench_->random.chance(offers_)))
        offered_ = draw_access(*bench_, memory_);
      if (kind_ == Kind::kLossy && bench_->random.chance(0.002))
        stalled_until_ = rtl_->cycle() + (6 * period_);
      step();
    }
  }

  // The first packets are held until every tag is in use.
  void sweep_lines() {
    LineSweep sweep(*bench_);
    holds_returns_ = true;
    for (offered_ = sweep.next(); (offered_ || !open_.empty()) && bench_->goes_on(); step()) {
      if (!offered_) offered_ = sweep.next();
      holds_returns_ = holds_returns_ && rtl_->cycle() - last_move_ < kMaxLatency;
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
    Cycle started = 0;
    Cycle due = 0;  // of its next step, if it is lone
    Cycle copies = 0;
    bool is_done = false;
  };
  struct Channel {
    Bytes leaving;
    std::deque<Bytes> returning;
    std::optional<Cycle> last_room;
  };

  void step() {
    drive();
    rtl_->free_step();
    observe();
    if ((open_.empty() && !offered_) || holds_returns_ || rtl_->cycle() < stalled_until_)
      last_done_ = rtl_->cycle();
    const Cycle patience =
        (30 * (period_ + 10)) + bench_->size(0) + (bench_->checks_contract() ? 4 * kMaxLatency : 0);
    require_rule(rtl_->cycle() - last_done_ <= patience, "completes_in_time",
                 "no operation has for {} cycles", patience);
  }

  Cycle now() const { return rtl_->cycle() - 1; }
  void check_time(const Op& op, const char* what) const {
    if (kind_ == Kind::kLone && !bench_->checks_contract() && now() != op.due)
      rtl_->fail(fmt::format("{} was due in cycle {}", what, op.due));
  }
  Op& op_of(Word serial) {
    require_rule(serial < ops_.size(), "numbers_its_operations", "there is no operation {}", serial);
    return ops_[serial];
  }

  void drive() {
    Random& random = bench_->random;
    const bool is_lone = kind_ == Kind::kLone;
    rtl_->offer(offered_ ? &*offered_ : nullptr, ops_.size());
    for (unsigned vc = 0; Channel & channel : channels_) {
      const bool is_stalled = vc == 1 && rtl_->cycle() < stalled_until_;
      const bool is_quick = is_lone || kind_ == Kind::kSweep;
      rtl_->tx_room.put(is_quick || (!is_stalled && channel.returning.size() < 3 && random.chance(0.8)), vc);
      const bool is_valid = !channel.returning.empty() && !holds_returns_ && (is_quick || random.chance(0.3));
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
    require_rule(vc == 0 ? has(op.access.payload) : op.is_done || std::ranges::any_of(op.answers, has),
                 "sends_the_models_bytes", "a packet of operation {} differs", kSerialField.of(bytes));
    op.due += static_cast<Cycle>(bytes.size() / kFlitBytes) - 1;
    check_time(op, "a packet's end");
    op.due += 1 + (vc == 0 ? kServeCycles : kInCycles);
    if (vc == 0) ++op.copies;
    require_rule(op.copies <= (period_ == 0 ? 1 : 3 + ((now() - op.started) / period_)),
                 "repeats_only_after_its_period", "a request has left {} times", op.copies);
    kSrcField.put(bytes, op.access.dst);
    kDstField.put(bytes, own_);
    bytes.resize(bytes.size() - kCrcBytes);
    append_crc(bytes);
    channels_.at(vc).returning.push_back(std::move(bytes));
  }

  void observe_channel(Vc vc) {
    Channel& channel = channels_.at(vc);
    if (rtl_->rx_valid.get(vc) != 0 && rtl_->rx_ready.get(vc) != 0) channel.returning.pop_front();
    const bool may_start =
        channel.last_room && now() - *channel.last_room <= (bench_->checks_contract() ? kMaxLatency : 1);
    if (rtl_->tx_room.get(vc) != 0) channel.last_room = now();
    const bool is_valid = rtl_->tx_valid.get(vc) != 0;
    require_rule(!channel.leaving.empty() || !is_valid || may_start, "sends_only_into_room",
                 "channel {} has had none", vc);
    require_rule(channel.leaving.empty() || is_valid, "sends_a_packet_without_a_gap", "channel {} has one",
                 vc);
    if (!is_valid) return;
    channel.leaving.insert(channel.leaving.end(), rtl_->tx_data.bytes(vc).begin(),
                           rtl_->tx_data.bytes(vc).end());
    require_rule((rtl_->tx_last.get(vc) != 0) == (channel.leaving.size() / kFlitBytes ==
                                                  std::max<Word>(2, kFlitsField.of(channel.leaving))),
                 "ends_a_packet_at_its_length", "tx_last_o of channel {} is {}", vc, rtl_->tx_last.get(vc));
    if (rtl_->tx_last.get(vc) != 0) take_packet(vc, std::exchange(channel.leaving, {}));
  }

  void observe() {
    if (offered_ && rtl_->op_ready.get() != 0) {
      open_.insert(ops_.size());
      const Cycle due = now() + (offered_->dst == own_ ? kLocalCycles : kOutCycles);
      ops_.push_back({{*std::exchange(offered_, {})}, now(), due});
      last_move_ = now();
    }
    if (rtl_->served_valid.get() != 0) {
      Op& op = op_of(rtl_->served_serial.get());
      require_rule(rtl_->served_src.get() == op.access.dst, "names_what_it_serves",
                   "served_src_o is another GPU");
      op.serve(memory_);
    }
    for (Vc vc = 0; vc < 2; ++vc) observe_channel(vc);
    if (rtl_->done_valid.get() == 0) return;
    // The latest with those 16 bits.
    const Word serial = ops_.size() - 1 - static_cast<std::uint16_t>(ops_.size() - 1 - rtl_->done_id.get());
    Op& op = op_of(serial);
    const char* const fault = op.is_done ? "has completed twice" : op.fault_of(rtl_->done_data.bytes());
    require_rule(fault == nullptr, "applies_each_access_once", "operation {} {}", serial,
                 fault != nullptr ? fault : "");
    check_time(op, "a completion");
    op.is_done = true;
    open_.erase(serial);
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
  Cycle last_move_ = 0;  // when it last took an operation
  Cycle stalled_until_ = 0;
  bool holds_returns_ = false;
};

void exercise_endpoint(Bench& bench) {
  auto& rtl = bench.make<EndpointPins>();
  for (std::uint64_t turn = rtl.setup().seed; bench.next_episode(); ++turn)
    EndpointEpisode(bench, rtl, static_cast<EndpointEpisode::Kind>(turn % 3)).run();
  bench.direct("every_tag_and_every_line_is_used", 8 * std::uint64_t{bench.size(2)},
               [&] { EndpointEpisode(bench, rtl, EndpointEpisode::Kind::kSweep).sweep_lines(); });
}

}  // namespace

Block endpoint_block() {
  return {"endpoint",
          "A GPU's transaction layer with its packets and their retries",
          "<tags>x<GPUs>x<lines>x<bytes of a line>",
          "",
          exercise_endpoint,
          nullptr,
          Contract::kScoreboard};
}

}  // namespace flitwise
