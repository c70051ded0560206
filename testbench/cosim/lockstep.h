#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "models/base/random.h"
#include "models/base/time.h"
#include "testbench/cosim/module/rtl_instance.h"
#include "testbench/cosim/rtl_library.h"
#include "testbench/cosim/rtl_signal.h"
#include "testbench/cosim/rule.h"

namespace flitwise {

enum class Compare : std::uint8_t { kLockstep, kContract };

// One instance of a module with a clock clk_i and a synchronous reset rst_ni. A block's follower derives from
// it, declares the ports, and for each cycle of the twin loads them with its inputs and outputs. The RTL gets
// the inputs, and its outputs are compared before the edge. Nothing but port values crosses, and only towards
// the RTL. Under a contract no output is compared: the contract's module, or else the bench, judges them.
class Lockstep {
 public:
  struct Setup {
    std::string instance;
    RtlShape shape;
    std::uint64_t seed = 1;
    std::size_t remembered_cycles = 0;
    bool (*interrupted)() = nullptr;  // once it says so, nothing more is compared
    Compare compare = Compare::kLockstep;
    const FlitwiseRtlModule* contract = nullptr;  // sees all ports
    const FlitwiseRtlModule* peer = nullptr;      // for the bench to connect
  };
  struct Mismatch {
    Cycle cycle = 0;
    std::string message;
    std::string signal{}, model{}, rtl{};  // if an output has differed
    std::string rule{};                    // if one is broken
  };
  struct Pin {
    enum class Kind : std::uint8_t { kSetting, kDriven, kCompared };
    RtlSignal signal;
    Kind kind;
    unsigned port;               // of the module
    RtlSignal ignored = signal;  // the bits of an output that may be anything in this cycle
  };
  // The words of all pins in one cycle, in their order.
  struct Snapshot {
    Cycle cycle = 0;
    Mask words;
    Mask ignored{};
    std::string state{};  // now and then, of RTL that has a tracer
  };

  // The RTL is made when it gets its first cycle. It starts from a random state, and is reset.
  explicit Lockstep(Setup setup);
  virtual ~Lockstep() = default;
  Lockstep(const Lockstep&) = delete;
  Lockstep& operator=(const Lockstep&) = delete;

  // Each throws InputError unless the module has this port, of this width. A setting is an input that keeps
  // its value over idle() and reset().
  RtlSignal& input(std::string_view name, unsigned columns = 1, unsigned rows = 1);
  RtlSignal& output(std::string_view name, unsigned columns = 1, unsigned rows = 1);
  RtlSignal& setting(std::string_view name, unsigned columns, unsigned rows = 1);

  // For the next step alone: nothing is expected of this output, or of one of its rows. The step leaves there
  // what the RTL showed before the edge.
  void ignore(const RtlSignal& output, std::optional<unsigned> row = {});
  // Zeroes inputs and outputs.
  void idle();
  // Leaves in the outputs what the RTL shows for these inputs, with no edge.
  void peek();
  // These throw CheckFailure on a mismatch, or if an assertion of the module or its contract fails.
  void step(unsigned transfers = 0);
  // That many steps with the same ports. Under a contract, no more than a design needs to answer.
  void repeat(Cycle cycles);
  // Idle steps up to this cycle. The ports are idle afterwards too.
  void idle_until(Cycle end);
  // A step that ignores all outputs.
  void free_step();
  // Before the next step, and so with its settings: one edge with rst_ni low, and noise on the inputs.
  void reset() { awaits_reset_ = true; }
  // For a check that is neither a comparison of ports nor a rule.
  [[noreturn]] void fail(const std::string& what);
  void count_transfers(unsigned transfers) { transfers_ += transfers; }

  const std::string& instance() const { return setup_.instance; }
  const Setup& setup() const { return setup_; }
  const RtlShape& shape() const { return setup_.shape; }
  unsigned size(unsigned index = 0) const { return setup_.shape.sizes.at(index); }
  // The next to be clocked. Those of reset are not numbered.
  Cycle cycle() const { return cycle_; }
  std::uint64_t cycles_compared() const { return cycles_compared_; }
  // The same, but with no gap counted beyond a few cycles, whether or not the RTL comes to rest in it.
  std::uint64_t busy_cycles() const { return cycles_compared_ - long_gap_cycles_; }
  bool is_interrupted() const { return setup_.interrupted != nullptr && setup_.interrupted(); }
  std::uint64_t transfers() const { return transfers_; }
  const std::optional<Mismatch>& mismatch() const { return mismatch_; }

  // The first is rst_ni.
  const std::deque<Pin>& pins() const { return pins_; }
  // The latest cycles, with the twin's outputs, or under a contract the RTL's. After a mismatch, sampled()
  // has the RTL's for the last.
  const std::deque<Snapshot>& history() const { return history_; }
  Snapshot sampled() const;

  // A stream of its own, so that following a twin changes none of the model's draws.
  Random& noise() { return noise_; }

 private:
  unsigned find_port(std::string_view name, unsigned bits, bool is_output) const;
  void sample(const Pin& pin, RtlSignal& value) const;
  RtlSignal& declare(Pin::Kind kind, std::string_view name, unsigned columns, unsigned rows);
  void create();
  void apply_reset();
  void evaluate(bool clock);
  void load_inputs();
  void drive();
  void consult_contract();
  void ignore_all();
  void take_ignored(Pin& pin) const;
  void compare(const Pin& pin);
  void clock(unsigned transfers);
  void remember();

  Setup setup_;
  Random noise_;
  std::optional<RtlInstance> rtl_;
  std::optional<RtlInstance> contract_;
  std::vector<RtlWire> to_contract_;
  bool awaits_reset_ = true;
  bool ignores_ = false;
  std::deque<Pin> pins_;
  std::deque<Snapshot> history_;
  std::size_t snapshots_ = 0;
  std::optional<Mismatch> mismatch_;
  Cycle cycle_ = 0;
  Cycle rest_check_cycles_ = 0;
  std::uint64_t cycles_compared_ = 0;
  std::uint64_t long_gap_cycles_ = 0;
  std::uint64_t transfers_ = 0;
};

// The steps after which a design has had the time to answer an input that stays.
inline constexpr Cycle kSettlingCycles = kMaxLatency + 2;

}  // namespace flitwise
