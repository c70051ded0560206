#include <flitwise/component.h>
#include <memory>
#include <string>
#include <utility>

#include "models/components/shell.h"

namespace flitwise {

Component::Component(const sc_core::sc_module_name& name) : sc_module(name) {}

Component::~Component() = default;

void Component::start(std::unique_ptr<Shell> shell) {
  shell_ = std::move(shell);
  SC_HAS_PROCESS(Component);
  SC_METHOD(run);
  sensitive << shell_->wake_event();
  for (const sc_core::sc_event* event : shell_->watched_events()) sensitive << *event;
}

void Component::run() { shell_->run(); }

void Component::trace(sc_core::sc_trace_file* file) const { shell_->trace(file, name()); }

void sc_trace(sc_core::sc_trace_file* file, const Component& component, const std::string& name) {
  component.shell_->trace(file, name);
}

void sc_trace(sc_core::sc_trace_file* file, const PacketItem& packet, const std::string& name) {
  sc_core::sc_trace(file, packet.src, name + ".src");
  sc_core::sc_trace(file, packet.dst, name + ".dst");
  sc_core::sc_trace(file, packet.vc, name + ".vc");
  sc_core::sc_trace(file, packet.address, name + ".address");
  sc_core::sc_trace(file, packet.bytes, name + ".bytes");
  sc_core::sc_trace(file, packet.id, name + ".id");
}

}  // namespace flitwise
