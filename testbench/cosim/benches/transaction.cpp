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

bool starts_with(std::span<const std::uint8_t> data, const Bytes& answer) {
  return std::ranges::equal(data.first(answer.size()), answer);
}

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

// Checks the rules of the initiator. Which tag it takes is its own affair, and under the contract when.
class InitiatorCheck {
 public:
  InitiatorCheck(Bench& bench, TransactionPins& rtl)
      : bench_(&bench), rtl_(&rtl), takes_(std::max(0.2, bench.rate())), tags_(bench.size(0)) {}

  void report_loss(Word tag) { losses_.push_back(tag); }

  bool has_offer() const { return offered_.has_value(); }
  void offer(const LineAccess& access) { offered_ = {access, id_ = (id_ + 0x9e37) % (1 << 16)}; }
  std::size_t outstanding() const { return std::ranges::count(tags_, true, &std::optional<Op>::has_value); }
  std::uint64_t completed() const { return completed_; }

  void drive(const std::optional<TaggedRequest>& response) {
    Random& random = bench_->random;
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
    require_rule(idle_cycles_ <= (bench_->checks_contract() ? kMaxLatency : kMostIdleCycles),
                 "requests_what_it_can", "a request that could go is not offered");
    observe_done();
    if (!is_valid || rtl_->request_out_ready.get() == 0) return std::nullopt;
    return rtl_->repeats.get() != 0 ? take_repeat() : take_first();
  }

 private:
  static constexpr Cycle kMostIdleCycles = 3;

  struct Answer {
    Word id;
    Bytes data;
    Cycle cycle;
  };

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
    rtl_->done_valid.put(!answers_.empty());
    if (!answers_.empty()) {
      rtl_->done_id.put(answers_.front().id);
      rtl_->done_data.put_bytes(answers_.front().data);
    } else {
      rtl_->ignore(rtl_->done_id);
      rtl_->ignore(rtl_->done_data);
    }
    if (!response || !tags_[response->tag] || tags_[response->tag]->serial != response->serial) return;
    answers_.push_back({std::exchange(tags_[response->tag], {})->id, response->answer, rtl_->cycle()});
  }

  void observe_done() {
    if (rtl_->done_valid.get() != 0) {
      const auto answer = std::ranges::find(answers_, rtl_->done_id.get(), &Answer::id);
      require_rule(answer != answers_.end() && starts_with(rtl_->done_data.bytes(), answer->data),
                   "completes_with_its_own_response", "{:#x} is done without it", rtl_->done_id.get());
      answers_.erase(answer);
      ++completed_;
      rtl_->count_transfers(1);
    }
    require_rule(answers_.empty() || rtl_->cycle() - answers_.front().cycle <= kMaxLatency + 1,
                 "completes_in_time", "a response came {} cycles ago", kMaxLatency);
  }

  TaggedRequest checked(const Op& op) const {
    const LineAccess& access = op.access;
    require_rule(rtl_->request_out.serial.get() == op.serial && rtl_->request_dst.get() == access.dst &&
                     rtl_->request_out_kind.get() == static_cast<Word>(access.kind) &&
                     rtl_->request_out_address.get() == access.address &&
                     rtl_->request_out_bytes.get() == access.bytes &&
                     starts_with(rtl_->request_out.data.bytes(), access.payload),
                 "requests_what_it_was_given", "the request differs from operation {}", op.serial);
    return {access, rtl_->request_out.tag.get(), op.serial};
  }

  TaggedRequest take_first() {
    const Word tag = rtl_->request_out.tag.get();
    require_rule(!waiting_.empty(), "requests_what_it_was_given", "a request has left for no operation");
    require_rule(tag < tags_.size() && !tags_[tag], "uses_no_tag_twice", "tag {} is outstanding", tag);
    require_rule(!must_wait(waiting_.front().access), "holds_an_overlapping_access",
                 "a request has left beside one that it overlaps");
    Op& op = tags_[tag].emplace(std::move(waiting_.front()));
    waiting_.pop_front();
    op.serial = serials_++;
    return checked(op);
  }

  // Its operation may have been answered since.
  std::optional<TaggedRequest> take_repeat() {
    require_rule(rtl_->in_order.get() == 0, "repeats_only_what_is_lost", "in_order_i is set");
    std::optional<Op>& open = tags_.at(rtl_->request_out.tag.get() % tags_.size());
    if (!open) return std::nullopt;
    open->is_owed = false;
    return checked(*open);
  }

  Bench* bench_;
  TransactionPins* rtl_;
  double takes_;
  Word id_ = 0;
  std::uint64_t completed_ = 0;
  std::optional<Op> offered_;
  std::deque<Op> waiting_;
  std::vector<std::optional<Op>> tags_;
  std::deque<Word> losses_;
  std::deque<Answer> answers_;
  std::uint32_t serials_ = 0;
  Cycle idle_cycles_ = 0;
};

