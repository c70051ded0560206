#pragma once

#include <flitwise/settings.h>

namespace flitwise {

// Reed-Solomon codewords that are sent together. Symbol i on the wire belongs to codeword i % codewords, so
// the parity of all of them comes last.
struct FecGroup {
  unsigned field_polynomial = 0;
  int symbol_bits = 0;
  int corrects = 0;  // symbols of each codeword, which has twice as many of parity
  int codewords = 0;
  int symbols = 0;     // of all the codewords
  int data_bytes = 0;  // of the link layer, likewise

  int symbols_in(int codeword) const { return (symbols - codeword + codewords - 1) / codewords; }
  // Whether the message has a symbol to spare, which then comes first. It stands for the line code, and says
  // how many slots go on with a frame of the group before.
  bool has_lead() const { return (symbols - (2 * corrects * codewords)) * symbol_bits > 8 * data_bytes; }
  int wire_bits() const { return symbols * symbol_bits; }
};

// Not for Fec::kNone.
FecGroup group_of(Fec fec, int interleave);

}  // namespace flitwise
