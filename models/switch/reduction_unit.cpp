#include "models/switch/reduction_unit.h"

#include <algorithm>
#include "models/base/check.h"

namespace flitwise {
namespace {

std::span<std::byte> elements_of(Packet& packet) {
  return packet.flags.has_bytes ? packet.payload() : bytes_in(packet.operands.value, packet.bytes);
}

}  // namespace

ReductionUnit::ReductionUnit(const SwitchConfig& config, std::span<const std::optional<GpuId>> gpu_at,
                             Clock clock, Neighbours neighbours, const ChipContext& context)
    : next_(neighbours),
      clock_(clock),
      rate_(config.reduction_gbyte_per_s),
      capacity_(config.reduction_entries),
      stuck_bits_(context.reduction_stuck_bits),

      entry_span_(context.spans->add({.stages = {{"pipeline", neighbours.pipeline}, {"reduction_entry"}}})),
      sum_span_(context.spans->add({.stages = {{"pipeline", neighbours.pipeline}, {"reduction"}}})),
      packets_(context.packets),
      losses_(context.loss_reporter(clock)),
      groups_(context.groups),
      room_(&neighbours.link->room()),
      is_attached_(kMaxGpus),
      outputs_(gpu_at.size(), context.vcs) {
  for (const std::optional<GpuId> gpu : gpu_at) {
    if (gpu) is_attached_[*gpu] = true;
  }
}

bool ReductionUnit::take(Cycle cycle, Packet* packet) {
  if (!packet->is_response()) {
    if (!packet->flags.is_member) requests_.push(packet);
    return !packet->flags.is_member;
  }
  if (!is_attached_[packet->dst]) return false;
  const Time adding = is_read(packet->kind) ? rate_.time_for(packet->bytes) : 0;
  adders_free_at_ = std::max(adders_free_at_, clock_.edge(cycle)) + adding;
  adders_busy_ += adding;
  responses_.push({clock_.ceil(adders_free_at_), packet});
  return true;
}

std::uint32_t ReductionUnit::open_entry(const Packet& request, std::size_t members) {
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
  entry.missing = entry.unsent = static_cast<std::uint32_t>(members);
  entry.status = OpStatus::kOk;
  entry.has_loss = false;
  ++stats_.operations;
  return index;
}

void ReductionUnit::fan_out(Cycle cycle, Packet* request) {
  next_.link->release(cycle, request->input, request->vc, request->flits);
  const std::vector<GpuId>& members = (*groups_)[request->group];
  if (!std::ranges::all_of(members, [&](GpuId member) { return next_.router->reaches(member); })) {
    losses_.discard(cycle, request);
    return;
  }
  request->mark(entry_span_, clock_.edge(cycle));
  request->entry = open_entry(*request, members.size());
  request->flags.is_member = true;
  for (const GpuId member : members) {
    request->dst = member;
    enqueue(cycle, request);
  }
}

void ReductionUnit::collect(Cycle cycle, Packet* response) {
  next_.link->release(cycle, response->input, response->vc, response->flits);
  const std::uint32_t index = response->entry;
  Entry& entry = entries_[index];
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
  // Its way back follows from the request's. The last member to answer tends to be the same, on the same
  // port.
  response->src = response->dst;
  response->input = entry.port;
  response->status = entry.status;
  response->flags.is_member = false;
  response->mark(sum_span_, clock_.edge(cycle));
  free_.push_back(index);
  enqueue(cycle, response);
}

void ReductionUnit::enqueue(Cycle cycle, Packet* packet) {
  packet->output = next_.router->choose(*packet);
  const Departure departure{packet, packet->dst, packet->output};
  if (packet->output == kNoPort) return losses_.discard(cycle, take_out(departure));
  outputs_.push(departure);
}

// The last member gets the request itself.
Packet* ReductionUnit::take_out(const Departure& departure) {
  Packet* packet = departure.packet;
  if (packet->flags.is_member && --entries_[packet->entry].unsent != 0) packet = packets_->copy(*packet);
  packet->dst = departure.member;
  packet->output = departure.output;
  return packet;
}

void ReductionUnit::step(Cycle cycle) {
  while (!responses_.empty() && responses_.front().due <= cycle) collect(cycle, responses_.pop().packet);
  while (!requests_.empty() && has_free_entry()) fan_out(cycle, requests_.pop());
  outputs_.send_one_each(*room_, [&](const Departure& departure) {
    Packet* const packet = take_out(departure);
    stats_.flit_hops += packet->flits;
    next_.link->submit(cycle, packet->output, packet);
  });
}

Cycle ReductionUnit::next_event(Cycle cycle) const {
  if ((!requests_.empty() && has_free_entry()) || outputs_.can_send(*room_)) return cycle + 1;
  return responses_.empty() ? kNever : responses_.front().due;
}

void ReductionUnit::take_loss(Cycle cycle, const Packet& member) {
  if (member.entry >= entries_.size()) return;
  Entry& entry = entries_[member.entry];
  if (entry.missing == 0 || entry.src != member.requester() || entry.serial != member.serial) return;
  entry.has_loss = true;
  if (--entry.missing == 0) abandon(cycle, member);
}

void ReductionUnit::abandon(Cycle cycle, const Packet& member) {
  Packet request = member;
  request.flags.is_member = false;
  losses_.report(cycle, request);
  ++stats_.expired;
  free_.push_back(member.entry);
}

void ReductionUnit::add_to(Stats& sum) const {
  sum.operations += stats_.operations;
  sum.expired += stats_.expired;
  sum.flit_hops += stats_.flit_hops;
  sum.peak_entries = std::max(sum.peak_entries, static_cast<std::uint32_t>(entries_.size()));
}

}  // namespace flitwise
