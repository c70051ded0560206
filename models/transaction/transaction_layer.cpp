#include "models/transaction/transaction_layer.h"

#include <algorithm>
#include <utility>

#include "models/base/check.h"
#include "models/transaction/transaction_guard.h"

namespace flitwise {

TransactionLayer::TransactionLayer(GpuId gpu, const TransactionConfig& config, const PacketFormat& format,
                                   const Routing& routing, Router& router, unsigned ports, Clock clock,
                                   const ChipContext& context, NodeReach reach)
    : gpu_(gpu),
      vc_pairs_(context.vcs / 2 / routing.layering.all_layers() / context.classes.count),
      layer_vcs_(2 * vc_pairs_ * context.classes.count),
      orders_local_(context.groups != nullptr || context.classes.count > 1),
      has_classes_(context.classes.count > 1),
      channel_by_(routing.config.channel_by),
      format_(format),
      flit_size_(format.flit_bytes),
      groups_(context.groups),
      router_(&router),
      classes_(context.classes.count,
               {.requests = {}, .free_tags = config.tags, .free_services = config.target_requests}),
      outputs_(ports, context.vcs),
      class_arbiter_(context.classes, 1),

      order_span_(context.spans->add({.site = Span::Site::kChip, .order = 1, .stages = {{"order"}}})),
      clock_(clock),
      packets_(context.packets),
      losses_(context.loss_reporter(clock)) {
  if (context.losses != nullptr) {
    guard_ = std::make_unique<Guard>(Guard{
        .retries = config.recovery == Recovery::kRetry,
        .max_retries = static_cast<unsigned>(config.max_retries),
        .timeout = std::max<Cycle>(1, clock.ceil(context.request_timeout)),
        .retry_span = context.spans->add({.site = Span::Site::kChip, .order = 2, .stages = {{"retry"}}})});
  }
  const OrderTable::Scope scope{
      .unicast = guard_ || !router.keeps_order(), .groups = groups_ != nullptr, .reach = reach};
  if (scope.unicast || orders_local_)
    order_.emplace(config.tags * context.classes.count, router_->line_bytes(), scope);
}

TransactionLayer::~TransactionLayer() = default;

void TransactionLayer::connect(LinkService& link, TransactionInitiator& initiator,
                               TransactionTarget& target) {
  link_ = &link;
  initiator_ = &initiator;
  target_ = &target;
  room_ = &link_->room();
}

inline void TransactionLayer::set_size(Packet& packet, int wire_bytes) const {
  packet.wire_bytes = static_cast<std::uint16_t>(wire_bytes);
  packet.flits = static_cast<std::uint16_t>(std::max<Cycle>(1, flit_size_.ceil(wire_bytes)));
}

Ticket TransactionLayer::hold_request(Packet* packet) {
  ++waiting_;
  return class_of(*packet).last_held = outputs_.push(packet);
}

inline Ticket TransactionLayer::launch(Cycle cycle, Packet* packet) {
  if (packet->flags.guarded) [[unlikely]] {
    guard_->out.add(*packet);
    return launch_guarded(cycle, packet);
  }
  packet->output = choose_port(*packet);
  if (packet->output != kNoPort) return submit_request(cycle, packet);
  losses_.discard(cycle, packet);
  return {};
}

Ticket TransactionLayer::request(Cycle cycle, Packet* packet) {
  packet->src = gpu_;
  if (!alive_ && !packet->flags.posted) [[unlikely]] {
    packet->status = OpStatus::kGpuDown;
    initiator_->finish(cycle, packet);
    return {};
  }
  const bool tagged = is_tagged(*packet);
  if (tagged) --class_of(*packet).free_tags;
  if (is_for_group(packet->kind)) packet->flags.via_fabric = packet->flags.travels_alone = true;
  if (packet->is_local()) {
    if (!orders_local(*packet) || order_->enter(packet)) accept_request(cycle, packet);
    return {};
  }
  if (layer_vcs_ > 2) {
    const unsigned choice =
        channel_by_ == ChannelBy::kStream ? std::min<unsigned>(packet->stream, 1) : packet->dst;
    packet->vc = static_cast<Vc>(2 * ((packet->traffic_class * vc_pairs_) + (choice % vc_pairs_)));
  }
  set_size(*packet, format_.request_bytes(packet->kind, packet->bytes));
  if (tagged && order_) {
    packet->flags.guarded = guard_ != nullptr;
    if (!order_->enter(packet)) return {};
  }
  return launch(cycle, packet);
}

// Of a bundle, only the last member holds buffer space.
inline void TransactionLayer::leave_buffer(Cycle cycle, const Packet& packet) {
  if (packet.flits != 0) link_->release(cycle, packet.input, packet.vc, packet.flits);
}

inline void TransactionLayer::serve(Cycle cycle, Packet* packet) {
  leave_buffer(cycle, *packet);
  if (packet->kind != OpKind::kWait) --class_of(*packet).free_services;
  if (packet->flags.guarded) [[unlikely]] {
    serve_once(cycle, packet);
  } else {
    target_->serve(cycle, packet);
  }
}

inline void TransactionLayer::accept_request(Cycle cycle, Packet* packet) {
  ClassState& own = class_of(*packet);
  const bool is_first =
      has_classes_ ? waiting_ == 0 && target_->ready_for(*packet) <= cycle : own.requests.empty();
  if (is_first && own.free_services > 0) return serve(cycle, packet);
  own.requests.push(packet);
  ++waiting_;
}

inline void TransactionLayer::submit_response(Cycle cycle, Packet* packet) {
  ++class_of(*packet).free_services;
  link_->submit(cycle, packet->output, packet);
}

void TransactionLayer::respond(Cycle cycle, Packet* packet) {
  if (packet->flags.posted || packet->is_local()) {
    if (packet->kind != OpKind::kWait) ++class_of(*packet).free_services;
    if (is_tagged(*packet)) ++class_of(*packet).free_tags;
    if (orders_local(*packet)) order_->leave(packet->tag, released_);
    initiator_->finish(cycle, packet);
    if (!released_.empty()) launch_released(cycle);
    return;
  }
  std::swap(packet->src, packet->dst);
  // Every leg starts in the first layer of channels.
  if (packet->vc >= layer_vcs_) packet->vc %= layer_vcs_;
  ++packet->vc;
  packet->flags.has_via = false;
  set_size(*packet, format_.response_bytes(packet->kind, packet->bytes));
  // A member answers by the port of its request, to reach the switch that holds the entry.
  packet->output = packet->flags.is_member ? packet->input : router_->start(*packet);
  if (packet->output == kNoPort) [[unlikely]] {
    ++class_of(*packet).free_services;
    packet->status = OpStatus::kUnreachable;
    losses_.discard(cycle, packet);
    return;
  }
  if (has_room(*packet)) return submit_response(cycle, packet);
  outputs_.push(packet);
  ++waiting_;
}

Cycle TransactionLayer::ready_at(const ClassState& own) const {
  if (own.requests.empty() || own.free_services <= 0) return kNever;
  return has_classes_ ? target_->ready_for(*own.requests.front()) : 0;
}

Cycle TransactionLayer::next_drain(Cycle cycle) const {
  Cycle next = outputs_.can_send(*room_) ? 0 : kNever;
  for (const ClassState& own : classes_) next = std::min(next, ready_at(own));
  return std::max(next, cycle + 1);
}

void TransactionLayer::drain(Cycle cycle) {
  outputs_.send_all(*room_, [&](Packet* packet) {
    --waiting_;
    packet->is_response() ? submit_response(cycle, packet) : link_->submit(cycle, packet->output, packet);
  });
  for (;;) {
    Word ready = 0;
    for (std::size_t index = 0; index < classes_.size(); ++index)
      ready |= ready_at(classes_[index]) <= cycle ? bit(index) : 0;
    if (ready == 0) return;
    const TrafficClass chosen = class_arbiter_.pick(0, ready);
    class_arbiter_.commit(0, chosen);
    --waiting_;
    serve(cycle, classes_[chosen].requests.pop());
  }
}

void TransactionLayer::settle(Cycle cycle, Packet* packet) {
  ++class_of(*packet).free_tags;
  if (order_) order_->leave(packet->tag, released_);
  initiator_->finish(cycle, packet);
}

void TransactionLayer::launch_released(Cycle cycle) {
  while (!released_.empty()) {
    Packet* const packet = released_.pop();
    packet->mark(order_span_, clock_.edge(cycle));
    if (packet->is_local()) {
      accept_request(cycle, packet);
    } else {
      launch(cycle, packet);
    }
  }
}

void TransactionLayer::receive(Cycle cycle, Packet* packet) {
  check(packet->dst == gpu_, "a packet reached the wrong GPU");
  if (!packet->is_response()) {
    accept_request(cycle, packet);
    return;
  }
  leave_buffer(cycle, *packet);
  if (packet->flags.guarded && !accept_response(packet)) return;
  settle(cycle, packet);
  if (!released_.empty()) launch_released(cycle);
}

}  // namespace flitwise
