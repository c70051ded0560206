#pragma once

#include <flitwise/policy.h>
#include <bit>
#include <cstdint>

#include "models/base/random.h"

namespace flitwise {

// A flow stays on one port.
class FlowHash final : public RoutingPolicy {
 public:
  explicit FlowHash(const Context& context) : salt_(context.seed) {}

  static std::uint64_t hash(std::uint64_t salt, const Query& query) {
    return mix(salt + (std::uint64_t{query.src} << 16) + query.dst);
  }
  Port choose(const Query& query) override {
    return query.ports[scale(mix(hash(salt_, query)), query.ports.size())];
  }

 private:
  std::uint64_t salt_;
};

// A line of memory stays on one port. The first chip of a path hashes blocks of lines, and deals a block's
// lines evenly over its ports. A later chip would deal in step with it, and use few of its own ports, so it
// hashes each line.
class LineHash : public RoutingPolicy {
 public:
  explicit LineHash(const Context& context)
      : salt_(context.seed),
        block_mask_(context.starts_paths ? kDealtLines - 1 : 0),
        line_shift_(std::countr_zero(context.line_bytes)) {}

  Port choose(const Query& query) override {
    const std::uint64_t line = query.address >> line_shift_;
    const std::uint64_t in_block = line & block_mask_;
    return query
        .ports[scale(mix(flow_of(query) + line - in_block) + (in_block * kGoldenStep), query.ports.size())];
  }

 protected:
  std::uint64_t flow_of(const Query& query) const { return FlowHash::hash(salt_, query); }

 private:
  static constexpr unsigned kDealtLines = 256;

  std::uint64_t salt_;
  std::uint64_t block_mask_;
  int line_shift_;
};

// Likewise. In a switch with several links to each GPU, what was dealt over them leaves as evenly as it came.
class AddressHash final : public LineHash {
 public:
  explicit AddressHash(const Context& context) : LineHash(context), parallel_links_(context.parallel_links) {}

  Port choose(const Query& query) override {
    if (query.ports.size() != parallel_links_) return LineHash::choose(query);
    return query.ports[(query.input + (flow_of(query) >> 48)) % parallel_links_];
  }
  // Lines are dealt evenly over stretches of the list.
  bool needs_sorted_ports() const override { return true; }

 private:
  unsigned parallel_links_;
};

}  // namespace flitwise
