#include "models/link/packer.h"

namespace flitwise {
namespace {

constexpr unsigned kOpenBundles = 128;  // of each port and virtual channel
constexpr int kLongestLineBits = 14;

}  // namespace

Packer::Packer(const PacketFormat& format, std::size_t ports, unsigned vcs, PacketPool& packets)
    : format_(format), vcs_(vcs), packets_(&packets), open_(ports * vcs * kOpenBundles) {}

Packet*& Packer::open_bundle(Port port, const Packet& packet) {
  return open_[(((port * vcs_) + packet.vc) * kOpenBundles) + (packet.dst % kOpenBundles)];
}

Packer::Packed Packer::pack(Port port, Packet* transaction) {
  Packet*& bundle = open_bundle(port, *transaction);
  const bool is_new = bundle == nullptr || bundle->dst != transaction->dst ||
                      bundle->wire_bytes + transaction->wire_bytes > format_.pack_bytes;
  if (is_new) {
    bundle = packets_->take();
    bundle->flags.is_bundle = true;
    bundle->stamp = transaction->stamp;
    bundle->src = transaction->src;
    bundle->dst = transaction->dst;
    bundle->vc = transaction->vc;
    // Switches hash this, so a port's bundles for one destination stay on one path, and in order.
    bundle->bundle = {.members = {}, .path_key = std::uint64_t{port} << kLongestLineBits};
  }
  bundle->bundle.members.push(transaction);
  const unsigned flits_before = bundle->flits;
  bundle->wire_bytes += transaction->wire_bytes;
  bundle->flits = static_cast<std::uint16_t>(format_.flits(bundle->wire_bytes));
  return {is_new ? bundle : nullptr, bundle->flits - flits_before};
}

void Packer::close(Port port, const Packet& bundle) {
  if (Packet*& open = open_bundle(port, bundle); open == &bundle) open = nullptr;
}

Fifo<Packet> Packer::unpack(Packet* bundle) {
  const std::span<const Mark> trail = bundle->trail();
  Time departure = bundle->stamp;
  for (const Mark mark : trail.subspan(1)) departure -= mark.duration();

  Fifo<Packet> unpacked;
  for (Fifo<Packet> members = bundle->bundle.members; !members.empty();) {
    Packet* const member = members.pop();
    member->mark(trail.front().key(), departure);
    for (const Mark mark : trail.subspan(1)) member->mark(mark.key(), member->stamp + mark.duration());
    member->input = bundle->input;
    member->vc = bundle->vc;
    member->flits = members.empty() ? bundle->flits : 0;
    unpacked.push(member);
  }
  packets_->give_back(bundle);
  return unpacked;
}

}  // namespace flitwise
