#include "models/phy/group_codec.h"

namespace flitwise {

// Lowest bit first. Message bits beyond the data are zero.
void GroupCodec::pack(const Bytes& data) {
  line_.assign(group_.symbols, 0);
  auto symbol = line_.begin() + (group_.has_lead() ? 1 : 0);
  unsigned held = 0;
  int bits = 0;
  for (const std::uint8_t byte : data) {
    held |= unsigned{byte} << bits;
    for (bits += 8; bits >= group_.symbol_bits; bits -= group_.symbol_bits) {
      *symbol++ = static_cast<Symbol>(held & ((1U << group_.symbol_bits) - 1));
      held >>= group_.symbol_bits;
    }
  }
}

void GroupCodec::unpack(Bytes& data) const {
  auto symbol = line_.begin() + (group_.has_lead() ? 1 : 0);
  unsigned held = 0;
  int bits = 0;
  for (std::uint8_t& byte : data) {
    for (; bits < 8; bits += group_.symbol_bits) held |= unsigned{*symbol++} << bits;
    byte = static_cast<std::uint8_t>(held);
    held >>= 8;
    bits -= 8;
  }
}

void GroupCodec::encode_way(int way, const Probe& probe) {
  sent_.resize(group_.symbols_in(way));
  for (std::size_t i = 0; i < sent_.size(); ++i) sent_[i] = line_[(i * group_.codewords) + way];
  encoder_.encode(sent_, steps_to<RsEncoder>(probe));
}

void GroupCodec::put_way(int way, std::span<const Symbol> codeword) {
  for (std::size_t i = 0; i < codeword.size(); ++i) line_[(i * group_.codewords) + way] = codeword[i];
}

const std::vector<Symbol>& GroupCodec::encode(const Bytes& data, Symbol lead) {
  pack(data);
  if (group_.has_lead()) line_.front() = lead;
  for (int way = 0; way < group_.codewords; ++way) {
    encode_way(way, {});
    put_way(way, sent_);
  }
  return line_;
}

GroupCodec::Outcome GroupCodec::carry(Bytes& data, std::span<const int> flips, const Probe& probe) {
  pack(data);
  Outcome outcome;
  const int ways = group_.codewords;
  for (int way = 0; way < ways; ++way) {
    encode_way(way, probe);
    received_ = sent_;
    for (const int bit : flips) {
      const int symbol = bit / group_.symbol_bits;
      if (symbol % ways == way) received_[symbol / ways] ^= 1U << (bit % group_.symbol_bits);
    }
    if (!decoder_.decode(received_, steps_to<RsSyndrome>(probe))) outcome.flagged = true;
    if (received_ != sent_) ++outcome.bad_codewords;
    put_way(way, received_);
  }
  unpack(data);
  return outcome;
}

}  // namespace flitwise
