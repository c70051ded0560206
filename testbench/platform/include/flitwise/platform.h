#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <systemc>
#include <tlm>
#include <vector>

namespace flitwise {

// Turns a write of 4 or 8 aligned bytes into an atomic. The payload's data holds the operand, and afterwards
// the old value.
struct AtomicExtension : tlm::tlm_extension<AtomicExtension> {
  // Words are unsigned and little-endian. The last two add element by element.
  enum class Op : std::uint8_t { kAdd, kSwap, kCas, kMin, kMax, kAnd, kOr, kXor, kAddFp32, kAddBf16 };

  tlm::tlm_extension_base* clone() const override { return new AtomicExtension(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const AtomicExtension&>(other);
  }

  Op op = Op::kAdd;
  std::uint64_t compare = 0;  // of kCas
};

class Policies;

// A whole fabric as a SystemC module, with TLM-2.0 sockets on its GPUs. All of its functions are for
// elaboration.
class Platform : public sc_core::sc_module {
 public:
  enum class Engine : std::uint8_t { kCompute, kCopy };
  enum class Transport : std::uint8_t { kBlocking, kNonBlocking };

  // `system` is a preset or a system file, and a setting is KEY=VALUE. Throws std::runtime_error for what the
  // command line would refuse.
  Platform(const sc_core::sc_module_name& name, const std::string& system,
           const std::vector<std::string>& settings = {}, std::uint64_t seed = 1);
  // Likewise, where the settings may name these policies of <flitwise/policy.h>.
  Platform(const sc_core::sc_module_name& name, const std::string& system,
           const std::vector<std::string>& settings, std::uint64_t seed, const Policies& policies);
  ~Platform() override;

  unsigned gpus() const;
  // The unified address of an offset in a GPU's memory.
  std::uint64_t address_of(unsigned gpu, std::uint64_t offset) const;

  // For a processor model, at most one a GPU. It takes blocking, non-blocking and debug calls with unified
  // addresses.
  tlm::tlm_target_socket<>& add_processor(unsigned gpu, Engine engine = Engine::kCompute);
  // For a memory model, at most one a GPU, that replaces the built-in one for these offsets. They are
  // multiples of the longest packet payload. It gets plain reads and writes, with addresses from 0.
  tlm::tlm_initiator_socket<>& add_memory(unsigned gpu, std::uint64_t offset, std::uint64_t bytes,
                                          Transport transport = Transport::kBlocking);

 private:
  struct Parts;

  void report_failure();

  std::unique_ptr<Parts> parts_;
};

}  // namespace flitwise