// Holds the target to the simulator's duplicate filter, memory and atomic unit, in lockstep cycle by cycle. A
// request for any GPU comes as if from that one, and serial numbers are shifted so that they wrap.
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
    if (rtl_->response_out.valid.get() != 0 || (!offered_ && served_.empty())) idle_since_ = rtl_->cycle();
    require_rule(rtl_->cycle() <= std::max(idle_since_, cleared_) + kMaxLatency, "answers_in_time",
                 "a request has waited for {} cycles", kMaxLatency);
    if (rtl_->response_out.valid.get() == 0 || rtl_->response_out_ready.get() == 0) return std::nullopt;
    check_response();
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

  void check_response() const {
    require_rule(!served_.empty(), "answers_once_and_in_order", "a response has no request");
    const TaggedRequest& due = served_.front().second;
    require_rule(rtl_->response_out.tag.get() == due.tag &&
                     rtl_->response_out.serial.get() == static_cast<std::uint32_t>(due.serial + shift_) &&
                     rtl_->response_dst.get() == due.access.dst &&
                     rtl_->response_kind.get() == static_cast<Word>(due.access.kind) &&
                     rtl_->response_bytes.get() == due.access.bytes,
                 "answers_once_and_in_order", "the response is not that to operation {}", due.serial);
    require_rule(due.is_late || starts_with(rtl_->response_out.data.bytes(), due.answer),
                 "applies_each_access_once", "operation {} returns other bytes than the memory should hold",
                 due.serial);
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
  Cycle idle_since_ = 0;
  DuplicateFilter filter_;
  std::map<std::pair<GpuId, Word>, std::uint32_t> latest_;  // by source and tag
  std::optional<TaggedRequest> offered_;
  std::deque<std::pair<Cycle, TaggedRequest>> served_;  // with when each response is due
};

// The two halves, joined by a network each way.
struct TransactionEpisode {
  TransactionEpisode(Bench& bench, TransactionPins& pins, bool is_lossy)
      : rtl(&pins),
        requests(bench, is_lossy),
        responses(bench, is_lossy),
        initiator(bench, pins),
        target(bench, pins) {
    pins.in_order.put(!is_lossy);
  }

  void step(bool delivers_responses = true) {
    initiator.drive(delivers_responses ? responses.arrival() : std::nullopt);
    target.drive(requests);
    rtl->step();
    if (rtl->is_interrupted()) return;
    if (const auto sent = initiator.observe(); sent && !requests.send(*sent))
      initiator.report_loss(sent->tag);
    if (const auto sent = target.observe(); sent && !responses.send(*sent)) initiator.report_loss(sent->tag);
  }

  TransactionPins* rtl;
  LossyNetwork requests;
  LossyNetwork responses;
  InitiatorCheck initiator;
  TargetCheck target;
};

// Responses are held back until every tag is in use.
void sweep_lines(Bench& bench, TransactionPins& rtl) {
  TransactionEpisode episode(bench, rtl, false);
  LineSweep sweep(bench);
  for (bool was_full = false; episode.initiator.completed() < sweep.accesses() && bench.goes_on();) {
    if (!episode.initiator.has_offer()) {
      if (const auto access = sweep.next()) episode.initiator.offer(*access);
    }
    was_full = was_full ||
               episode.initiator.outstanding() == std::min<std::uint64_t>(bench.size(0), sweep.accesses());
    episode.step(was_full);
  }
}

void exercise_transaction(Bench& bench) {
  auto& rtl = bench.make<TransactionPins>();
  while (bench.next_episode()) {
    TransactionEpisode episode(bench, rtl, bench.random.chance(0.75));
    for (const double offers = std::max(0.1, bench.rate()); bench.in_episode(); episode.step()) {
      if (!episode.initiator.has_offer() && bench.random.chance(offers))
        episode.initiator.offer(draw_access(bench, episode.target.memory));
    }
  }
  bench.direct("every_tag_and_every_line_is_used", 8 * std::uint64_t{bench.size(2)},
               [&] { sweep_lines(bench, rtl); });
}

}  // namespace

Block transaction_block() {
  return {"transaction",
          "Tags, order, the duplicate filter, and a memory with atomics",
          "<tags>x<GPUs>x<lines>x<bytes of a line>",
          "",
          exercise_transaction,
          nullptr,
          Contract::kScoreboard};
}

}  // namespace flitwise
