#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "models/phy/bit_errors.h"
#include "models/phy/group_codec.h"
#include "models/phy/phy_profile.h"

namespace flitwise {

// Carries real bytes over one wire. The slots of successive calls never fall.
//
// A frame's fate is needed when it is sent, but its last codewords may also hold frames that are not known
// yet. The code is linear, and the decoder sees only syndromes, so its flag and the errors that it leaves
// depend on the flipped bits alone. A group is therefore coded once, with zeros for the unknown bytes, and
// the errors that are left are added to whatever fills them later.
class ByteChannel {
 public:
  struct Outcome {
    bool flagged = false;  // by the decoder
    // Of the groups that no earlier frame has touched.
    std::int64_t codewords = 0;
    std::int64_t bad_codewords = 0;
  };

  ByteChannel(const PhyProfile& profile, Random random);

  const Random& random() const { return errors_.random(); }
  // Replaces bytes that start in `slot` by those that the receiver gets.
  Outcome carry(Cycle slot, std::span<std::uint8_t> bytes, const Probe& probe = {});
  // Whether the slots from `first` up to `end` arrive unflagged and unchanged, whatever they hold.
  bool spares(Cycle first, Cycle end, const Probe& probe = {});

 private:
  struct Group {
    Bytes residue;  // sent XOR delivered
    GroupCodec::Outcome decoding;
    bool counted = false;
  };

  template <class Visit>
  void for_each_group(Cycle slot, std::span<std::uint8_t> bytes, const Probe& probe, Visit visit);
  Group transmit(std::span<const std::uint8_t> known, std::int64_t offset, const Probe& probe);

  const PhyProfile* profile_;
  std::optional<GroupCodec> codec_;
  int group_bytes_;
  BitErrors errors_;
  std::vector<int> flips_;
  std::deque<Group> groups_;  // from the start of the last call on
  std::int64_t first_group_ = 0;
};

}  // namespace flitwise
