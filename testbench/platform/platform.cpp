#include <flitwise/platform.h>
#include <fmt/format.h>

#include "models/base/check.h"
#include "testbench/config/system.h"
#include "testbench/platform/memory_port.h"
#include "testbench/platform/processor_port.h"

namespace flitwise {
namespace {

// For the blocking calls of all memory ports. A thread's stack takes two of the 65,530 mappings that Linux
// allows a process by default.
constexpr unsigned kMostThreads = 16'384;

// A port's calls must reach the GPU no earlier than the end of the window in which they are made.
Scheduling scheduling_of(const SystemConfig& config) {
  const Time on_die = from_ns(config.gpu.on_die_ns);
  if (on_die < kNanosecond) throw InputError("TLM sockets need gpu.on_die_ns of at least 1");
  SpanTable spans;
  Time window = on_die;
  for (const PortProfile& tier : tier_profiles(config, spans))
    window = std::min(window, tier.phy.timing.shortest_delay());
  return {.window = window};
}

}  // namespace

struct Platform::Parts {
  Parts(const SystemConfig& config, std::uint64_t seed)
      : fabric("fabric", config, seed, {}, scheduling_of(config), {.groups = {}, .has_bytes = true}) {}

  template <class Port, class... Arguments>
  Port& add(std::map<unsigned, Port>& ports, const std::string& name, unsigned gpu, Arguments... arguments) {
    if (gpu >= fabric.topology().gpus()) throw InputError(fmt::format("{}: there is no such GPU", name));
    if (ports.contains(gpu)) throw InputError(fmt::format("{}: there is one already", name));
    return ports.try_emplace(gpu, name.c_str(), fabric, gpu, arguments...).first->second;
  }

  Fabric fabric;
  unsigned spare_threads = kMostThreads;
  std::map<unsigned, ProcessorPort> processors;
  std::map<unsigned, MemoryPort> memories;
  sc_core::sc_event window_ended;
};

Platform::Platform(const sc_core::sc_module_name& name, const std::string& system,
                   const std::vector<std::string>& settings, std::uint64_t seed)
    : Platform(name, system, settings, seed, {}) {}

Platform::Platform(const sc_core::sc_module_name& name, const std::string& system,
                   const std::vector<std::string>& settings, std::uint64_t seed, const Policies& policies)
    : sc_module(name), parts_(std::make_unique<Parts>(load_system(system, settings, policies).config, seed)) {
  parts_->fabric.scheduler().notify_after_work(parts_->window_ended);
  SC_HAS_PROCESS(Platform);
  SC_METHOD(report_failure);
  sensitive << parts_->window_ended;
}

Platform::~Platform() = default;

void Platform::report_failure() {
  if (const auto& failure = parts_->fabric.scheduler().failure())
    SC_REPORT_ERROR("flitwise", failure->c_str());
}

unsigned Platform::gpus() const { return parts_->fabric.topology().gpus(); }

std::uint64_t Platform::address_of(unsigned gpu, std::uint64_t offset) const {
  return (gpu * parts_->fabric.config().gpu.memory_bytes) + offset;
}

tlm::tlm_target_socket<>& Platform::add_processor(unsigned gpu, Engine engine) {
  return parts_
      ->add(parts_->processors, fmt::format("{}_processor{}", basename(), gpu), gpu, engine,
            DebugTransport(parts_->fabric, parts_->memories))
      .socket;
}

tlm::tlm_initiator_socket<>& Platform::add_memory(unsigned gpu, std::uint64_t offset, std::uint64_t bytes,
                                                  Transport transport) {
  const std::string name = fmt::format("{}_memory{}", basename(), gpu);
  const SystemConfig& config = parts_->fabric.config();
  if ((offset | bytes) % config.longest_line_bytes() != 0 || bytes == 0 ||
      Wide{offset} + bytes > config.gpu.memory_bytes) {
    throw InputError(fmt::format("{}: its offset and size must be multiples of {} B, within gpu.memory_bytes",
                                 name, config.longest_line_bytes()));
  }
  return parts_->add(parts_->memories, name, gpu, offset, bytes, transport, &parts_->spare_threads).socket;
}

}  // namespace flitwise
