#pragma once

#include <span>
#include <vector>

#include "models/blocks/rs_decoder.h"
#include "models/blocks/rs_encoder.h"
#include "models/interfaces/probe.h"
#include "models/phy/fec.h"
#include "models/protocol/frame_bytes.h"

namespace flitwise {

// Takes the data of one interleave group through the encoder, the wire and the decoder.
class GroupCodec {
 public:
  struct Outcome {
    bool flagged = false;   // the decoder gave up on a codeword
    int bad_codewords = 0;  // those, and the ones that it turned into another codeword
  };
  GroupCodec(const FecGroup& group, const RsCode& code) : group_(group), encoder_(code), decoder_(code) {}

  // The symbols on the wire, until the next call.
  const std::vector<Symbol>& encode(const Bytes& data, Symbol lead);
  // Replaces `data` by what the decoder delivers after the wire has flipped these bits.
  Outcome carry(Bytes& data, std::span<const int> flips, const Probe& probe = {});

 private:
  void pack(const Bytes& data);
  void unpack(Bytes& data) const;
  void encode_way(int way, const Probe& probe);
  void put_way(int way, std::span<const Symbol> codeword);

  FecGroup group_;
  RsEncoder encoder_;
  RsDecoder decoder_;

  std::vector<Symbol> line_;  // in the order of the wire
  std::vector<Symbol> sent_;  // one codeword
  std::vector<Symbol> received_;
};

}  // namespace flitwise
