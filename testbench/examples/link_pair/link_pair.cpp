// Two links over a noisy PHY, between a sender and a checker of one's own. Every packet must arrive once, in
// order and with its bytes, and frames must be corrupted as often as the bit error ratio says.
#include <flitwise/link.h>
#include <flitwise/phy.h>

#include <cmath>
#include <iostream>

namespace {

constexpr unsigned kPackets = 5000;
constexpr unsigned kBytes = 256;
constexpr double kBer = 2e-5;

std::vector<std::uint8_t> payload_of(unsigned number) {
  std::vector<std::uint8_t> data(kBytes);
  for (unsigned i = 0; i < kBytes; ++i) data[i] = static_cast<std::uint8_t>(number + (7 * i));
  return data;
}

struct Sender : sc_core::sc_module {
  explicit Sender(const sc_core::sc_module_name& name) : sc_module(name) {
    SC_HAS_PROCESS(Sender);
    SC_THREAD(run);
  }

  void run() {
    for (unsigned number = 0; number < kPackets; ++number) {
      while (!out.can_send()) wait(out.room_event());
      out.send({.kind = flitwise::OpKind::kStore, .bytes = kBytes, .data = payload_of(number), .id = number});
    }
  }

  flitwise::PacketSocket out{"out"};
};

struct Checker : sc_core::sc_module {
  explicit Checker(const sc_core::sc_module_name& name) : sc_module(name) {
    in.on_receive([this](const flitwise::PacketItem& packet) {
      if (packet.id != received || packet.data != payload_of(received)) ++wrong;
      ++received;
      in.release(packet);  // its credits go back
    });
  }

  flitwise::PacketSocket in{"in"};
  unsigned received = 0;
  unsigned wrong = 0;
};

}  // namespace

int sc_main(int argc, char** argv) {
  flitwise::Settings settings = flitwise::Settings::of("crossbar");
  settings.phy.ber = kBer;
  settings.link.cable_m = 2;

  Sender sender("sender");
  flitwise::LinkModule near_link("near_link", settings);
  flitwise::PhyModule near_phy("near_phy", settings);
  flitwise::PhyModule far_phy("far_phy", settings);
  flitwise::LinkModule far_link("far_link", settings);
  Checker checker("checker");
  sender.out.bind(near_link.packets);
  near_link.frames.bind(near_phy.frames);
  near_phy.cable.bind(far_phy.cable);
  far_phy.frames.bind(far_link.frames);
  far_link.packets.bind(checker.in);

  // With an argument, it writes ARGUMENT.vcd.
  sc_core::sc_trace_file* const waves = argc > 1 ? sc_core::sc_create_vcd_trace_file(argv[1]) : nullptr;
  if (waves != nullptr) sc_trace(waves, near_link, "near_link");
  sc_core::sc_start();
  if (waves != nullptr) sc_core::sc_close_vcd_trace_file(waves);

  const auto sent = static_cast<double>(near_link.stats().frames_sent);
  const auto corrupted = static_cast<double>(far_link.stats().frames_corrupted);
  const double expected = sent * (1 - std::pow(1 - kBer, 8 * kBytes));
  std::cout << checker.received << " packets arrived, " << checker.wrong << " of them wrong\n"
            << corrupted << " of " << sent << " frames were corrupted; theory says " << expected << '\n';
  const bool is_as_theory_says = std::abs(corrupted - expected) < 4 * std::sqrt(expected);
  return checker.received == kPackets && checker.wrong == 0 && is_as_theory_says ? 0 : 1;
}
