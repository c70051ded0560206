#include "models/switch/reduction_unit.h"

#include <algorithm>
#include <utility>
#include "models/base/check.h"

namespace flitwise {
namespace {

constexpr std::uint32_t kDepthStep = 1 << 24;  // in the name of an entry

std::span<std::byte> elements_of(Packet& packet) {
  return packet.flags.has_bytes ? packet.payload() : bytes_in(packet.operands.value, packet.bytes);
}

}  // namespace

ReductionUnit::ReductionUnit(const SwitchConfig& config, std::span<const std::optional<GpuId>> gpu_at,
                             std::optional<TreePlace> tree, Clock clock, Neighbours neighbours,
                             const ChipContext& context)
    : next_(neighbours),
      clock_(clock),
      rate_(config.reduction_gbyte_per_s),
      capacity_(config.reduction_entries),
      stuck_bits_(context.reduction_stuck_bits),

      entry_span_(context.spans->add({.stages = {{"pipeline", neighbours.pipeline}, {"reduction_entry"}}})),
      sum_span_(context.spans->add({.stages = {{"pipeline", neighbours.pipeline}, {"reduction"}}})),
      packets_(context.packets),
      losses_(context.loss_reporter(clock)),
      branches_(*context.groups, *neighbours.router, std::move(tree)),
      room_(&neighbours.link->room()),
      is_attached_(kMaxGpus),
      outputs_(gpu_at.size(), context.vcs) {
  for (const std::optional<GpuId> gpu : gpu_at) {
    if (gpu) is_attached_[*gpu] = true;
  }
}

bool ReductionUnit::take(Cycle cycle, Packet* packet) {
  if (!packet->is_response()) {
    if (packet->flags.is_member && !branches_.has_tree()) return false;
    table_of(packet->input).requests.push(packet);
    return true;
  }
  if (!branches_.has_tree() && !is_attached_[packet->dst]) return false;
  const Time adding = is_read(packet->kind) ? rate_.time_for(packet->bytes) : 0;
  adders_free_at_ = std::max(adders_free_at_, clock_.edge(cycle)) + adding;
  adders_busy_ += adding;
  responses_.push({clock_.ceil(adders_free_at_), packet});
  return true;
}

std::uint32_t ReductionUnit::open_entry(const Packet& request, std::size_t branches) {
  if (free_.empty()) {
    free_.push_back(static_cast<std::uint32_t>(entries_.size()));
    entries_.push_back({.sum = Accumulator(stuck_bits_)});
  }
  const std::uint32_t index = free_.back();
  free_.pop_back();
  Entry& entry = entries_[index];
  entry.sum.start(request.type);
  entry.serial = request.serial;
  entry.src = request.src;
  entry.port = request.input;
  entry.missing = entry.unsent = static_cast<std::uint32_t>(branches);
  entry.status = OpStatus::kOk;
  entry.has_loss = false;
  entry.parent = request.flags.is_member ? std::optional(request.entry) : std::nullopt;
  entry.name = index + (entry.parent ? (*entry.parent / kDepthStep + 1) * kDepthStep : 0);
  ++table_of(entry.port).open;
  stats_.operations += entry.parent ? 0 : 1;
  return entry.name;
}

void ReductionUnit::close_entry(Packet& packet) {
  const Entry& entry = entries_[packet.entry % kDepthStep];
  free_.push_back(packet.entry % kDepthStep);
  --table_of(entry.port).open;
  packet.flags.is_member = entry.parent.has_value();
  packet.entry = entry.parent.value_or(0);
}

void ReductionUnit::fan_out(Cycle cycle, Packet* request) {
  next_.link->release(cycle, request->input, request->vc, request->flits);
  const std::vector<GroupBranches::Branch>& branches = branches_.of(request->group);
  const auto lies_ahead = [&, input = request->input](const auto& branch) {
    return branches_.lies_ahead(branch, input);
  };
  const auto count = std::ranges::count_if(branches, lies_ahead);
  if (std::ranges::any_of(branches,
                          [&](const auto& each) { return each.ports.empty() && lies_ahead(each); })) {
    losses_.discard(cycle, request);
    return;
  }
  request->mark(entry_span_, clock_.edge(cycle));
  request->entry = open_entry(*request, count);
  request->flags.is_member = true;
  for (const GroupBranches::Branch& branch : branches) {
    if (!lies_ahead(branch)) continue;
    request->dst = branch.member;
    request->output = next_.router->choose_of(branch.ports, *request);
    outputs_.push(Departure{request, request->dst, request->output});
  }
}

void ReductionUnit::collect(Cycle cycle, Packet* response) {
  next_.link->release(cycle, response->input, response->vc, response->flits);
  Entry& entry = entries_[response->entry % kDepthStep];
  const bool adds = is_read(response->kind) && response->flags.has_data;
  check(entry.missing != 0, "a reduction got more responses than it has members");
  if (adds) entry.sum.add(elements_of(*response));
  entry.status = std::max(entry.status, response->status);
  if (--entry.missing != 0 || entry.has_loss) {
    if (entry.missing == 0) abandon(cycle, *response);
    packets_->give_back(response);
    return;
  }
  if (adds) entry.sum.read(elements_of(*response));
  response->status = entry.status;
  response->mark(sum_span_, clock_.edge(cycle));
  response->output = response->input = entry.port;
  close_entry(*response);
  if (!response->flags.is_member) {
    // Its way back follows from the request's. The last member to answer tends to be the same, on the same
    // port.
    response->src = response->dst;
    response->output = next_.router->choose(*response);
    if (response->output == kNoPort) return losses_.discard(cycle, response);
  }
  outputs_.push(Departure{response, response->dst, response->output});
}

// The last branch gets the request itself.
Packet* ReductionUnit::take_out(const Departure& departure) {
  Packet* packet = departure.packet;
  if (!packet->is_response() && --entries_[packet->entry % kDepthStep].unsent != 0)
    packet = packets_->copy(*packet);
  packet->dst = departure.member;
  packet->output = departure.output;
  return packet;
}

void ReductionUnit::step(Cycle cycle) {
  while (!responses_.empty() && responses_.front().due <= cycle) collect(cycle, responses_.pop().packet);
  for (Table& table : tables_) {
    while (!table.requests.empty() && has_room(table)) fan_out(cycle, table.requests.pop());
  }
  outputs_.send_one_each(*room_, [&](const Departure& departure) {
    Packet* const packet = take_out(departure);
    stats_.flit_hops += packet->flits;
    next_.link->submit(cycle, packet->output, packet);
  });
}

Cycle ReductionUnit::next_event(Cycle cycle) const {
  const auto can_open = [&](const Table& table) { return !table.requests.empty() && has_room(table); };
  if (std::ranges::any_of(tables_, can_open) || outputs_.can_send(*room_)) return cycle + 1;
  return responses_.empty() ? kNever : responses_.front().due;
}

void ReductionUnit::take_loss(Cycle cycle, const Packet& member) {
  if (member.entry % kDepthStep >= entries_.size()) return;
  Entry& entry = entries_[member.entry % kDepthStep];
  if (entry.missing == 0 || entry.name != member.entry || entry.src != member.requester() ||
      entry.serial != member.serial)
    return;
  entry.has_loss = true;
  if (--entry.missing == 0) abandon(cycle, member);
}

void ReductionUnit::abandon(Cycle cycle, const Packet& member) {
  Packet request = member;
  close_entry(request);
  losses_.report(cycle, request);
  ++stats_.expired;
}

void ReductionUnit::add_to(Stats& sum) const {
  sum.operations += stats_.operations;
  sum.expired += stats_.expired;
  sum.flit_hops += stats_.flit_hops;
  sum.peak_entries = std::max(sum.peak_entries, static_cast<std::uint32_t>(entries_.size()));
}

}  // namespace flitwise
