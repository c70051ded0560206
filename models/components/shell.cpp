#include "models/components/shell.h"

#include <fmt/format.h>
#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <numeric>
#include "models/routing/policies.h"

namespace flitwise {

namespace {

std::string scope_of(const Component& component) {
  return component.get_parent_object() == nullptr ? "" : component.get_parent_object()->name();
}

}  // namespace

Shell::Shell(const Component& component, const Settings& settings, double clock_ghz)
    : path_(component.name()),
      name_(component.basename()),
      settings_(checked(settings)),
      clock_(Clock::from_ghz(clock_ghz)),
      codec_(settings_, settings_.routing.channels(), spans_),
      context_{.seed = settings_.seed,
               .scope = scope_of(component),
               .policies = &settings_.policies,
               .spans = &spans_,
               .packets = &codec_.pool(),
               .vcs = static_cast<unsigned>(settings_.routing.channels()),
               .classes = {settings_.routing, static_cast<unsigned>(settings_.routing.channels()), 1,
                           settings_.link.vc_weights},
               .alarms = &alarms_} {
  if (clock_.period() < 2 * tick_)
    refuse("SystemC's time resolution must be at most half a cycle of its clock");
}

const Settings& Shell::checked(const Settings& settings) const {
  try {
    settings.validate();
  } catch (const InputError& error) {
    refuse(error.what());
  }
  if (settings.routing.spread == kCellSpray)
    refuse("routing.spread = cell_spray needs a whole fabric; see flitwise::Platform");
  return settings;
}

void Shell::refuse(const std::string& why) const { throw InputError(fmt::format("{}: {}", path_, why)); }

void Shell::report(const std::string& what) const {
  SC_REPORT_ERROR("flitwise", fmt::format("{}: {}", path_, what).c_str());
}

const PortProfile* Shell::profile_of(const PortConfig& port) {
  for (const auto& [config, profile] : profiles_) {
    if (config == port) return &profile;
  }
  Settings with_port = settings_;
  static_cast<PortConfig&>(with_port) = port;
  checked(with_port);
  const Time slowest_cycle =
      Clock::from_ghz(std::min(settings_.gpu.clock_ghz, settings_.switches.clock_ghz)).period();
  const int longest_bytes = settings_.packet.longest_bytes(settings_.gpu.line_bytes());
  const PortProfile& profile =
      profiles_.emplace_back(port, port_profile(port, settings_.packet, longest_bytes, slowest_cycle, spans_))
          .second;
  if (profile.phy.timing.shortest_delay() < 2 * tick_)
    refuse("SystemC's time resolution must be at most half the delay of a cable");
  return &profile;
}

std::vector<std::pair<std::string, double>> Shell::terms() const {
  const PacketFormat& packet = settings_.packet;
  return {{"packet.flit_bytes", packet.flit_bytes},
          {"packet.payload_unit_bytes", packet.payload_unit_bytes},
          {"packet.read_request_bytes", packet.read_request_bytes},
          {"packet.write_header_bytes", packet.write_header_bytes},
          {"packet.read_header_bytes", packet.read_header_bytes},
          {"packet.write_response_bytes", packet.write_response_bytes},
          {"packet.pack_bytes", packet.pack_bytes},
          {"link.classes", settings_.routing.classes},
          {"routing.virtual_channels", context_.vcs},
          {"gpu.compute_packet_bytes or gpu.copy_packet_bytes", settings_.gpu.line_bytes()}};
}

std::vector<std::pair<std::string, double>> Shell::terms(const PortConfig& port) const {
  const auto& [phy, link] = port;
  std::vector<std::pair<std::string, double>> all = terms();
  all.insert(all.end(), {{"phy.lanes", phy.lanes},
                         {"phy.lane_gbit_per_s", phy.lane_gbit_per_s},
                         {"phy.fec", static_cast<int>(phy.fec)},
                         {"phy.fec_interleave", phy.fec == Fec::kNone ? 1 : phy.fec_interleave},
                         {"link.framing", static_cast<int>(link.framing)},
                         {"link.slot_bytes or link.frame_bytes", slot_bytes_of(link)},
                         {"link.frame_overhead_bytes", link.frame_overhead_bytes},
                         {"link.flow_control", static_cast<int>(link.flow_control)},
                         {"link.buffer_flits", link.buffer_flits},
                         {"link.shared_flits", link.shared_flits},
                         {"link.sequence_bits", link.sequence_bits}});
  return all;
}

Routing Shell::routing() const {
  return {.config = settings_.routing, .line_bytes = static_cast<unsigned>(settings_.gpu.line_bytes())};
}

RouteTable Shell::route_table(const RouteList& routes, unsigned ports) const {
  if (ports == 0 || ports > kMaxRadix) refuse(fmt::format("a chip has 1 to {} ports", kMaxRadix));
  if (routes.size() > kMaxGpus) refuse(fmt::format("routes lead to at most {} GPUs", kMaxGpus));
  RouteTable table;
  for (const std::vector<Port>& route : routes) {
    if (!route.empty() && std::ranges::max(route) >= ports)
      refuse(fmt::format("a route takes port {}, and its ports are 0 to {}", std::ranges::max(route),
                         ports - 1));
    table.append(route);
  }
  if (routes.size() == kMaxGpus) return table;
  std::vector<Port> rest(routes.empty() ? ports : 0);
  std::iota(rest.begin(), rest.end(), 0);
  table.append(rest);
  table.repeat(kMaxGpus - routes.size() - 1);
  return table;
}

void Shell::check_arrival(Time arrival, Time& last) const {
  if (arrival < 0 || arrival > kLastTime || clock_.ceil(arrival) < cycle_now())
    throw CheckFailure(
        fmt::format("was sent something for {} ns, which is past or out of range", to_ns(arrival)));
  check(arrival >= std::exchange(last, arrival),
        "was sent frames or controls out of the order of their times");
}

void Shell::wake_at(Time time) {
  if (time != kNever) wake_.notify(delay_until(std::max(time, kernel_now())));
}

// A component has no control channel that could take a link down, or report a loss.
void Shell::finish_action() {
  if (!alarms_.empty())
    throw CheckFailure(fmt::format("port {} has given up: link.max_replays replays in a row got no ACK",
                                   std::exchange(alarms_, {}).front().port));
  check(codec_.pool().losses().packets == 0, "has no route for a packet's destination");
  if (!is_traced_) return;
  for (Trace& each : traces_) each.value = each.read();
}

void Shell::trace(sc_core::sc_trace_file* file, const std::string& name) {
  is_traced_ = true;
  for (const Trace& each : traces_) sc_core::sc_trace(file, each.value, name + '.' + each.name);
}

void Shell::add_traces(const PhyLayer& phy) {
  add_trace("codewords", [&phy] { return stats_of(phy).codewords; });
  add_trace("codewords_uncorrectable", [&phy] { return stats_of(phy).codewords_uncorrectable; });
}

void Shell::add_traces(const LinkLayer& link, unsigned ports) {
  add_trace("frames_sent", [&link] { return stats_of(link).frames_sent; });
  add_trace("frames_corrupted", [&link] { return stats_of(link).frames_corrupted; });
  add_trace("frames_replayed", [&link] { return stats_of(link).frames_replayed; });
  for (unsigned index = 0; index < ports; ++index) {
    const LinkPort& port = link.port(static_cast<Port>(index));
    add_trace(fmt::format("port{}.replay_frames", index), [&port] { return port.sender.unacknowledged(); });
    for (unsigned vc = 0; const LinkChannel& channel : port.all_channels()) {
      const std::string prefix = fmt::format("port{}.vc{}_", index, vc++);
      add_trace(prefix + "queued_flits", [&channel] { return channel.queued_flits; });
      add_trace(prefix + "credits_in_use", [&channel] { return channel.credits.in_use(); });
      add_trace(prefix + "buffered_flits", [&channel] { return channel.buffer.eval().occupancy; });
    }
  }
}

PhyStats stats_of(const PhyLayer& phy) {
  return {phy.transmitter.stats().codewords, phy.transmitter.stats().codewords_uncorrectable};
}

LinkStats stats_of(const LinkLayer& link) {
  const LinkLayer::Stats stats = link.stats(kernel_now());
  return {stats.frames_sent,      stats.frames_corrupted,
          stats.frames_replayed,  stats.replay_timeouts,
          stats.pauses,           stats.frames_refused,
          stats.packets_poisoned, static_cast<double>(stats.credit_stall) / kNanosecond};
}

}  // namespace flitwise
