#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include <flitwise/settings.h>
#include "models/base/fifo.h"
#include "models/interfaces/chip_context.h"
#include "models/interfaces/layers.h"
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
                   const Routing& routing, Router& router, Clock clock, const ChipContext& context);
  ~TransactionLayer() override;

  // Before the run.
  void connect(LinkService& link, TransactionInitiator& initiator, TransactionTarget& target);

  void request(Cycle cycle, Packet* packet) override;
  void respond(Cycle cycle, Packet* packet) override;
  void receive(Cycle cycle, Packet* packet) override;

  // Moves on what has waited for room, and deals with lost requests.
  void step(Cycle cycle) {
    if (cycle >= timeout_at_) time_out(cycle);
    if (!responses_.empty() || !requests_.empty()) drain(cycle);
  }
  Cycle next_event(Cycle cycle) const {
    const bool has_work =
        (!responses_.empty() && has_room(*responses_.front())) || (!requests_.empty() && can_serve());
    return has_work ? cycle + 1 : timeout_at_;
  }
  void warm() const { preload(&link_, &order_); }
  bool can_request() const override { return free_tags_ > 0 && test((*room_)[last_vc_], last_port_); }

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

  // A wait may last for ever, so it takes neither a tag nor a place among the requests being served.
  static bool is_tagged(const Packet& packet) { return !packet.flags.posted && packet.kind != OpKind::kWait; }
  // Local accesses keep their order, except with those that go to a group.
  bool orders_local(const Packet& packet) const {
    return groups_ != nullptr && is_tagged(packet) && !packet.flags.is_block;
  }
  Port choose_port(const Packet& request) {
    return is_for_group(request.kind) ? router_->choose_for_group(request, (*groups_)[request.group])
                                      : router_->choose(request);
  }
  bool has_room(const Packet& packet) const { return test((*room_)[packet.vc], packet.output); }
  bool can_serve() const { return free_services_ > 0; }
  void set_size(Packet& packet, int wire_bytes) const;
  void launch(Cycle cycle, Packet* packet);
  void submit_request(Cycle cycle, Packet* packet);
  void settle(Cycle cycle, Packet* packet);
  void launch_released(Cycle cycle);
  void leave_buffer(Cycle cycle, const Packet& packet);
  void accept_request(Cycle cycle, Packet* packet);
  void serve(Cycle cycle, Packet* packet);
  void drain(Cycle cycle);

  // transaction_recovery.cpp
  void launch_guarded(Cycle cycle, Packet* packet);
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
  Fifo<Packet> requests_;   // that wait to be served
  Fifo<Packet> responses_;  // that wait for room in their port's queue
  Cycle timeout_at_ = kNever;
  int free_tags_;
  int free_services_;
  GpuId gpu_;
  Port last_port_ = 0;  // of the last request; the next one waits while this queue is full
  Vc last_vc_ = 0;
  std::uint8_t vc_pairs_;
  ChannelBy channel_by_;
  bool alive_ = true;
  PacketFormat format_;
  Clock flit_size_;  // in bytes
  const Groups* groups_;
  Router* router_;
  std::optional<OrderTable> order_;  // where paths do not keep order, or may change
  Fifo<Packet> released_;            // by order_, and not yet launched
  std::unique_ptr<Guard> guard_;     // where links can fail
  SpanKey order_span_;
  Clock clock_;
  PacketPool* packets_;
  LossReporter losses_;
};

}  // namespace flitwise
