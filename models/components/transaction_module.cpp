#include <flitwise/transaction.h>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "models/components/request_ledger.h"
#include "models/components/shell.h"
#include "models/transaction/transaction_layer.h"

namespace flitwise {

namespace {

class TransactionShell final : public Shell,
                               private LinkService,
                               private TransactionInitiator,
                               private TransactionTarget,
                               private PortLoads {
 public:
  TransactionShell(TransactionModule& module, const Settings& settings, GpuId id, unsigned ports,
                   const RouteList& routes)
      : Shell(module, settings, settings.gpu.clock_ghz),
        module_(&module),
        id_(id),
        router_(route_table(routes, ports), source_routing(), {name_, path_, ports, this}, context_),
        layer_(id, settings.transaction, settings.packet, routing(), router_, ports, clock_, context_),
        room_(context_.vcs, ports),
        free_tags_(context_.classes.count, settings.transaction.tags) {
    if (id >= kMaxGpus) refuse("its id is beyond the most GPUs that a fabric can have");
    layer_.connect(*this, *this, *this);
    module.links.init(ports);
    module.initiator.ignores_room = module.target.ignores_room = true;
    for (Port port = 0; PacketSocket & link : module.links) {
      link.terms = terms();
      link.on_receive([this, index = port++](const PacketItem& item) {
        in_present_cycle([&](Cycle cycle) { take_from_link(cycle, index, item); });
      });
    }
    module.initiator.on_receive([this](const PacketItem& item) {
      in_present_cycle([&](Cycle cycle) { take_request(cycle, item); });
    });
    module.initiator.on_room_query([this](Vc vc) {
      read_room();
      const TrafficClass asked = context_.classes.of_channel.at(vc % kMaxVcs);
      const bool has_room = layer_.can_request(asked);
      awaited_ = has_room ? awaited_ & ~bit(asked) : awaited_ | bit(asked);
      return PacketSocket::Room{.has_room = has_room};
    });
    module.target.on_receive(
        [this](const PacketItem& item) { in_present_cycle([&](Cycle cycle) { take_answer(cycle, item); }); });
    add_trace("requests", [this] { return stats.requests; });
    add_trace("responses", [this] { return stats.responses; });
    add_trace("served", [this] { return stats.served; });
  }

  std::vector<const sc_core::sc_event*> watched_events() const override {
    std::vector<const sc_core::sc_event*> events;
    for (const PacketSocket& link : module_->links) events.push_back(&link.room_event());
    return events;
  }

  TransactionModule::Stats stats;

 private:
  Routing source_routing() const {
    Routing of_source = routing();
    of_source.starts_paths = true;
    return of_source;
  }

  template <class Action>
  void in_present_cycle(Action action) {
    attempt([&] {
      read_room();
      action(cycle_now());
      wake_at(clock_.edge(cycle_now()));
    });
  }

  // Only what has come over a link holds a receive buffer.
  Packet* to_packet(const PacketItem& item, Cycle cycle, unsigned flits) {
    check(item.members.empty(), "was sent a bundle; its link needs the same packet.pack_bytes as the others");
    Packet* const packet = codec_.to_packet(item, clock_.edge(cycle));
    packet->flits = static_cast<std::uint16_t>(flits);
    packet->flags.via_fabric = false;
    return packet;
  }

  void take_request(Cycle cycle, PacketItem item) {
    item.src = id_;
    item.vc = 0;
    item.tag = 0;
    Packet* const packet = to_packet(item, cycle, 0);
    check(free_tags_[item.traffic_class]-- > 0,
          "was sent a request while all transaction.tags were in use; ask can_send() first");
    ++stats.requests;
    layer_.request(cycle, packet);
  }

  void take_from_link(Cycle cycle, Port port, const PacketItem& item) {
    check(item.src != id_, "was sent a packet over a link that names its own id as the source");
    if (item.is_response()) sent_.settle(item, item.src);
    Packet* const packet = to_packet(item, cycle, item.flits);
    packet->input = port;
    layer_.receive(cycle, packet);
  }

  void take_answer(Cycle cycle, const PacketItem& item) {
    check(item.dst == id_ && !item.is_response(),
          "its target must send a request back with the same src, dst and vc");
    serving_.settle(item, item.src);
    ++stats.served;
    layer_.respond(cycle, to_packet(item, cycle, 0));
  }

  void read_room(Port port, Vc vc) {
    module_->links[port].can_send(vc) ? set(room_[vc], port) : reset(room_[vc], port);
  }
  void read_room() {
    for (std::size_t port = 0; port < module_->links.size(); ++port) {
      for (unsigned vc = 0; vc < context_.vcs; ++vc) read_room(static_cast<Port>(port), static_cast<Vc>(vc));
    }
  }

  Time work() override {
    const Cycle cycle = cycle_now();
    if (clock_.edge(cycle) > kernel_now()) return clock_.edge(cycle);
    read_room();
    layer_.step(cycle);
    for (; !local_.empty(); local_.pop_front()) module_->target.send(local_.front());
    for_each_bit(awaited_, 0, [&](TrafficClass asked) {
      if (layer_.can_request(asked)) module_->initiator.announce_room();
    });
    const Cycle next = layer_.next_event(cycle);
    return next == kNever ? kNever : clock_.edge(next);
  }

  void submit(Cycle cycle, Port port, Packet* packet) override {
    const PacketItem item = codec_.to_item(packet, clock_.edge(cycle));
    if (!item.is_response()) sent_.add(item, item.dst);
    module_->links[port].send(item);
    read_room(port, item.vc);
  }
  void release(Cycle /*cycle*/, Port port, Vc vc, unsigned flits) override {
    module_->links[port].release(vc, flits);
  }
  const BitMatrix& room() const override { return room_; }
  unsigned load(Port port, Vc vc) override { return module_->links[port].room(vc).load; }
  unsigned total_load(Port port) override {
    unsigned sum = 0;
    for (Vc vc = 0; vc < static_cast<Vc>(context_.vcs); ++vc) sum += load(port, vc);
    return sum;
  }

  void serve(Cycle cycle, Packet* request) override {
    PacketItem item = codec_.to_item(request, clock_.edge(cycle));
    item.flits = 0;
    serving_.add(item, item.src);
    // A local one goes from the process, or a client that answers at once would recurse.
    item.src == id_ ? local_.push_back(std::move(item)) : module_->target.send(item);
  }

  void finish(Cycle cycle, Packet* packet) override {
    PacketItem item = codec_.to_item(packet, clock_.edge(cycle), true);
    item.vc |= 1U;  // also of an access that has turned round here
    item.flits = 0;
    ++stats.responses;
    ++free_tags_[item.traffic_class];
    module_->initiator.send(item);
  }

  TransactionModule* module_;
  GpuId id_;
  Router router_;
  TransactionLayer layer_;
  BitMatrix room_;
  std::vector<int> free_tags_;    // by class
  Word awaited_ = 0;              // classes for which the initiator has found no room
  std::deque<PacketItem> local_;  // for the target
  RequestLedger sent_;
  RequestLedger serving_;
};

}  // namespace

TransactionModule::TransactionModule(const sc_core::sc_module_name& name, const Settings& settings, GpuId id,
                                     unsigned ports, const RouteList& routes)
    : Component(name) {
  start(std::make_unique<TransactionShell>(*this, settings, id, ports, routes));
}

TransactionModule::Stats TransactionModule::stats() const {
  return static_cast<TransactionShell&>(shell()).stats;
}

}  // namespace flitwise
