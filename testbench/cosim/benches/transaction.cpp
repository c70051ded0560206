#include <fmt/format.h>

#include <deque>
#include <map>

#include "models/transaction/duplicate_filter.h"
#include "testbench/cosim/benches/accesses.h"
#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/benches/wire_format.h"

namespace flitwise {
namespace {

struct TaggedRequest {
  LineAccess access;
  Word tag = 0;
  std::uint32_t serial = 0;
  Bytes answer{};
  bool is_late = false;  // its source has gone on to another request, and any answer will do
};

class TransactionPins final : public OperationPins {
 public:
  using OperationPins::OperationPins;

  // A request or a response.
  struct Message {
    RtlSignal &valid, &tag, &serial, &data;
  };
  using Declare = RtlSignal& (Lockstep::*)(std::string_view, unsigned, unsigned);
  Message message(Declare kind, const char* name, char way) {
    const auto pin = [&](const char* field, unsigned bits) -> RtlSignal& {
      return (this->*kind)(fmt::format("{}_{}_{}", name, field, way), bits, 1);
    };
    return {pin("valid", 1), pin("tag", tag_bits), pin("serial", 32), pin("data", data_bits)};
  }

  RtlSignal& in_order = setting("in_order_i", 1);
  RtlSignal& lost_valid = input("lost_valid_i");
  RtlSignal& lost_tag = input("lost_tag_i", tag_bits);
  RtlSignal& lost_ready = output("lost_ready_o");
  Message request_out = message(&Lockstep::output, "request", 'o');
  RtlSignal& request_out_ready = input("request_ready_i");
  RtlSignal& repeats = output("request_repeats_o");
  RtlSignal& request_dst = output("request_dst_o", gpu_bits);
  RtlSignal& request_out_kind = output("request_kind_o", 4);
  RtlSignal& request_out_address = output("request_address_o", address_bits);
  RtlSignal& request_out_bytes = output("request_bytes_o", size_bits);
  Message response_in = message(&Lockstep::input, "response", 'i');

  Message request_in = message(&Lockstep::input, "request", 'i');
  RtlSignal& request_in_ready = output("request_ready_o");
  RtlSignal& request_src = input("request_src_i", gpu_bits);
  RtlSignal& request_in_kind = input("request_kind_i", 4);
  RtlSignal& request_in_address = input("request_address_i", address_bits);
  RtlSignal& request_in_bytes = input("request_bytes_i", size_bits);
  Message response_out = message(&Lockstep::output, "response", 'o');
  RtlSignal& response_out_ready = input("response_ready_i");
  RtlSignal& response_dst = output("response_dst_o", gpu_bits);
  RtlSignal& response_kind = output("response_kind_o", 4);
  RtlSignal& response_bytes = output("response_bytes_o", size_bits);
};

// A network that delays, reorders, repeats and loses what it carries.
class LossyNetwork {
 public:
  LossyNetwork(Bench& bench, bool is_lossy)
      : bench_(&bench), rate_(std::max(0.3, bench.rate())), mischief_(is_lossy ? bench.rate() / 4 : 0) {}

  // False if it is lost.
  bool send(const TaggedRequest& message) {
    if (bench_->random.chance(mischief_)) return false;
    do {
      const std::size_t overtaken =
          mischief_ == 0 || bench_->random.chance(0.5) ? 0 : bench_->between(0, queue_.size());
      queue_.insert(queue_.end() - static_cast<std::ptrdiff_t>(overtaken), message);
    } while (bench_->random.chance(mischief_));
    return true;
  }
  std::optional<TaggedRequest> arrival() {
    if (queue_.empty() || !bench_->random.chance(rate_)) return std::nullopt;
    TaggedRequest first = std::move(queue_.front());
    queue_.pop_front();
    return first;
  }

