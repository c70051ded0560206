#include "models/routing/policy_guards.h"

#include <fmt/format.h>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "models/base/bits.h"
#include "models/base/check.h"
#include "models/base/random.h"

namespace flitwise {

namespace {

// Says which policy is at fault.
class Blame {
 public:
  Blame(std::string_view kind, const std::string& name) : who_(fmt::format("the {} '{}'", kind, name)) {}

  template <class... Values>
  [[noreturn]] void fail(fmt::format_string<Values...> what, Values&&... values) const {
    throw CheckFailure(fmt::format("{} {}", who_, fmt::format(what, std::forward<Values>(values)...)));
  }

  // Turns what the policy throws into an Error.
  template <class Error = CheckFailure, class Call>
  auto call(Call call) const {
    try {
      return call();
    } catch (const CheckFailure&) {
      throw;
    } catch (const std::exception& error) {
      throw Error(fmt::format("{} threw an exception: {}", who_, error.what()));
    } catch (...) {
      throw Error(fmt::format("{} threw an exception", who_));
    }
  }

 private:
  std::string who_;
};

class RoutingGuard final : public RoutingPolicy, private RoutingPolicy::Loads {
 public:
  RoutingGuard(const std::string& name, const Policies::Routing& entry, const Context& context)
      : blame_("routing policy", name),
        keeps_(entry.keeps),
        context_(context),
        choices_(keeps_ == Keeps::kNothing ? 0 : kChoices) {
    Context own = context;
    own.loads = this;
    policy_ = blame_.call<InputError>([&] { return entry.make(own); });
  }

  Port choose(const Query& query) override {
    asked_ = &query;
    const Port port = blame_.call([&] { return policy_->choose(query); });
    asked_ = nullptr;
    if (std::ranges::find(query.ports, port) == query.ports.end())
      blame_.fail("chose port {} for gpu{}, but the ports that lead there are {}", port, query.dst,
                  fmt::join(query.ports, ", "));
    if (keeps_ != Keeps::kNothing) check_promise(query, port);
    return port;
  }

  void take_routes(std::span<const unsigned> lengths) override {
    std::ranges::fill(choices_, Choice{});
    blame_.call([&] { policy_->take_routes(lengths); });
  }

  bool needs_sorted_ports() const override {
    return blame_.call([&] { return policy_->needs_sorted_ports(); });
  }

 private:
  static constexpr std::size_t kChoices = 256;

  struct Choice {
    std::uint64_t key = 0;
    Port port = kNoPort;
  };

  unsigned load(Port port, Vc vc) override {
    if (asked_ == nullptr || port >= context_.ports || vc != asked_->vc)
      blame_.fail(
          "asked for the load of port {}, channel {}, but may ask only of its chip's ports, on the channel "
          "of the packet in hand",
          port, vc);
    return context_.loads->load(port, vc);
  }

  // The GPUs rely on it for the order of overlapping accesses. Only recent choices are remembered.
  void check_promise(const Query& query, Port port) {
    std::uint64_t key = keeps_ == Keeps::kLines ? query.address / context_.line_bytes : 0;
    for (const unsigned part : std::initializer_list<unsigned>{query.src, query.dst, query.vc, query.input})
      key = mix(key + kGoldenStep) + part;
    for (const Port listed : query.ports) key = mix(key + listed);
    Choice& last = choices_[key % kChoices];
    if (last.key == key && last.port != kNoPort && last.port != port) {
      blame_.fail(
          "promises to keep {} on one port, but sent packets of one from gpu{} to gpu{} by ports {} and {}",
          keeps_ == Keeps::kLines ? "lines" : "flows", query.src, query.dst, last.port, port);
    }
    last = {key, port};
  }

  Blame blame_;
  Keeps keeps_;
  Context context_;
  const Query* asked_ = nullptr;
  std::vector<Choice> choices_;
  std::unique_ptr<RoutingPolicy> policy_;
};

class AllocatorGuard final : public Allocator, private Allocator::Queues {
 public:
  AllocatorGuard(const std::string& name, const Policies::Factory<Allocator>& make, const Context& context)
      : blame_("allocator", name), context_(context), inputs_(empty_mask(context.ports)), outputs_(inputs_) {
    Context own = context;
    own.queues = this;
    policy_ = blame_.call<InputError>([&] { return make(own); });
  }

