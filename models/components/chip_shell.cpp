#include "models/components/chip_shell.h"

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace flitwise {

ChipShell::Cable::Cable(ChipShell& shell, Port port, CableSocket& socket)
    : shell_(&shell), socket_(&socket), port_(shell, shell.chip_->link, port) {
  shell.chip_->phy.transmitter.connect(port, nullptr, this);
  port_.listen(socket, [] {}, shell.chip_->calendar());
}

void ChipShell::Cable::post(Wire* /*wire*/, const Frame& frame) {
  FrameItem item = port_.to_item(frame.end, frame);
  item.head_time = frame.head;
  if (!frame.replayed) shell_->note_sent(item);
  socket_->send(item);
}

void ChipShell::Cable::post(Wire* /*wire*/, Time arrival, Control control) {
  check(socket_->send(to_item(arrival, control)),
        "a cable cannot lose the controls of a chip, whose own PHY decides their fate");
}

ChipDescription ChipShell::describe(const std::vector<PortConfig>& ports, const RouteList& routes) {
  ChipDescription description{
      .name = name_, .ports = {}, .routes = route_table(routes, ports.size()), .routing = routing()};
  for (const PortConfig& port : ports) description.ports.push_back(profile_of(port));
  return description;
}

void ChipShell::connect(std::unique_ptr<Chip> chip, sc_core::sc_vector<CableSocket>& cables,
                        const std::vector<PortConfig>& ports) {
  chip_ = std::move(chip);
  cables.init(ports.size());
  for (Port port = 0; CableSocket & socket : cables) {
    socket.terms = terms(ports[port]);
    cables_.emplace_back(*this, port++, socket);
  }
  add_traces(chip_->phy);
  add_traces(chip_->link, ports.size());
}

Time ChipShell::work() {
  chip_->advance(kernel_now() + 1);
  return chip_->calendar().wake();
}

}  // namespace flitwise
