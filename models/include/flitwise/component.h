// What all SystemC components share: their sockets, and what crosses them. See docs/components.md.

#pragma once

#include <flitwise/settings.h>
#include <flitwise/types.h>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <systemc>
#include <utility>
#include <vector>

namespace flitwise {

// A request or a response. Times are exact, in femtoseconds, whatever the kernel's resolution.
struct PacketItem {
  bool is_response() const { return vc % 2 != 0; }

  OpKind kind = OpKind::kStore;  // a load, a store, a get, a put or an atomic
  GpuId src = 0;                 // of this leg
  GpuId dst = 0;
  Vc vc = 0;
  TrafficClass traffic_class = 0;  // a transaction layer picks `vc` by it
  std::uint64_t address = 0;       // of a bundle: what switches hash in its place
  unsigned bytes = 0;              // that it reads or changes
  // Of a write or of the response to a read: that many bytes, or none if it is only to be timed.
  std::vector<std::uint8_t> data{};
  std::uint64_t value = 0;  // of an atomic: the operand, and in the response the old value
  std::uint64_t compare = 0;
  DataType type = DataType::kNone;
  OpStatus status = OpStatus::kOk;
  // Both come back in the response. A transaction layer sets the tag.
  std::uint32_t id = 0;
  std::uint32_t tag = 0;
  // Under packet.pack_bytes: the transactions of a bundle, which is none itself.
  std::vector<PacketItem> members{};

  // A switch had sent it on before its frame failed the check. The first link that has it whole drops it.
  bool poisoned = false;

  // A component sets these in what it sends.
  Time time = 0;  // of the clock edge
  unsigned wire_bytes = 0;
  unsigned flits = 0;  // that it holds of a receive buffer
};

struct FrameItem {
  Time time = 0;  // towards a PHY, when its first slot starts; otherwise when it has been decoded
  unsigned slots = 1;
  std::uint32_t sequence = 0;
  std::uint32_t serial = 0;  // counts first transmissions without wrapping round at link.sequence_bits
  bool replayed = false;
  bool corrupted = false;
  std::vector<PacketItem> packets{};  // those that start in it
  unsigned further_frames = 0;        // that the last of those reaches into
  bool rest_follows = false;          // they come next, without a gap or an error
  // On a cable: from when a switch may send the last packet on. By default, `time`.
  std::optional<Time> head_time{};
  // Its encoding, which ends in a CRC-32. If it is there and does not match, a link takes the frame as
  // corrupted.
  std::vector<std::uint8_t> bytes{};
};

// The running counts that a frame's header or an idle slot carries back.
struct ControlItem {
  Time time = 0;               // as of a frame
  std::uint32_t expected = 0;  // the ACK: the next sequence number
  std::uint8_t nacks = 0;
  Vc vc = 0;
  std::uint32_t freed = 0;  // flits of that channel, modulo 2^24; under pauses, 2^23 to pause and 0 to resume
};

// One end of a connection in both directions. It is bound to one other socket of its type. A call reaches the
// peer's handler at once, and no handler may wait.
template <class Self>
class Socket : public sc_core::sc_prim_channel {
 public:
  explicit Socket(const char* name = sc_core::sc_gen_unique_name("socket")) : sc_prim_channel(name) {}

  void bind(Self& other) {
    if (peer_ != nullptr || other.peer_ != nullptr || &other == this)
      fail(std::string("cannot be bound to ") + other.name() + ": a socket has one peer");
    peer_ = &other;
    other.peer_ = static_cast<Self*>(this);
  }
  void operator()(Self& other) { bind(other); }

  // A component lists here the settings that its peer must share, by key.
  std::vector<std::pair<std::string, double>> terms;

 protected:
  void end_of_elaboration() override {
    const auto& others = peer().terms;
    for (std::size_t i = 0; i < terms.size() && i < others.size(); ++i) {
      if (terms[i] != others[i]) fail(std::string("and ") + peer().name() + " differ in " + terms[i].first);
    }
  }
  void fail(const std::string& what) const {
    SC_REPORT_ERROR("flitwise", (std::string(name()) + ' ' + what).c_str());
  }
  Self& peer() const {
    if (peer_ == nullptr) fail("is not bound");
    return *peer_;
  }
  template <class Handler>
  const Handler& required(const Handler& handler) const {
    if (!handler) fail("was sent something for which it has no handler");
    return handler;
  }

 private:
  Self* peer_ = nullptr;
};

// Above a link, and on all sides of a transaction layer.
class PacketSocket final : public Socket<PacketSocket> {
 public:
  struct Room {
    bool has_room = true;
    unsigned load = 0;  // flits that wait or hold credits, for adaptive routing
  };