  void allocate(const Requests& requests, std::vector<Grant>& grants) override {
    requests_ = &requests;
    blame_.call([&] { policy_->allocate(requests, grants); });
    std::ranges::fill(inputs_, 0);
    std::ranges::fill(outputs_, 0);
    for (const auto [input, output] : grants) {
      if (!is_request(input, output))
        blame_.fail("granted output {} to input {}, which is no request of cycle {}", output, input,
                    requests.cycle);
      if (test(outputs_, output))
        blame_.fail("gave two grants for output {} in cycle {}", output, requests.cycle);
      if (test(inputs_, input)) blame_.fail("gave two grants to input {} in cycle {}", input, requests.cycle);
      set(inputs_, input);
      set(outputs_, output);
    }
    if (!grants.empty() || !has_request(requests)) idle_cycles_ = 0;
    if (++idle_cycles_ > kMostIdleCycles)
      blame_.fail("has granted nothing in {} cycles with requests", kMostIdleCycles);
    requests_ = nullptr;
  }

 private:
  static constexpr unsigned kMostIdleCycles = 1 << 16;

  bool has_request(const Requests& requests) const {
    bool found = false;
    for_each_bit(requests.ready_outputs, [&](unsigned output) {
      const ConstBits inputs = BitRows{requests.requesters, static_cast<unsigned>(inputs_.size())}[output];
      for (std::size_t w = 0; w < inputs.size(); ++w)
        found = found || (inputs[w] & requests.free_inputs[w]) != 0;
    });
    return found;
  }

  bool is_request(Port input, Port output) const {
    return requests_ != nullptr && input < context_.ports && output < context_.ports &&
           requests_->has(input, output);
  }

  PacketInfo head(Port input, Port output) const override {
    if (!is_request(input, output))
      blame_.fail("asked for the packet of input {} for output {}, which is no request", input, output);
    return context_.queues->head(input, output);
  }

  unsigned backlog(Port output) const override {
    if (output >= context_.ports)
      blame_.fail("asked for the backlog of output {}, which the switch does not have", output);
    return context_.queues->backlog(output);
  }

  Blame blame_;
  Context context_;
  const Requests* requests_ = nullptr;
  Mask inputs_;  // that have a grant
  Mask outputs_;
  unsigned idle_cycles_ = 0;
  std::unique_ptr<Allocator> policy_;
};

class ArbiterGuard final : public ChannelArbiter, private ChannelArbiter::Queues {
 public:
  ArbiterGuard(const std::string& name, const Policies::Factory<ChannelArbiter>& make, const Context& context)
      : blame_("channel arbiter", name), queues_(context.queues) {
    Context own = context;
    own.queues = this;
    policy_ = blame_.call<InputError>([&] { return make(own); });
  }

  Vc choose(Port port, std::uint32_t offered) override {
    port_ = port;
    offered_ = offered;
    const Vc vc = blame_.call([&] { return policy_->choose(port, offered); });
    if (!is_offered(port, vc))
      blame_.fail("chose channel {} of port {}, which has no packet with credits", vc, port);
    offered_ = 0;
    return vc;
  }

 private:
  bool is_offered(Port port, Vc vc) const {
    return port == port_ && vc < kWordBits && (offered_ & bit(vc)) != 0;
  }

  PacketInfo head(Port port, Vc vc) const override {
    if (!is_offered(port, vc))
      blame_.fail("asked for the packet of channel {} of port {}, which is not on offer", vc, port);
    return queues_->head(port, vc);
  }

  Blame blame_;
  const ChannelArbiter::Queues* queues_;
  Port port_ = 0;
  Word offered_ = 0;
  std::unique_ptr<ChannelArbiter> policy_;
};

}  // namespace

std::unique_ptr<RoutingPolicy> guarded(const std::string& name, const Policies::Routing& entry,
                                       const RoutingPolicy::Context& context) {
  return std::make_unique<RoutingGuard>(name, entry, context);
}

std::unique_ptr<Allocator> guarded(const std::string& name, const Policies::Factory<Allocator>& make,
                                   const Allocator::Context& context) {
  return std::make_unique<AllocatorGuard>(name, make, context);
}

std::unique_ptr<ChannelArbiter> guarded(const std::string& name,
                                        const Policies::Factory<ChannelArbiter>& make,
                                        const ChannelArbiter::Context& context) {
  return std::make_unique<ArbiterGuard>(name, make, context);
}

}  // namespace flitwise
