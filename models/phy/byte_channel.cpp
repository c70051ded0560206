#include "models/phy/byte_channel.h"

#include <algorithm>
#include <utility>

#include "models/base/check.h"

namespace flitwise {
namespace {

// Without FEC, errors are drawn for this much at a time.
constexpr int kPlainGroupBytes = 64;

}  // namespace

ByteChannel::ByteChannel(const PhyProfile& profile, Random random)
    : profile_(&profile),
      group_bytes_(profile.has_fec ? profile.fec.data_bytes : kPlainGroupBytes),
      errors_(profile.noise, random) {
  if (profile.has_fec) codec_.emplace(profile.fec, *profile.code);
}

ByteChannel::Group ByteChannel::transmit(std::span<const std::uint8_t> known, std::int64_t offset,
                                         const Probe& probe) {
  Group group{.residue = Bytes(group_bytes_), .decoding = {}};
  Bytes& bytes = group.residue;
  if (!codec_) {
    errors_.draw(8 * group_bytes_, [&](int bit) { bytes[bit / 8] ^= 1U << (bit % 8); });
    return group;
  }
  flips_.clear();
  errors_.draw(profile_->fec.wire_bits(), [&](int bit) { flips_.push_back(bit); });
  std::ranges::copy(known, bytes.begin() + offset);
  group.decoding = codec_->carry(bytes, flips_, probe);
  for (std::size_t i = 0; i < known.size(); ++i) bytes[offset + i] ^= known[i];
  return group;
}

// Adds to the bytes the errors that each of their groups is left with, and visits that group.
template <class Visit>
void ByteChannel::for_each_group(Cycle slot, std::span<std::uint8_t> bytes, const Probe& probe, Visit visit) {
  const std::int64_t start = slot * profile_->slot_data_bytes;
  const std::int64_t passed = (start / group_bytes_) - first_group_;
  check(passed >= 0, "a PHY was asked about a slot that had passed");
  if (passed > std::ssize(groups_)) errors_.skip();
  groups_.erase(groups_.begin(), groups_.begin() + std::min(passed, std::ssize(groups_)));
  first_group_ += passed;

  std::int64_t offset = start % group_bytes_;
  for (std::size_t index = 0; !bytes.empty(); ++index, offset = 0) {
    const auto piece = bytes.first(std::min(std::ssize(bytes), group_bytes_ - offset));
    if (index == groups_.size()) groups_.push_back(transmit(piece, offset, probe));
    Group& group = groups_[index];
    for (std::size_t i = 0; i < piece.size(); ++i) piece[i] ^= group.residue[offset + i];
    visit(group);
    bytes = bytes.subspan(piece.size());
  }
}

ByteChannel::Outcome ByteChannel::carry(Cycle slot, std::span<std::uint8_t> bytes, const Probe& probe) {
  Outcome outcome;
  for_each_group(slot, bytes, probe, [&](Group& group) {
    outcome.flagged = outcome.flagged || group.decoding.flagged;
    if (std::exchange(group.counted, true)) return;
    outcome.codewords += profile_->fec.codewords;
    outcome.bad_codewords += group.decoding.bad_codewords;
  });
  return outcome;
}

bool ByteChannel::spares(Cycle first, Cycle end, const Probe& probe) {
  Bytes idle((end - first) * profile_->slot_data_bytes);
  bool flagged = false;
  for_each_group(first, idle, probe,
                 [&](const Group& group) { flagged = flagged || group.decoding.flagged; });
  return !flagged && std::ranges::all_of(idle, [](std::uint8_t byte) { return byte == 0; });
}

}  // namespace flitwise
