// One switch between traffic sources of one's own. Its inputs are plain FIFOs and always have a packet, for
// an output drawn at random, so head-of-line blocking holds it to 0.655 of line rate (Karol, Hluchyj and
// Morgan, 1987: 4 ports).
#include <flitwise/link.h>
#include <flitwise/phy.h>
#include <flitwise/switch.h>

#include <cmath>
#include <iostream>
#include <random>

namespace {

constexpr unsigned kPorts = 4;
constexpr unsigned kBytes = 64;  // a cycle of the link and of the crossbar
constexpr double kRunNs = 20'000;
constexpr double kTheory = 0.6553;

// A source and a sink, with the link layer and the PHY that join them to a cable.
struct Endpoint : sc_core::sc_module {
  Endpoint(const sc_core::sc_module_name& name, const flitwise::Settings& settings, flitwise::GpuId own_id)
      : sc_module(name), link("link", settings), phy("phy", settings), id(own_id), random(own_id + 1) {
    socket.bind(link.packets);
    link.frames.bind(phy.frames);
    socket.on_receive([this](const flitwise::PacketItem& packet) {
      ++(packet.dst == id ? received : misrouted);
      socket.release(packet);
    });
    SC_HAS_PROCESS(Endpoint);
    SC_METHOD(fill_queue);
    sensitive << socket.room_event();
  }

  void fill_queue() {
    while (socket.can_send())
      socket.send({.src = id, .dst = static_cast<flitwise::GpuId>(random() % kPorts), .bytes = kBytes});
  }

  flitwise::PacketSocket socket{"socket"};
  flitwise::LinkModule link;
  flitwise::PhyModule phy;
  flitwise::GpuId id;
  std::mt19937 random;
  unsigned received = 0;
  unsigned misrouted = 0;
};

}  // namespace

int sc_main(int /*argc*/, char** /*argv*/) {
  flitwise::Settings settings = flitwise::Settings::of("crossbar");
  settings.switches.architecture = flitwise::Architecture::kInputFifo;

  flitwise::SwitchModule hub("hub", settings, kPorts);  // port n leads to GPU n
  sc_core::sc_vector<Endpoint> endpoints("endpoint", kPorts, [&](const char* name, std::size_t id) {
    return new Endpoint(name, settings, static_cast<flitwise::GpuId>(id));
  });
  for (unsigned port = 0; port < kPorts; ++port) endpoints[port].phy.cable.bind(hub.cables[port]);
  sc_core::sc_start(kRunNs, sc_core::SC_NS);

  double bytes = 0;
  unsigned misrouted = 0;
  for (const Endpoint& endpoint : endpoints) {
    bytes += endpoint.received * kBytes;
    misrouted += endpoint.misrouted;
  }
  const double share = bytes / (kPorts * kRunNs * settings.phy.gbyte_per_s());
  std::cout << "the switch carried " << share << " of line rate; theory says " << kTheory << '\n';
  return misrouted == 0 && std::abs(share - kTheory) < 0.01 ? 0 : 1;
}