 private:
  Bench* bench_;
  double rate_;
  double mischief_;
  std::deque<TaggedRequest> queue_;
};

// Checks the rules of the initiator. Which tag it takes is its own affair.
class InitiatorCheck {
 public:
  InitiatorCheck(Bench& bench, TransactionPins& rtl)
      : bench_(&bench),
        rtl_(&rtl),
        offers_(std::max(0.1, bench.rate())),
        takes_(std::max(0.2, bench.rate())),
        tags_(bench.size(0)) {}

  void report_loss(Word tag) { losses_.push_back(tag); }

  void drive(const MemoryContents& memory, const std::optional<TaggedRequest>& response) {
    Random& random = bench_->random;
    if (!offered_ && random.chance(offers_)) offered_ = {draw_access(*bench_, memory), random.below(1 << 16)};
    rtl_->offer(offered_ ? &offered_->access : nullptr, offered_ ? offered_->id : 0);
    if (rtl_->in_order.get() == 0 && losses_.empty() && random.chance(0.05))
      report_loss(random.below(tags_.size()));
    rtl_->lost_valid.put(!losses_.empty());
    rtl_->lost_tag.put(losses_.empty() ? random.below(tags_.size()) : losses_.front());
    rtl_->request_out_ready.put(random.chance(takes_));
    rtl_->response_in.valid.put(response.has_value());
    if (response) {
      rtl_->response_in.tag.put(response->tag);
      rtl_->response_in.serial.put(response->serial);
      rtl_->response_in.data.put_bytes(response->answer);
    }
    for (const RtlSignal* signal :
         {&rtl_->op_ready, &rtl_->lost_ready, &rtl_->request_out.valid, &rtl_->request_out.tag,
          &rtl_->request_out.serial, &rtl_->request_out.data, &rtl_->repeats, &rtl_->request_dst,
          &rtl_->request_out_kind, &rtl_->request_out_address, &rtl_->request_out_bytes})
      rtl_->ignore(*signal);
    expect_done(response);
  }

  // Returns the request that has left.
  std::optional<TaggedRequest> observe() {
    if (offered_ && rtl_->op_ready.get() != 0) waiting_.push_back(*std::exchange(offered_, {}));
    if (!losses_.empty() && rtl_->lost_ready.get() != 0) {
      if (auto& open = tags_[losses_.front()]) open->is_owed = true;
      losses_.pop_front();
    }
    const bool is_valid = rtl_->request_out.valid.get() != 0;
    idle_cycles_ = is_valid || !has_work() ? 0 : idle_cycles_ + 1;
    if (idle_cycles_ > kMostIdleCycles) rtl_->fail("a request that could go is not offered");
    if (!is_valid || rtl_->request_out_ready.get() == 0) return std::nullopt;
    return rtl_->repeats.get() != 0 ? take_repeat() : take_first();
  }

 private:
  static constexpr unsigned kMostIdleCycles = 3;

  struct Op {
    LineAccess access;
    Word id = 0;
    std::uint32_t serial = 0;
    bool is_owed = false;  // a repeat
  };

  bool must_wait(const LineAccess& access) const {
    return rtl_->in_order.get() == 0 && std::ranges::any_of(tags_, [&](const auto& open) {
             return open && open->access.overlaps(access);
           });
  }
  bool has_work() const {
    if (waiting_.empty() && offered_) return true;
    if (std::ranges::any_of(tags_, [](const auto& open) { return open && open->is_owed; })) return true;
    return !waiting_.empty() && !must_wait(waiting_.front().access) &&
           std::ranges::any_of(tags_, [](const auto& open) { return !open; });
  }

  void expect_done(const std::optional<TaggedRequest>& response) {
    rtl_->done_valid.put(answered_.has_value());
    if (answered_) {
      rtl_->done_id.put(answered_->first);
      rtl_->done_data.put_bytes(answered_->second);
      rtl_->count_transfers(1);
    } else {
      rtl_->ignore(rtl_->done_id);
      rtl_->ignore(rtl_->done_data);
    }
    answered_.reset();
    if (!response || !tags_[response->tag] || tags_[response->tag]->serial != response->serial) return;
    answered_.emplace(std::exchange(tags_[response->tag], {})->id, response->answer);
  }

