// An instance of a FlitwiseRtlModule, for code that wires several together.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "rtl_module.h"

namespace flitwise {

// Verilator keeps a port in an integer or an array of 32-bit words.
static_assert(std::endian::native == std::endian::little);

// Some bits of a port.
struct RtlBits {
  std::uint8_t* bytes = nullptr;
  unsigned first = 0;
  unsigned width = 0;

  RtlBits slice(unsigned offset, unsigned count) const { return {bytes, first + offset, count}; }
  // One of so many equal parts.
  RtlBits part(unsigned index, unsigned parts) const { return slice(index * (width / parts), width / parts); }
  // Only of whole bytes.
  std::span<std::uint8_t> span() const { return {bytes + (first / 8), width / 8}; }

  // These two are for up to 56 bits.
  std::uint64_t get() const { return (load() >> (first % 8)) & mask(); }
  void put(std::uint64_t value) const {
    const std::uint64_t word = (load() & ~(mask() << (first % 8))) | ((value & mask()) << (first % 8));
    for (unsigned i = 0; i < touched(); ++i)
      bytes[(first / 8) + i] = static_cast<std::uint8_t>(word >> (8 * i));
  }
  // As many of the lowest bits of `source` as it has.
  void take(RtlBits source) const {
    constexpr unsigned kStep = 56;
    unsigned done = 0;
    if (first % 8 == 0 && source.first % 8 == 0) {
      std::memcpy(span().data(), source.span().data(), width / 8);
      done = width / 8 * 8;
    }
    for (; done < width; done += kStep) {
      const unsigned count = std::min(kStep, width - done);
      slice(done, count).put(source.slice(done, count).get());
    }
  }

 private:
  unsigned touched() const { return ((first % 8) + width + 7) / 8; }
  std::uint64_t mask() const { return (std::uint64_t{1} << width) - 1; }
  std::uint64_t load() const {
    std::uint64_t word = 0;
    for (unsigned i = 0; i < touched(); ++i) word |= std::uint64_t{bytes[(first / 8) + i]} << (8 * i);
    return word;
  }
};

struct RtlWire {
  RtlBits to;
  RtlBits from;
};

class RtlInstance {
 public:
  // Its state is random, and its ports are 0.
  RtlInstance(const FlitwiseRtlModule& module, std::uint64_t seed)
      : module_(&module), storage_(module.port_count), rtl_(module.create(seed, storage_.data())) {
    for (unsigned i = 0; i < module.port_count; ++i)
      std::memset(storage_[i], 0, (module.ports[i].bits + 7) / 8);
    clock_ = (*this)["clk_i"];
  }
  ~RtlInstance() { module_->destroy(rtl_); }
  RtlInstance(const RtlInstance&) = delete;
  RtlInstance& operator=(const RtlInstance&) = delete;

  RtlBits at(unsigned port) const {
    return {static_cast<std::uint8_t*>(storage_[port]), 0, module_->ports[port].bits};
  }
  RtlBits operator[](std::string_view port) const {
    for (unsigned i = 0; i < module_->port_count; ++i) {
      if (module_->ports[i].name == port) return at(i);
    }
    throw std::logic_error(std::string(module_->top) + " has no port " + std::string(port));
  }
  // Returns null, or the message of an assertion that has failed.
  const char* eval(bool clock) {
    clock_.put(clock ? 1 : 0);
    return module_->eval(rtl_);
  }
  // Valid until the next call for any instance.
  std::string_view state() const {
    std::size_t size = 0;
    const char* const bytes = module_->state(rtl_, &size);
    return {bytes, size};
  }
  // For a FlitwiseRtlTracer.
  void* handle() const { return rtl_; }

 private:
  const FlitwiseRtlModule* module_;
  std::vector<void*> storage_;
  void* rtl_;
  RtlBits clock_;
};

}  // namespace flitwise
