#include "models/transaction/transaction_layer.h"

#include <algorithm>
#include <utility>

#include "models/base/check.h"
#include "models/transaction/transaction_guard.h"

namespace flitwise {

TransactionLayer::TransactionLayer(GpuId gpu, const TransactionConfig& config, const PacketFormat& format,
                                   const Routing& routing, Router& router, Clock clock,
                                   const ChipContext& context)
    : free_tags_(config.tags),
      free_services_(config.target_requests),
      gpu_(gpu),
      vc_pairs_(context.vcs / 2 / routing.layering.layers),
      channel_by_(routing.config.channel_by),
      format_(format),
      flit_size_(format.flit_bytes),
      groups_(context.groups),
      router_(&router),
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
  const OrderTable::Scope scope{.unicast = guard_ || !router.keeps_order(), .groups = groups_ != nullptr};
  if (scope.unicast || scope.groups) order_.emplace(config.tags, router_->line_bytes(), scope);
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

void TransactionLayer::submit_request(Cycle cycle, Packet* packet) {
  last_port_ = packet->output;
  last_vc_ = packet->vc;
  link_->submit(cycle, packet->output, packet);
}

inline void TransactionLayer::launch(Cycle cycle, Packet* packet) {
  if (packet->flags.guarded) [[unlikely]] {
    guard_->out.add(*packet);
    launch_guarded(cycle, packet);
  } else if (packet->output = choose_port(*packet); packet->output != kNoPort) {
    submit_request(cycle, packet);
  } else {
    losses_.discard(cycle, packet);
  }
}

void TransactionLayer::request(Cycle cycle, Packet* packet) {
  packet->src = gpu_;
  if (!alive_ && !packet->flags.posted) [[unlikely]] {
    packet->status = OpStatus::kGpuDown;
    initiator_->finish(cycle, packet);
    return;
  }
  const bool tagged = is_tagged(*packet);
  if (tagged) --free_tags_;
  if (is_for_group(packet->kind)) packet->flags.via_fabric = packet->flags.travels_alone = true;
  if (packet->is_local()) {
    if (!orders_local(*packet) || order_->enter(packet)) accept_request(cycle, packet);
    return;
  }
  if (vc_pairs_ > 1) {
    packet->vc =
        static_cast<Vc>(2 * ((channel_by_ == ChannelBy::kStream ? packet->stream : packet->dst) % vc_pairs_));
  }
  set_size(*packet, format_.request_bytes(packet->kind, packet->bytes));
  if (!tagged || !order_) {
    launch(cycle, packet);
    return;
  }
  packet->flags.guarded = guard_ != nullptr;
  if (order_->enter(packet)) launch(cycle, packet);
}

// Of a bundle, only the last member holds buffer space.
inline void TransactionLayer::leave_buffer(Cycle cycle, const Packet& packet) {
  if (packet.flits != 0) link_->release(cycle, packet.input, packet.vc, packet.flits);
}

inline void TransactionLayer::serve(Cycle cycle, Packet* packet) {
  leave_buffer(cycle, *packet);
  if (packet->kind != OpKind::kWait) --free_services_;
  if (packet->flags.guarded) [[unlikely]] {
    serve_once(cycle, packet);
  } else {
    target_->serve(cycle, packet);
  }
}

inline void TransactionLayer::accept_request(Cycle cycle, Packet* packet) {
  if (requests_.empty() && can_serve()) {
    serve(cycle, packet);
  } else {
    requests_.push(packet);
  }
}

void TransactionLayer::respond(Cycle cycle, Packet* packet) {
  if (packet->flags.posted || packet->is_local()) {
    if (packet->kind != OpKind::kWait) ++free_services_;
    if (is_tagged(*packet)) ++free_tags_;
    if (orders_local(*packet)) order_->leave(packet->tag, released_);
    initiator_->finish(cycle, packet);
    if (!released_.empty()) launch_released(cycle);
    return;
  }
  std::swap(packet->src, packet->dst);
  // Every leg starts in the first layer of channels.
  if (packet->vc >= 2 * vc_pairs_) packet->vc %= 2 * vc_pairs_;
  ++packet->vc;
  set_size(*packet, format_.response_bytes(packet->kind, packet->bytes));
  // A member answers by the port of its request, to reach the switch that holds the entry.
  packet->output = packet->flags.is_member ? packet->input : router_->choose(*packet);
  if (packet->output == kNoPort) [[unlikely]] {
    ++free_services_;
    packet->status = OpStatus::kUnreachable;
    losses_.discard(cycle, packet);
    return;
  }
  responses_.push(packet);
}

void TransactionLayer::drain(Cycle cycle) {
  while (!responses_.empty() && has_room(*responses_.front())) {
    Packet* const packet = responses_.pop();
    link_->submit(cycle, packet->output, packet);
    ++free_services_;
  }
  while (!requests_.empty() && can_serve()) serve(cycle, requests_.pop());
}

void TransactionLayer::settle(Cycle cycle, Packet* packet) {
  ++free_tags_;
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
