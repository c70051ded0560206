#pragma once

#include <tlm>

namespace flitwise {

// Neighbouring enabled bytes, by their places in a payload's data.
struct ByteRun {
  unsigned begin = 0;
  unsigned end = 0;

  unsigned size() const { return end - begin; }
};

inline bool has_valid_enables(const tlm::tlm_generic_payload& payload) {
  return payload.get_byte_enable_ptr() == nullptr || payload.get_byte_enable_length() != 0;
}

// The first from `from` on; an empty one if none is left. Byte enables shorter than the data repeat.
inline ByteRun enabled_run(const tlm::tlm_generic_payload& payload, unsigned from = 0) {
  const unsigned length = payload.get_data_length();
  const unsigned char* const enables = payload.get_byte_enable_ptr();
  if (enables == nullptr) return {from, length};
  const auto skip = [&](unsigned at, bool enabled) {
    while (at < length && (enables[at % payload.get_byte_enable_length()] != TLM_BYTE_DISABLED) == enabled)
      ++at;
    return at;
  };
  const unsigned begin = skip(from, false);
  return {begin, skip(begin, true)};
}

}  // namespace flitwise
