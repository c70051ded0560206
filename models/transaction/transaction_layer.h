#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <flitwise/settings.h>
#include "models/base/fifo.h"
#include "models/interfaces/chip_context.h"
#include "models/interfaces/layers.h"
#include "models/interfaces/output_queues.h"
#include "models/routing/router.h"
#include "models/transaction/order_table.h"

namespace flitwise {

// A GPU's transaction layer: tags, order, the choice of a port, and recovery from end to end. A request waits
// in its port's receive buffer until the GPU can serve it; a response always sinks. Accesses to the GPU's own
// memory turn round here.
class TransactionLayer final : public TransactionService, public LinkClient {
 public:
  struct Stats {
    std::uint64_t retries = 0;
    std::uint64_t duplicates = 0;  // writes and atomics that came again, and were not applied
  };
  struct RouteNews {
    bool routes_changed;
    bool repair_expected;  // `retry` then keeps requests that have no route; otherwise they fail
  };

  TransactionLayer(GpuId gpu, const TransactionConfig& config, const PacketFormat& format,
                   const Routing& routing, Router& router, unsigned ports, Clock clock,
                   const ChipContext& context, NodeReach reach = {});
  ~TransactionLayer() override;

  // Before the run.
  void connect(LinkService& link, TransactionInitiator& initiator, TransactionTarget& target);

  Ticket request(Cycle cycle, Packet* packet) override;
  void respond(Cycle cycle, Packet* packet) override;
  void receive(Cycle cycle, Packet* packet) override;

  // Moves on what has waited for room, and deals with lost requests.
  void step(Cycle cycle) {
    if (cycle >= timeout_at_) time_out(cycle);
    if (waiting_ != 0) drain(cycle);
  }
  Cycle next_event(Cycle cycle) const {
    return waiting_ == 0 ? timeout_at_ : std::min(timeout_at_, next_drain(cycle));
  }
  void warm() const { preload(&link_, &order_); }
  bool can_request(TrafficClass traffic_class) const override {
    const ClassState& own = classes_[traffic_class];
    const Ticket held = own.last_held;
    return own.free_tags > 0 &&
           (outputs_.empty() || held.port == kNoPort || outputs_.has_left(held) || any((*room_)[held.vc]));
  }
  bool has_tag(TrafficClass traffic_class) const override { return classes_[traffic_class].free_tags > 0; }
  // A request waits for a place among those being served.
  bool lacks_services() const {
    return std::ranges::any_of(
        classes_, [](const ClassState& own) { return own.free_services <= 0 && !own.requests.empty(); });
  }
  bool has_left(Ticket ticket) const override { return outputs_.has_left(ticket); }
  // The flits that wait here for room at a port.
  unsigned backlog(Port port, Vc vc) const { return outputs_.flits(port, vc); }

  Stats stats() const;

  // Between windows, in a fabric whose links can fail. The chip must then wake.
  // One of its requests, or the response, was lost. It fails, or goes again, after the timeout.
  void take_loss(Cycle cycle, const Loss& loss);
  void take_news(Time now, RouteNews news);
  // A GPU that is down fails all its accesses.
  void set_alive(Time now, bool alive);

 private:
  struct Guard;
  struct Unanswered;
  struct ClassState {
    Fifo<Packet> requests;  // that wait to be served
    int free_tags = 0;
    int free_services = 0;
    Ticket last_held{};  // the latest request that found no room
  };

  // A wait may last for ever, so it takes neither a tag nor a place among the requests being served.
  static bool is_tagged(const Packet& packet) { return !packet.flags.posted && packet.kind != OpKind::kWait; }
  // Local accesses keep their order, except with those of another class and those that go to a group.
  bool orders_local(const Packet& packet) const {
    return orders_local_ && is_tagged(packet) && !packet.flags.is_block;
  }
  Port choose_port(Packet& request) {
    return is_for_group(request.kind) ? router_->choose_for_group(request, (*groups_)[request.group])
                                      : router_->start(request);
  }
  ClassState& class_of(const Packet& packet) { return classes_[packet.traffic_class]; }
  void set_size(Packet& packet, int wire_bytes) const;
  Ticket launch(Cycle cycle, Packet* packet);
  bool has_room(const Packet& packet) const {
    return test((*room_)[packet.vc], packet.output) &&
           (outputs_.empty() || !outputs_.holds(packet.output, packet.vc));
  }
  [[gnu::always_inline]] Ticket submit_request(Cycle cycle, Packet* packet) {
    if (!has_room(*packet)) [[unlikely]] {
      return hold_request(packet);
    }
    link_->submit(cycle, packet->output, packet);
    return {};
  }
  Ticket hold_request(Packet* packet);
  void submit_response(Cycle cycle, Packet* packet);
  void settle(Cycle cycle, Packet* packet);
  void launch_released(Cycle cycle);
  void leave_buffer(Cycle cycle, const Packet& packet);
  void accept_request(Cycle cycle, Packet* packet);
  void serve(Cycle cycle, Packet* packet);
  // When the first waiting request of a class can be served; kNever if there is none, or no place for it.
  Cycle ready_at(const ClassState& own) const;
  Cycle next_drain(Cycle cycle) const;
  void drain(Cycle cycle);

  // transaction_recovery.cpp
  Ticket launch_guarded(Cycle cycle, Packet* packet);
  void park_or_fail(Cycle cycle, Packet* packet);
  void start_timer(Cycle due, const Unanswered& request);
  void repeat_or_fail(Cycle cycle, const Unanswered& request);
  bool accept_response(Packet* packet);
  void serve_once(Cycle cycle, Packet* packet);
  void fail(Cycle cycle, Packet* packet, OpStatus status);
  void time_out(Cycle cycle);

  LinkService* link_ = nullptr;
  TransactionInitiator* initiator_ = nullptr;
  TransactionTarget* target_ = nullptr;
  const BitMatrix* room_ = nullptr;
  unsigned waiting_ = 0;  // requests to be served, and packets for room in their port's queue
  Cycle timeout_at_ = kNever;
  GpuId gpu_;
  std::uint8_t vc_pairs_;  // of a class, in one layer
  std::uint8_t layer_vcs_;
  bool orders_local_;
  bool has_classes_;
  ChannelBy channel_by_;
  bool alive_ = true;
  PacketFormat format_;
  Clock flit_size_;  // in bytes
  const Groups* groups_;
  Router* router_;
  std::vector<ClassState> classes_;
  std::optional<OrderTable> order_;  // where paths do not keep order, or may change
  Fifo<Packet> released_;            // by order_, and not yet launched
  std::unique_ptr<Guard> guard_;     // where links can fail
  OutputQueues outputs_;

  ClassArbiter class_arbiter_;
  SpanKey order_span_;
  Clock clock_;
  PacketPool* packets_;
  LossReporter losses_;
};

}  // namespace flitwise
