#include "testbench/workload/flow_network.h"

#include <algorithm>
#include <boost/container/flat_map.hpp>
#include <map>

#include "models/base/random.h"
#include "models/switch/core_sizes.h"

namespace flitwise {

double FlowNetwork::Server::serve(double now, double ns) {
  busy_ns += ns;
  return free_at = std::max(free_at, now) + ns;
}

FlowNetwork::FlowNetwork(const SystemConfig& config, const Topology& topology)
    : config_(&config),
      topology_(&topology),
      routes_(shortest_routes(topology)),
      local_ns_((4 * config.gpu.on_die_ns) + config.gpu.memory_latency_ns) {
  SpanTable spans;
  tiers_ = tier_profiles(config, spans);
  for (std::size_t tier = 0; tier < tiers_.size(); ++tier) {
    const double flit_ns = config.packet.flit_bytes / config.tiers.at(tier).phy.gbyte_per_s();
    buffer_ns_.at(tier) = tiers_[tier].link.buffer_flits * flit_ns;
    queue_ns_.at(tier) = config.transaction.queue_flits * flit_ns;
  }
  for (ChipId chip = 0; chip < topology.chips(); ++chip) {
    first_link_.push_back(static_cast<std::uint32_t>(links_.size()));
    for (const Topology::Peer& peer : topology.ports(chip)) links_.push_back({chip, peer});
  }
}

void FlowNetwork::reset(std::span<const GpuId> group) {
  groups_.clear();
  for (const GpuId gpu : group) groups_[topology_->node_of(gpu)].push_back(gpu);
  fans_.clear();
  wires_.assign(links_.size(), {});
  ports_.assign(links_.size(), {});
  units_.assign(topology_->chips(), {});
  tables_.assign(topology_->chips(), {});
  memories_.assign(topology_->gpus(), {});
}

double FlowNetwork::through_ns(const Topology::Peer& arrival) const {
  const bool is_remote = config_->topology.has_nics() && topology_->is_in_network(arrival.chip);
  const int payload = is_remote ? config_->nic.packet_bytes : config_->gpu.compute_packet_bytes;
  const double stored =
      config_->packet.request_bytes(OpKind::kStore, payload) / topology_->gbyte_per_s(arrival);
  if (topology_->is_nic(arrival.chip)) return config_->nic.delay_ns + stored;
  const bool is_gpu = topology_->is_gpu(arrival.chip);
  const SwitchConfig& own = config_->switches.at(is_gpu ? 0 : topology_->tier_of(arrival.chip));
  return (is_gpu ? config_->gpu.forward_ns : idle_delay_ns(own)) +
         (own.forwarding == Forwarding::kStoreAndForward ? stored : 0);
}

// Cable by cable. A chip divides what reaches it over its ports to the destination, or hashes it onto one.
FlowNetwork::Path FlowNetwork::walk(GpuId src, GpuId dst) const {
  struct Front {
    double share = 0;
    double ns = 0;
  };
  Path path;
  boost::container::flat_map<ChipId, Front> chips{{src, {1, 0}}};
  boost::container::flat_map<ChipId, Front> next;
  for (; !chips.empty(); chips.swap(next), next.clear()) {
    for (const auto& [chip, front] : chips) {
      const RouteTable& table = routes_.tables[chip];
      std::span<const Port> ports = table.ports(table.group_of(dst));
      if (config_->kept_on_a_path() == RoutingPolicy::Keeps::kFlows)
        ports = ports.subspan(mix(mix(mix(src) + dst) + chip) % ports.size(), 1);
      const double share = front.share / static_cast<double>(ports.size());
      for (const Port port : ports) {
        const Topology::Peer& peer = topology_->ports(chip)[port];
        path.shares.emplace_back(first_link_[chip] + port, share);
        const double ns = front.ns + to_ns(tiers_[peer.tier].link.timing.mean_latency());
        if (peer.chip == dst) {
          path.idle_ns =
              std::max(path.idle_ns, ns + (config_->has_io_die ? 2 * config_->io_die.latency_ns : 0));
          continue;
        }
        Front& reached = next[peer.chip];
        reached = {reached.share + share, std::max(reached.ns, ns + through_ns(peer))};
      }
    }
  }
  return path;
}

const FlowNetwork::Path& FlowNetwork::path(GpuId src, GpuId dst) {
  const auto [entry, is_new] = paths_.try_emplace((std::uint64_t{src} << 32) | dst);
  if (is_new) {
    entry->second = walk(src, dst);
    kept_shares_ += entry->second.shares.size();
  }
  return entry->second;
}

// The paths to all members, or from them. Up to the last switch that copies, one packet stands for all.
FlowNetwork::Path FlowNetwork::fan(GpuId src, bool is_outward) const {
  const bool in_every_tier = config_->reduces_in_every_tier();
  Path whole;
  std::map<std::uint32_t, float> shares;
  for (const GpuId member : groups_.at(topology_->node_of(src))) {
    const Path one = is_outward ? walk(src, member) : walk(member, src);
    whole.idle_ns = std::max(whole.idle_ns, one.idle_ns);
    for (const auto& [link, share] : one.shares) {
      const bool is_shared = (is_outward ? links_[link].from : links_[link].to.chip) == src;
      shares[link] = is_shared || in_every_tier ? std::max(shares[link], share) : shares[link] + share;
    }
  }
  whole.shares.assign(shares.begin(), shares.end());
  return whole;
}

// A packet takes its time on the wire, or its share of the credits for their round trip.
FlowNetwork::TierTimes FlowNetwork::times_of(int packet_bytes, double packets) const {
  if (config_->has_cells() && packet_bytes > config_->packet.write_response_bytes) {
    const int cells = ceil_div(packet_bytes, config_->cells.payload_bytes);
    packets *= cells;
    packet_bytes = ceil_div(packet_bytes, cells) + config_->cells.header_bytes;
  }
  TierTimes times{};
  for (std::size_t tier = 0; tier < tiers_.size(); ++tier) {
    const LinkProfile& link = tiers_[tier].link;
    const double credits_ns = config_->packet.flits(packet_bytes) * to_ns(2 * link.latency) /
                              (link.buffer_flits + link.shared_flits);
    times.at(tier) =
        packets *
        std::max(link.wire_cost(packet_bytes) / config_->tiers.at(tier).phy.gbyte_per_s(), credits_ns);
  }
  return times;
}

// Returns when the source's ports have sent it.
double FlowNetwork::issue(const Path& path, GpuId src, const TierTimes& times, double now) {
  double sent = now;
  for (const auto& [link, share] : path.shares) {
    if (links_[link].from != src) continue;
    sent = std::max(sent, ports_[link].serve(now, share * times.at(links_[link].to.tier)));
  }
  return sent;
}

// Returns when the slowest link has sent its share.
double FlowNetwork::carry(const Path& path, const TierTimes& times, double now) {
  double sent = now;
  for (const auto& [link, share] : path.shares)
    sent = std::max(sent, wires_[link].serve(now, share * times.at(links_[link].to.tier)));
  return sent;
}

// The source's switches add the terms, and hold an entry for each packet until all members have answered.
double FlowNetwork::reduce(const Path& outward, GpuId src, double term_bytes, double packets, double now) {
  const SwitchConfig& switches = config_->switches.front();
  const double held_ns = outward.idle_ns + local_ns_ - (2 * config_->gpu.on_die_ns);
  double done = now;
  for (const auto& [link, share] : outward.shares) {
    if (links_[link].from != src) continue;
    const ChipId chip = links_[link].to.chip;
    done = std::max(done, tables_[chip].serve(now, share * packets * held_ns / switches.reduction_entries));
    if (term_bytes > 0)
      done = std::max(done, units_[chip].serve(now, share * term_bytes / switches.reduction_gbyte_per_s));
  }
  return done;
}

FlowNetwork::Timing FlowNetwork::access(OpKind kind, GpuId src, GpuId dst, std::uint64_t bytes, double now) {
  constexpr std::size_t kMostKeptShares = 1 << 22;
  if (kept_shares_ > kMostKeptShares) {
    paths_.clear();
    kept_shares_ = 0;
  }
  const bool is_fan = kind == OpKind::kReduceLoad || kind == OpKind::kMulticastStore;
  if (is_fan && !fans_.contains(src)) fans_.try_emplace(src, fan(src, true), fan(src, false));
  const Path& outward = is_fan ? fans_[src].first : path(src, dst);
  const Path& back = is_fan ? fans_[src].second : path(dst, src);

  const GpuConfig& gpu = config_->gpu;
  const auto size = static_cast<double>(bytes);
  const std::span<const GpuId> targets =
      is_fan ? groups_.at(topology_->node_of(src)) : std::span<const GpuId>(&dst, 1);
  const auto payload = static_cast<int>(std::min<std::uint64_t>(
      bytes, is_remote(src, targets.front()) ? config_->nic.packet_bytes : gpu.compute_packet_bytes));
  const double packets = size / payload;
  const double grant_ns = config_->has_cells() ? outward.idle_ns + back.idle_ns : 0;
  const double round_trip_ns = grant_ns + outward.idle_ns + back.idle_ns + local_ns_;
  const int tags =
      std::min(config_->transaction.tags, gpu.compute_requests.value_or(config_->transaction.tags));
  const double rate =
      is_read(kind) ? gpu.compute_gbyte_per_s : std::min(gpu.compute_gbyte_per_s, gpu.write_gbyte_per_s);

  double done =
      std::max(units_[src].serve(now, size / rate), tables_[src].serve(now, packets * round_trip_ns / tags));
  const TierTimes requests = times_of(config_->packet.request_bytes(kind, payload), packets);
  done = std::max({done, issue(outward, src, requests, now), carry(outward, requests, now)});
  // Responses have a virtual channel of their own, so those without data do not wait for requests.
  const double returned = carry(back, times_of(config_->packet.response_bytes(kind, payload), packets), now);
  if (is_read(kind)) done = std::max(done, returned);
  for (const GpuId target : targets)
    done = std::max(done, memories_[target].serve(now, size / gpu.memory_gbyte_per_s));
  if (is_fan) {
    const double term_bytes = is_read(kind) ? size * static_cast<double>(targets.size()) : 0;
    done = std::max(done, reduce(outward, src, term_bytes, packets, now));
  }
  return {done + grant_ns + outward.idle_ns, done + round_trip_ns};
}

double FlowNetwork::local_access(GpuId gpu, std::uint64_t bytes, double now) {
  return memories_[gpu].serve(now, static_cast<double>(bytes) / config_->gpu.memory_gbyte_per_s) + local_ns_;
}

double FlowNetwork::flag_ns(GpuId src, GpuId dst, double now) {
  if (src == dst) return 0;
  const Path& route = path(src, dst);
  double queued_ns = 0;
  double longest_ns = 0;  // an access is in the backlog of every link of its path, but is waited for once
  for (const auto& [link, share] : route.shares) {
    const double backlog_ns = std::max(0.0, wires_[link].free_at - now);
    const auto tier = links_[link].to.tier;
    const double room_ns = buffer_ns_.at(tier) + (links_[link].from == src ? queue_ns_.at(tier) : 0);
    queued_ns += share * std::min(backlog_ns, room_ns);
    longest_ns = std::max(longest_ns, backlog_ns);
  }
  return std::min(queued_ns, longest_ns) + (route.idle_ns * (config_->has_cells() ? 3 : 1));
}

double FlowNetwork::busiest_ns() const {
  double most = 0;
  for (const auto* servers : {&wires_, &units_, &tables_, &memories_})
    most = std::max(most, std::ranges::max(*servers, {}, &Server::busy_ns).busy_ns);
  return most;
}

}  // namespace flitwise
