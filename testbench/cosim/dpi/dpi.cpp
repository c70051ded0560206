#include <flitwise/dpi.h>

#include <cstring>

#include "testbench/cosim/dpi/dpi_link.h"

namespace {

using flitwise::Descriptor;
using flitwise::DpiLink;

DpiLink& of(void* link) { return *static_cast<DpiLink*>(link); }

}  // namespace

void* flitwise_link_new(int vcs, int frames, int beats, int seed) {
  return new DpiLink(vcs, frames, beats, seed);
}
void flitwise_link_free(void* link) { delete static_cast<DpiLink*>(link); }

int flitwise_link_set(void* link, const char* name, double value) {
  return of(link).attempt([&](DpiLink& self) { self.set(name, value); });
}

void flitwise_link_reset(void* link) { of(link).reset(); }

void flitwise_link_retrain(void* link) {
  of(link).attempt([](DpiLink& self) { self.retrain(); });
}

void flitwise_link_begin_cycle(void* link, unsigned char* timer_tick, unsigned char* tx_ready,
                               unsigned char* tx_control_ready, unsigned* tx_control_vc) {
  of(link).attempt([](DpiLink& self) { self.begin_cycle(); });
  const flitwise::LinkCycle& ports = of(link).ports;
  *timer_tick = ports.timer_tick ? 1 : 0;
  *tx_ready = ports.tx_ready ? 1 : 0;
  *tx_control_ready = ports.control_asked ? 1 : 0;
  *tx_control_vc = ports.control_asked.value_or(0);
}

unsigned char flitwise_link_rx_beat(void* link, unsigned char* last, unsigned* beat, unsigned* crc) {
  const flitwise::LinkBeat wire = of(link).ports.rx_beat.value_or(flitwise::LinkBeat());
  std::memcpy(beat, &wire.beat, sizeof wire.beat);
  *last = wire.is_last ? 1 : 0;
  *crc = wire.is_last ? wire.crc : 0;
  return of(link).ports.rx_beat ? 1 : 0;
}

unsigned char flitwise_link_rx_control(void* link, unsigned long long* control, unsigned* crc) {
  const flitwise::WireControl wire = of(link).ports.rx_control.value_or(flitwise::WireControl());
  *control = wire.word;
  *crc = wire.crc;
  return of(link).ports.rx_control ? 1 : 0;
}

unsigned char flitwise_link_retrain_counts(void* link, unsigned* vc, unsigned* sent, unsigned* freed) {
  const flitwise::Retrain counts = of(link).ports.retrain.value_or(flitwise::Retrain());
  *vc = counts.vc;
  *sent = counts.sent;
  *freed = counts.freed;
  return of(link).ports.retrain ? 1 : 0;
}

void flitwise_link_offer(void* link, unsigned vc, unsigned long long descriptor) {
  of(link).attempt([&](DpiLink& self) {
    self.ports.offers.at(DpiLink::channel(vc)) = std::bit_cast<Descriptor>(descriptor);
    self.ports.offered |= flitwise::bit(vc);
  });
}

void flitwise_link_take(void* link, unsigned vc) {
  of(link).attempt([&](DpiLink& self) { self.ports.taken |= flitwise::bit(DpiLink::channel(vc)); });
}

void flitwise_link_deliver(void* link, unsigned vc, unsigned long long descriptor) {
  of(link).attempt([&](DpiLink& self) {
    if (self.ports.delivered) throw flitwise::InputError("a cycle has one delivery at most");
    self.ports.delivered = {DpiLink::channel(vc), std::bit_cast<Descriptor>(descriptor)};
  });
}

void flitwise_link_release(void* link, unsigned vc, unsigned flits) {
  of(link).attempt([&](DpiLink& self) {
    if (self.ports.release_flits != 0) throw flitwise::InputError("a cycle has one release at most");
    self.ports.release_vc = DpiLink::channel(vc);
    self.ports.release_flits = flits;
  });
}

// A simulator leaves the bits above a vector's width undefined.
void flitwise_link_tx_beat(void* link, unsigned char last, const unsigned* beat, unsigned crc) {
  std::array<flitwise::Word, 2> words{};
  std::memcpy(words.data(), beat, flitwise::WireFrame::kBeatBits / 8);
  of(link).attempt([&](DpiLink& self) {
    if (self.ports.tx_beat) throw flitwise::InputError("a cycle has one beat at most");
    self.ports.tx_beat = {std::bit_cast<flitwise::Beat>(words), last != 0, crc};
  });
}

void flitwise_link_tx_control(void* link, unsigned long long control, unsigned crc) {
  of(link).ports.tx_control = {control, crc};
}

int flitwise_link_end_cycle(void* link, unsigned char corrupted, unsigned char timeout,
                            unsigned char overflow) {
  return of(link).attempt([&](DpiLink& self) {
    self.ports.corrupted = corrupted != 0;
    self.ports.timeout = timeout != 0;
    self.ports.overflow = overflow != 0;
    self.end_cycle();
  });
}

unsigned char flitwise_link_is_drained(void* link) { return of(link).is_drained() ? 1 : 0; }

int flitwise_link_verdict(void* link) {
  return of(link).attempt([](DpiLink& self) { self.conclude(); });
}

const char* flitwise_link_message(void* link) { return of(link).message.c_str(); }
const char* flitwise_link_rule(void* link) { return of(link).rule.c_str(); }
long long flitwise_link_count(void* link, const char* name) { return of(link).count(name); }