  TaggedRequest checked(const Op& op) const {
    const LineAccess& access = op.access;
    if (rtl_->request_out.serial.get() != op.serial || rtl_->request_dst.get() != access.dst ||
        rtl_->request_out_kind.get() != static_cast<Word>(access.kind) ||
        rtl_->request_out_address.get() != access.address || rtl_->request_out_bytes.get() != access.bytes ||
        !std::ranges::equal(rtl_->request_out.data.bytes().first(access.payload.size()), access.payload))
      rtl_->fail(fmt::format("the request differs from operation {}", op.serial));
    return {access, rtl_->request_out.tag.get(), op.serial};
  }

  TaggedRequest take_first() {
    const Word tag = rtl_->request_out.tag.get();
    if (waiting_.empty()) rtl_->fail("a request has left for no operation");
    if (tag >= tags_.size() || tags_[tag])
      rtl_->fail(fmt::format("tag {} is used again while outstanding", tag));
    if (must_wait(waiting_.front().access)) rtl_->fail("a request has left beside one that it overlaps");
    Op& op = tags_[tag].emplace(std::move(waiting_.front()));
    waiting_.pop_front();
    op.serial = serials_++;
    return checked(op);
  }

  // Its operation may have been answered since.
  std::optional<TaggedRequest> take_repeat() {
    if (rtl_->in_order.get() != 0) rtl_->fail("a request is repeated though nothing was lost");
    std::optional<Op>& open = tags_.at(rtl_->request_out.tag.get() % tags_.size());
    if (!open) return std::nullopt;
    open->is_owed = false;
    return checked(*open);
  }

  Bench* bench_;
  TransactionPins* rtl_;
  double offers_;
  double takes_;
  std::optional<Op> offered_;
  std::deque<Op> waiting_;
  std::vector<std::optional<Op>> tags_;
  std::deque<Word> losses_;
  std::optional<std::pair<Word, Bytes>> answered_;
  std::uint32_t serials_ = 0;
  unsigned idle_cycles_ = 0;
};

// Holds the target to the simulator's duplicate filter, memory and atomic unit, cycle by cycle. A request for
// any GPU comes as if from that one, and serial numbers are shifted so that they wrap.
class TargetCheck {
 public:
  TargetCheck(Bench& bench, TransactionPins& rtl)
      : bench_(&bench),
        rtl_(&rtl),
        takes_(std::max(0.2, bench.rate())),
        shift_(static_cast<std::uint32_t>(bench.number(32) - bench.random.below(100))),
        cleared_(rtl.cycle() + clearing_cycles(rtl.shape().sizes)) {}

  void drive(LossyNetwork& requests) {
    if (!offered_) offered_ = requests.arrival();
    rtl_->request_in.valid.put(offered_.has_value());
    if (offered_) {
      const LineAccess& access = offered_->access;
      rtl_->request_in.tag.put(offered_->tag);
      rtl_->request_in.serial.put(offered_->serial + shift_);
      rtl_->put_payload(rtl_->request_in.data, access.payload);
      rtl_->request_src.put(access.dst);
      rtl_->request_in_kind.put(static_cast<Word>(access.kind));
      rtl_->request_in_address.put(access.address);
      rtl_->request_in_bytes.put(access.bytes);
    }
    rtl_->response_out_ready.put(bench_->random.chance(takes_));
    rtl_->request_in_ready.put(1);
    if (served_.size() > 1 || rtl_->cycle() <= cleared_) rtl_->ignore(rtl_->request_in_ready);
    expect_response();
  }

