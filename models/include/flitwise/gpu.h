#pragma once

#include <flitwise/component.h>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

namespace flitwise {

// An access of any length, which a GPU cuts into packets.
struct OperationItem {
  std::uint64_t id = 0;         // the user's own
  OpKind kind = OpKind::kLoad;  // a load, a store, a get, a put or an atomic
  GpuId dst = 0;
  std::uint64_t address = 0;  // in that GPU's memory
  std::uint64_t bytes = 8;    // up to 1 GiB
  // Of a write: that many bytes, or none if it is only to be timed. A read comes back with its bytes.
  std::vector<std::uint8_t> data{};
  std::uint64_t value = 0;  // of an atomic: the operand, and at its completion the old value
  std::uint64_t compare = 0;
  DataType type = DataType::kNone;
  TrafficClass traffic_class = 0;
  std::optional<Time> issued{};  // now, or later; by default the kernel's time

  // The GPU sets these.
  Time completed = 0;
  OpStatus status = OpStatus::kOk;
};

// A GPU takes any number of operations, and sends each one back at the time of its completion.
class OperationSocket final : public Socket<OperationSocket> {
 public:
  using Socket::Socket;

  void send(const OperationItem& operation) const { peer().required(peer().receive_)(operation); }
  void on_receive(std::function<void(const OperationItem&)> handler) { receive_ = std::move(handler); }

 private:
  // A GPU that only serves others needs no peer.
  void end_of_elaboration() override {}

  std::function<void(const OperationItem&)> receive_;
};

// A GPU as a fabric sees it: engines, memory, transaction layer, and a PHY and a link layer at each port.
class GpuModule final : public Component {
 public:
  struct Stats {
    PhyStats phy;  // summed over its ports
    LinkStats link;
    std::uint64_t issued = 0;  // operations
    std::uint64_t completed = 0;
  };

  // Without routes, every port leads to every GPU.
  GpuModule(const sc_core::sc_module_name& name, const Settings& settings, GpuId id, unsigned ports = 1,
            const RouteList& routes = {});
  // For ports that differ.
  GpuModule(const sc_core::sc_module_name& name, const Settings& settings, GpuId id,
            const std::vector<PortConfig>& ports, const RouteList& routes = {});

  // Its own memory, in no time. It starts at zero.
  std::vector<std::uint8_t> read(std::uint64_t address, std::size_t bytes) const;
  void write(std::uint64_t address, const std::vector<std::uint8_t>& data);

  Stats stats() const;

  OperationSocket operations{"operations"};          // may stay unbound
  sc_core::sc_vector<CableSocket> cables{"cables"};  // by port
};

}  // namespace flitwise
