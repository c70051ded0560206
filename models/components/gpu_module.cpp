#include <flitwise/gpu.h>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "models/components/chip_shell.h"
#include "models/components/request_ledger.h"
#include "models/gpu/gpu.h"

namespace flitwise {

namespace {

constexpr std::uint64_t kLongestOperation = std::uint64_t{1} << 30;

class GpuShell final : public ChipShell, private Workload {
 public:
  GpuShell(GpuModule& module, const Settings& settings, GpuId id, const std::vector<PortConfig>& ports,
           const RouteList& routes)
      : ChipShell(module, settings, settings.gpu.clock_ghz), module_(&module) {
    if (id >= kMaxGpus) refuse("its id is beyond the most GPUs that a fabric can have");
    GpuDescription description{describe(ports, routes), id, settings.gpu, settings.transaction,
                               settings.packet};
    description.chip.routing.starts_paths = true;
    connect(std::make_unique<Gpu>(std::move(description), context_), module.cables, ports);
    gpu().add_stream(*this);
    for (std::size_t port = 0; port < ports.size(); ++port) {
      chip_->link.probe(static_cast<Port>(port))
          .on<LinkEvent::FrameArrived>([this](const LinkEvent::FrameArrived& event) {
            for (const Packet* packet = event.accepted ? event.frame.body.packets : nullptr;
                 packet != nullptr; packet = packet->next)
              note_received(*packet);
          });
    }
    module.operations.on_receive([this](const OperationItem& item) { attempt([&] { issue(item); }); });
    add_trace("issued", [this] { return issued; });
    add_trace("completed", [this] { return completed; });
  }

  Gpu& gpu() const { return static_cast<Gpu&>(*chip_); }

  void require_memory(std::uint64_t address, std::uint64_t bytes) const {
    if (!is_in_memory(address, bytes)) refuse("an access reaches beyond gpu.memory_bytes");
  }

  std::uint64_t issued = 0;
  std::uint64_t completed = 0;

 private:
  bool is_in_memory(std::uint64_t address, std::uint64_t bytes) const {
    return Wide{address} + bytes <= settings_.gpu.memory_bytes;
  }

  void issue(OperationItem item) {
    check_access(item.kind, item.address, item.bytes, item.data.size(), item.type);
    check(item.bytes <= kLongestOperation, "an operation has at most 1 GiB");
    check(is_in_memory(item.address, item.bytes), "an access reaches beyond gpu.memory_bytes");
    check(item.dst < kMaxGpus, "an operation names a GPU beyond the most that a fabric can have");
    check(item.traffic_class < context_.classes.count,
          "an operation has a traffic class beyond link.classes");
    const Time time = item.issued.value_or(kernel_now());
    check(time >= 0 && time > kernel_now() - tick_ && time <= kLastTime,
          "was sent an operation for a time that is past or out of range");
    item.issued = time;
    if (is_read(item.kind)) item.data.resize(item.bytes);
    waiting_.emplace(time, ++issued);
    under_way_.emplace(issued, std::move(item));
    gpu().look_again();
    wake_at(chip_->calendar().wake());
  }

  Time next_issue() const override { return waiting_.empty() ? kNever : waiting_.begin()->first; }

  Operation take(Time /*now*/) override {
    const auto [time, number] = waiting_.extract(waiting_.begin()).value();
    OperationItem& item = under_way_.at(number);
    return {
        .issued = time,
        .id = number,
        .address = item.address,
        .bytes = item.bytes,
        .value = item.value,
        .compare = item.compare,
        .data = reinterpret_cast<std::byte*>(item.data.data()),
        .dst = item.dst,
        .kind = item.kind,
        .type = item.type,
        .traffic_class = item.traffic_class,
        .flags = {.has_data = !item.data.empty() || is_atomic(item.kind), .has_bytes = !item.data.empty()}};
  }

  void complete(const Completion& completion) override {
    OperationItem item = std::move(under_way_.extract(completion.id).mapped());
    if (is_atomic(item.kind)) item.value = completion.value;
    item.completed = completion.completed;
    item.status = completion.status;
    completing_.emplace(completion.completed, std::move(item));
  }

  bool mixes_classes() const override { return true; }
  void delivered(Time /*time*/, unsigned /*bytes*/) override {}

  void note_sent(const FrameItem& frame) override {
    for (const PacketItem& packet : frame.packets) {
      if (packet.is_response()) continue;
      if (packet.members.empty()) sent_.add(packet, packet.dst);
      for (const PacketItem& member : packet.members) sent_.add(member, member.dst);
    }
  }

  void note_received(const Packet& packet) {
    if (packet.flags.poisoned) return;
    if (packet.flags.is_bundle) {
      check(settings_.packet.pack_bytes != 0, "was sent a bundle, and its packet.pack_bytes is 0");
      packet.bundle.members.for_each([&](const Packet& member) { note_received(member); });
    } else if (packet.is_response()) {
      sent_.settle({.kind = packet.kind,
                    .address = packet.address,
                    .bytes = packet.bytes,
                    .id = packet.op,
                    .tag = packet.tag},
                   packet.src);
    } else {
      check(is_in_memory(packet.address, packet.bytes), "an access reaches beyond gpu.memory_bytes");
    }
  }

  Time work() override {
    ChipShell::work();
    while (!completing_.empty() && completing_.begin()->first <= kernel_now()) {
      ++completed;
      module_->operations.send(completing_.extract(completing_.begin()).mapped());
    }
    return std::min(chip_->calendar().wake(), completing_.empty() ? kNever : completing_.begin()->first);
  }

  GpuModule* module_;
  std::map<std::uint64_t, OperationItem> under_way_;  // by the order of their coming
  std::set<std::pair<Time, std::uint64_t>> waiting_;  // for the GPU to take them
  std::multimap<Time, OperationItem> completing_;     // the GPU knows a completion ahead of its time
  RequestLedger sent_;
};

}  // namespace

GpuModule::GpuModule(const sc_core::sc_module_name& name, const Settings& settings, GpuId id, unsigned ports,
                     const RouteList& routes)
    : GpuModule(name, settings, id, std::vector<PortConfig>(std::min(ports, kMaxRadix + 1U), settings),
                routes) {}

GpuModule::GpuModule(const sc_core::sc_module_name& name, const Settings& settings, GpuId id,
                     const std::vector<PortConfig>& ports, const RouteList& routes)
    : Component(name) {
  start(std::make_unique<GpuShell>(*this, settings, id, ports, routes));
}

std::vector<std::uint8_t> GpuModule::read(std::uint64_t address, std::size_t bytes) const {
  const auto& own = static_cast<GpuShell&>(shell());
  own.require_memory(address, bytes);
  std::vector<std::uint8_t> data(bytes);
  own.gpu().memory().read(address, std::as_writable_bytes(std::span(data)));
  return data;
}

void GpuModule::write(std::uint64_t address, const std::vector<std::uint8_t>& data) {
  const auto& own = static_cast<GpuShell&>(shell());
  own.require_memory(address, data.size());
  own.gpu().memory().write(address, std::as_bytes(std::span(data)));
}

GpuModule::Stats GpuModule::stats() const {
  const auto& own = static_cast<GpuShell&>(shell());
  return {stats_of(own.chip().phy), stats_of(own.chip().link), own.issued, own.completed};
}

}  // namespace flitwise