  // Returns the response that has left.
  std::optional<TaggedRequest> observe() {
    if (offered_ && rtl_->request_in_ready.get() != 0) serve(*std::exchange(offered_, {}));
    if (rtl_->response_out.valid.get() == 0 || rtl_->response_out_ready.get() == 0) return std::nullopt;
    TaggedRequest response = std::move(served_.front().second);
    served_.pop_front();
    return response;
  }

  MemoryContents memory;

 private:
  void serve(TaggedRequest request) {
    constexpr Cycle kLatency = 3;
    const LineAccess& access = request.access;
    Packet packet;
    packet.src = access.dst;
    packet.tag = static_cast<std::uint32_t>(request.tag);
    packet.serial = request.serial + shift_;
    const PacketField old{0, is_atomic(access.kind) ? access.bytes : 0};
    if (is_read(access.kind)) {
      request.answer = access.apply(memory);
    } else if (filter_.admit(packet)) {
      request.answer = access.apply(memory);
      packet.operands.value = old.of(request.answer);
      filter_.remember(packet);
      latest_[{packet.src, packet.tag}] = request.serial;
    } else if (is_atomic(access.kind)) {
      request.is_late = latest_[{packet.src, packet.tag}] != request.serial;
      request.answer.resize(sizeof(Word));
      PacketField{0, sizeof(Word)}.put(request.answer, packet.operands.value);
    }
    served_.emplace_back(std::max(rtl_->cycle(), cleared_) - 1 + kLatency, std::move(request));
  }

  void expect_response() {
    const bool is_due = !served_.empty() && served_.front().first <= rtl_->cycle();
    rtl_->response_out.valid.put(is_due);
    if (!is_due) {
      for (const RtlSignal* signal :
           {&rtl_->response_out.tag, &rtl_->response_out.serial, &rtl_->response_out.data,
            &rtl_->response_dst, &rtl_->response_kind, &rtl_->response_bytes})
        rtl_->ignore(*signal);
      return;
    }
    const TaggedRequest& response = served_.front().second;
    rtl_->response_out.tag.put(response.tag);
    rtl_->response_out.serial.put(response.serial + shift_);
    rtl_->response_out.data.put_bytes(response.answer);
    if (response.is_late) rtl_->ignore(rtl_->response_out.data);
    rtl_->response_dst.put(response.access.dst);
    rtl_->response_kind.put(static_cast<Word>(response.access.kind));
    rtl_->response_bytes.put(response.access.bytes);
  }

  Bench* bench_;
  TransactionPins* rtl_;
  double takes_;
  std::uint32_t shift_;
  Cycle cleared_;
  DuplicateFilter filter_;
  std::map<std::pair<GpuId, Word>, std::uint32_t> latest_;  // by source and tag
  std::optional<TaggedRequest> offered_;
  std::deque<std::pair<Cycle, TaggedRequest>> served_;  // with when each response is due
};

void exercise_transaction(Bench& bench) {
  auto& rtl = bench.make<TransactionPins>();
  while (bench.next_episode()) {
    const bool is_lossy = bench.random.chance(0.75);
    rtl.in_order.put(!is_lossy);
    LossyNetwork requests(bench, is_lossy);
    LossyNetwork responses(bench, is_lossy);
    InitiatorCheck initiator(bench, rtl);
    TargetCheck target(bench, rtl);
    while (bench.in_episode()) {
      initiator.drive(target.memory, responses.arrival());
      target.drive(requests);
      rtl.step();
      if (rtl.is_interrupted()) return;
      if (const auto sent = initiator.observe(); sent && !requests.send(*sent))
        initiator.report_loss(sent->tag);
      if (const auto sent = target.observe(); sent && !responses.send(*sent))
        initiator.report_loss(sent->tag);
    }
  }
}

}  // namespace

Block transaction_block() {
  return {"transaction",
          "Tags, order, the duplicate filter, and a memory with atomics",
          "<tags>x<GPUs>x<lines>x<bytes of a line>",
          "",
          exercise_transaction,
          nullptr};
}

}  // namespace flitwise