  using Socket::Socket;

  // Nothing is refused for want of room: a sender that respects back-pressure asks first.
  void send(const PacketItem& packet) const { peer().required(peer().receive_)(packet); }
  bool can_send(Vc vc = 0) const { return room(vc).has_room; }
  Room room(Vc vc) const { return peer().room_ ? peer().room_(vc) : Room{}; }
  // The peer has room again.
  const sc_core::sc_event& room_event() const { return room_event_; }
  // What a link has delivered holds its receive buffer, and so the sender's credits, until it is released.
  void release(const PacketItem& packet) const { release(packet.vc, packet.flits); }
  void release(Vc vc, unsigned flits) const {
    if (peer().release_ && flits != 0) peer().release_(vc, flits);
  }

  void on_receive(std::function<void(const PacketItem&)> handler) { receive_ = std::move(handler); }
  // These are for a receiver that exerts back-pressure, or counts what was released.
  void on_room_query(std::function<Room(Vc)> handler) { room_ = std::move(handler); }
  void announce_room() const { peer().room_event_.notify(sc_core::SC_ZERO_TIME); }
  void on_release(std::function<void(Vc, unsigned flits)> handler) { release_ = std::move(handler); }

  // Its owner sends without asking for room, so its peer may have no handler for that.
  bool ignores_room = false;

 private:
  void end_of_elaboration() override {
    Socket::end_of_elaboration();
    if (ignores_room && peer().room_)
      fail("never asks for room, but its peer has on_room_query; hold on to what it sends instead");
  }

  std::function<void(const PacketItem&)> receive_;
  std::function<Room(Vc)> room_;
  std::function<void(Vc, unsigned)> release_;
  sc_core::sc_event room_event_;
};

// Frames and controls may be sent ahead of their time, and each of the two kinds comes in the order of its
// times.
template <class Place>
class WireSocket final : public Socket<WireSocket<Place>> {
 public:
  using Socket<WireSocket>::Socket;

  void send(const FrameItem& frame) const { this->peer().required(this->peer().frame_)(frame); }
  // Returns whether it survives. A LinkModule repeats one that does not. A switch or a GPU has its own PHY,
  // which alone may lose them.
  bool send(const ControlItem& control) const {
    return this->peer().required(this->peer().control_)(control);
  }

  void on_frame(std::function<void(const FrameItem&)> handler) { frame_ = std::move(handler); }
  void on_control(std::function<bool(const ControlItem&)> handler) { control_ = std::move(handler); }

 private:
  std::function<void(const FrameItem&)> frame_;
  std::function<bool(const ControlItem&)> control_;
};

using FrameSocket = WireSocket<struct AbovePhy>;  // between a link and its PHY
using CableSocket = WireSocket<struct BelowPhy>;  // between two PHYs

// For each destination GPU, from 0 on, the ports that lead there.
using RouteList = std::vector<std::vector<Port>>;

// Of what a PHY has sent.
struct PhyStats {
  std::uint64_t codewords = 0;
  std::uint64_t codewords_uncorrectable = 0;
};

struct LinkStats {
  std::uint64_t frames_sent = 0;       // replays included
  std::uint64_t frames_corrupted = 0;  // of those received
  std::uint64_t frames_replayed = 0;
  std::uint64_t replay_timeouts = 0;
  std::uint64_t pauses = 0;
  std::uint64_t frames_refused = 0;  // for want of headroom
  std::uint64_t packets_poisoned = 0;
  double credit_stall_ns = 0;  // the wire was free, and no waiting packet had credits
};

class Shell;

// A part of a fabric with a process of its own. What it is sent takes effect at its next clock edge, or at
// the present one. A constructor throws std::runtime_error for settings that it cannot take; a fault during
// the run is an SC_REPORT_ERROR of the type "flitwise".
class Component : public sc_core::sc_module {
 public:
  ~Component() override;

  // Its counters, and the levels of its queues, credits and buffers.
  friend void sc_trace(sc_core::sc_trace_file* file, const Component& component, const std::string& name);
  void trace(sc_core::sc_trace_file* file) const override;

 protected:
  explicit Component(const sc_core::sc_module_name& name);

  void start(std::unique_ptr<Shell> shell);
  Shell& shell() const { return *shell_; }

 private:
  void run();

  std::unique_ptr<Shell> shell_;
};

void sc_trace(sc_core::sc_trace_file* file, const PacketItem& packet, const std::string& name);

}  // namespace flitwise
