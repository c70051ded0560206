// The interfaces of routing, switch allocation and channel arbitration. See docs/policies.md.

#pragma once

#include <flitwise/types.h>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace flitwise {

// What a policy may know of a packet.
struct PacketInfo {
  GpuId src;
  GpuId dst;
  Vc vc;
  unsigned flits;
  Time arrived;   // at this chip
  Time injected;  // when its request left the source's engine; between components, the same as `arrived`
};

// Each chip has its own instance of a policy, and chips may run on different threads, so instances share
// nothing that changes.
struct PolicyContext {
  std::string_view chip;  // such as gpu3 or switch0
  unsigned ports;
  std::uint64_t seed;  // follows from the run's seed, and differs from chip to chip
};

// Chooses among the ports that lead to a packet's destination. The setting is routing.spread.
class RoutingPolicy {
 public:
  // What a policy promises to keep on one port. Unless it keeps lines together, a GPU holds an access back
  // while an overlapping one is outstanding.
  enum class Keeps : std::uint8_t {
    kNothing,
    kLines,  // packets with the same source, destination, channel and line of memory
    kFlows,  // packets with the same source, destination and channel
  };

  class Loads {
   public:
    virtual ~Loads() = default;
    // Flits that wait in this chip for the port, or hold its credits.
    virtual unsigned load(Port port, Vc vc) = 0;
  };

  struct Context : PolicyContext {
    Loads* loads;
    unsigned line_bytes;      // no packet crosses a multiple of this
    bool starts_paths;        // it is a GPU that forwards nothing
    unsigned parallel_links;  // to each GPU, if it is the only switch on every path; otherwise 0
  };

  struct Query {
    // At least two. Where paths differ in their rate, a port is listed in proportion to it.
    std::span<const Port> ports;
    unsigned route;  // numbers that list: destinations with the same ports share it
    GpuId src;
    GpuId dst;
    Port input;  // by which the packet, or a response's request, came; kNoPort at its source
    Vc vc;
    std::uint64_t address;
  };

  virtual ~RoutingPolicy() = default;

  // One of `query.ports`.
  virtual Port choose(const Query& query) = 0;
  // At the start, and whenever a fault has changed the routes: the length of each route's list. A list may
  // become shorter before the next call.
  virtual void take_routes(std::span<const unsigned> /*lengths*/) {}
  // Whether the lists are to be in rising order. Otherwise a port's repeats are spread over its list.
  virtual bool needs_sorted_ports() const { return false; }
};

// Matches the inputs of a crossbar with its outputs. The setting is switch.allocator.
class Allocator {
 public:
  class Queues {
   public:
    virtual ~Queues() = default;
    // The packet that would cross if this request were granted.
    virtual PacketInfo head(Port input, Port output) const = 0;
    // The flits that all inputs hold for an output.
    virtual unsigned backlog(Port output) const = 0;
  };

  struct Context : PolicyContext {
    const Queues* queues;
    unsigned iterations;  // switch.iterations
  };

  // Port p is bit p % 64 of word p / 64 of a mask.
  struct Requests {
    // Whether the input has a packet for the output, and both are free to start it.
    bool has(unsigned input, unsigned output) const {
      const auto is_set = [](const std::uint64_t* mask, unsigned port) {
        return (mask[port / 64] >> (port % 64) & 1) != 0;
      };
      return is_set(ready_outputs.data(), output) && is_set(free_inputs.data(), input) &&
             is_set(requesters + (output * free_inputs.size()), input);
    }

    std::int64_t cycle;  // of the switch's clock
    std::span<const std::uint64_t> free_inputs;
    std::span<const std::uint64_t> ready_outputs;  // free, requested, and with room at their link
    const std::uint64_t* requesters;  // a mask of inputs for each output in turn; valid for ready outputs
  };

  struct Grant {
    Port input;
    Port output;
  };

  virtual ~Allocator() = default;

  // Called in each cycle with a ready output. Adds grants to the empty list: only for requests, and at most
  // one for each input and each output.
  virtual void allocate(const Requests& requests, std::vector<Grant>& grants) = 0;
};

// Chooses the virtual channel whose packet a link sends next. The setting is link.arbiter. One instance
// serves all of a chip's ports of one tier.
class ChannelArbiter {
 public:
  class Queues {
   public:
    virtual ~Queues() = default;
    // The first packet of a channel that is on offer.
    virtual PacketInfo head(Port port, Vc vc) const = 0;
  };

  struct Context : PolicyContext {
    const Queues* queues;
    std::span<const std::uint8_t> weights;  // link.vc_weights, by virtual channel
  };

  virtual ~ChannelArbiter() = default;

  // Called for every packet. Bit v of `offered` is set if channel v has a packet and credits for it. Returns
  // one of those channels.
  virtual Vc choose(Port port, std::uint32_t offered) = 0;
};

// Policies by their names. A policy is constructed from its interface's Context; the pointers and views in it
// stay valid, and may be used once the run has begun.
class Policies {
 public:
  template <class Interface>
  using Factory = std::function<std::unique_ptr<Interface>(const typename Interface::Context&)>;

  struct Routing {
    Factory<RoutingPolicy> make;
    RoutingPolicy::Keeps keeps;
  };

  // A name has small letters, digits and underscores. Each throws std::runtime_error for another, or one that
  // is taken.
  template <class Policy>
  void add_routing(const std::string& name, RoutingPolicy::Keeps keeps = RoutingPolicy::Keeps::kNothing) {
    add(routings_, name, Routing{make<RoutingPolicy, Policy>, keeps});
  }
  template <class Policy>
  void add_allocator(const std::string& name) {
    add(allocators_, name, Factory<Allocator>(make<Allocator, Policy>));
  }
  template <class Policy>
  void add_arbiter(const std::string& name) {
    add(arbiters_, name, Factory<ChannelArbiter>(make<ChannelArbiter, Policy>));
  }

  const std::map<std::string, Routing>& routings() const { return routings_; }
  const std::map<std::string, Factory<Allocator>>& allocators() const { return allocators_; }
  const std::map<std::string, Factory<ChannelArbiter>>& arbiters() const { return arbiters_; }

 private:
  template <class Interface, class Policy>
  static std::unique_ptr<Interface> make(const typename Interface::Context& context) {
    return std::make_unique<Policy>(context);
  }

  template <class Entry>
  static void add(std::map<std::string, Entry>& entries, const std::string& name, const Entry& entry) {
    if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos)
      throw std::runtime_error("the name of a policy has small letters, digits and underscores, unlike '" +
                               name + "'");
    if (!entries.emplace(name, entry).second)
      throw std::runtime_error("there are two policies named '" + name + "'");
  }

  std::map<std::string, Routing> routings_;
  std::map<std::string, Factory<Allocator>> allocators_;
  std::map<std::string, Factory<ChannelArbiter>> arbiters_;
};

}  // namespace flitwise

// Begins the function by which a library made with flitwise_add_policy() adds its names:
//
//   FLITWISE_POLICIES(policies) { policies.add_allocator<OldestFirst>("oldest_first"); }
// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a parameter
#define FLITWISE_POLICIES(policies) \
  extern "C" [[gnu::visibility("default")]] void flitwise_policies_v1(flitwise::Policies& policies)
// NOLINTEND(bugprone-macro-parentheses)
