#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "models/fabric/routes.h"
#include "models/fabric/tier_profile.h"

namespace flitwise {

// A fabric without packets, for estimates. An access is spread over the links of its real routes, and each
// link, engine, memory and adder serves accesses first come, first served. Times are in ns, and calls come in
// the order of their times.
class FlowNetwork {
 public:
  struct Timing {
    double landed;    // the last byte is at its destination's port
    double answered;  // the source knows it
  };

  // Both must outlive this.
  FlowNetwork(const SystemConfig& config, const Topology& topology);

  // Makes everything idle. Those of `group` in its node are the members of a GPU's multicast stores and
  // reducing loads.
  void reset(std::span<const GpuId> group);

  // A load, a store, a reducing load or a multicast store; the last two ignore `dst`.
  Timing access(OpKind kind, GpuId src, GpuId dst, std::uint64_t bytes, double now);
  // When a GPU's access to its own memory is complete.
  double local_access(GpuId gpu, std::uint64_t bytes, double now);
  // How long a flag takes to land. It passes the data in its source's engines, but not that in ports and
  // links.
  double flag_ns(GpuId src, GpuId dst, double now);
  bool is_remote(GpuId src, GpuId dst) const { return config_->reach_of(src).is_remote(dst); }
  // Of an access to idle local memory.
  double local_ns() const { return local_ns_; }
  // The most time that any one part has spent working.
  double busiest_ns() const;

 private:
  struct Server {
    double free_at = 0;
    double busy_ns = 0;
    // Returns when the work is done.
    double serve(double now, double ns);
  };
  struct Link {
    ChipId from;
    Topology::Peer to;
  };
  struct Path {
    std::vector<std::pair<std::uint32_t, float>> shares;  // of the bytes, by link
    double idle_ns = 0;                                   // from port to port
  };
  // What a link of each tier spends on the packets of one direction of an access.
  using TierTimes = std::array<double, kMaxLinkKinds>;

  const Path& path(GpuId src, GpuId dst);
  Path walk(GpuId src, GpuId dst) const;
  Path fan(GpuId src, bool is_outward) const;
  double through_ns(const Topology::Peer& arrival) const;
  TierTimes times_of(int packet_bytes, double packets) const;
  double issue(const Path& path, GpuId src, const TierTimes& times, double now);
  double carry(const Path& path, const TierTimes& times, double now);
  double reduce(const Path& outward, GpuId src, double term_bytes, double packets, double now);

  const SystemConfig* config_;
  const Topology* topology_;
  Routes routes_;
  std::vector<PortProfile> tiers_;
  TierTimes buffer_ns_{};  // to drain a link's receive buffer
  TierTimes queue_ns_{};   // to drain a GPU port's send queue
  double local_ns_;
  std::vector<std::uint32_t> first_link_;  // by chip
  std::vector<Link> links_;
  std::map<unsigned, std::vector<GpuId>> groups_;  // by node
  std::unordered_map<std::uint64_t, Path> paths_;
  std::unordered_map<GpuId, std::pair<Path, Path>> fans_;  // to the group, and back
  std::size_t kept_shares_ = 0;
  std::vector<Server> wires_;     // by link
  std::vector<Server> ports_;     // by link: the requests of the GPU at its start
  std::vector<Server> units_;     // by chip: a GPU's engine, or a switch's adders
  std::vector<Server> tables_;    // by chip: a GPU's tags, or a switch's reduction entries
  std::vector<Server> memories_;  // by GPU
};

}  // namespace flitwise
