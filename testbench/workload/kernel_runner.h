#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <list>
#include <map>

#include "models/base/ring.h"
#include "models/base/slots.h"
#include "models/blocks/accumulator.h"
#include "models/gpu/memory_contents.h"
#include "models/interfaces/node_reach.h"
#include "models/interfaces/workload.h"
#include "testbench/results/pressure.h"
#include "testbench/results/recorder.h"
#include "testbench/workload/kernel.h"
#include "testbench/workload/proxy_queue.h"
#include "testbench/workload/store_queues.h"

namespace flitwise {

// Turns one GPU's kernels into loads, stores and waits. A thread block cuts a step into slices, and moves
// them in pieces at its own rate: a piece is read, then written, and retires in order. Only a window of
// pieces exists at a time.
//
// Under simple, the thread block waits for a slice's flags and credits before it, and for its fence after it.
// With flags in the data each piece waits for its own, and pieces are written in order. A slice for another
// node is written to a buffer of its sender, and then handed to the NIC as one put, whose bytes are its flag.
class KernelRunner {
 public:
  struct Setup {
    KernelConfig config;
    bool has_bytes = false;  // real data moves, and is added
    std::uint32_t stuck_bits = 0;
    std::vector<GpuId> neighbours{};  // to which the GPU has links
    NodeReach reach{};
  };
  struct Failure {
    Time time;
    OpStatus status;
  };
  struct Ended {
    std::uint32_t task;
    Time time;
  };

  struct Running;

  struct ThreadBlockState {
    Running* running;
    const ThreadBlock* definition;
    Time free_at;
    Step step{};                    // trimmed to this pass
    std::uint64_t steps_begun = 0;  // over all passes
    std::uint64_t moved = 0;        // of the step
    std::uint64_t slice_start = 0;
    std::uint64_t slice_end = 0;
    bool has_step = false;
    bool has_slice = false;
    bool has_ended = false;
    bool needs_fence = false;  // it has stored to a peer since its last flag
    unsigned waits = 0;
    std::uint64_t window_used = 0;
    std::uint64_t window_loading = 0;  // by pieces that relay, until their loads are back
    Ring<std::uint32_t> pieces{};
    std::uint32_t written = 0;  // of those, with flags in the data
    Time writes_at = 0;         // of the last of them
    std::uint64_t steps_retired = 0;
    Time retired_at = 0;
    std::vector<ThreadBlockState*> followers{};  // wait for it to retire a step

    // Fast-forward. The counts include what it has dropped.
    std::uint64_t delivered = 0;
    bool sends_freely = false;    // its last slice waited for nothing, as its peer's slots were still unused
    std::uint64_t drains = 0;     // times that it has waited for all its stores
    std::uint64_t under_way = 0;  // payload
    std::uint64_t copied = 0;
    std::uint64_t dropped_length = 0;   // of every step
    unsigned dropped_steps = 0;         // at the end of this pass
    std::optional<double> droppable{};  // of tokens' payload, once it has been asked for

    Step step_in_pass(unsigned index, std::uint64_t pass) const;
    // With the step in hand.
    bool ends_pass_early() const {
      return dropped_steps != 0 && (steps_begun + dropped_steps) % definition->steps == 0;
    }
  };

  struct Running {
    Kernel kernel;
    ProtocolSizes sizes;
    std::uint32_t task;
    Time launched;
    Time end;
    std::size_t open_blocks;
    std::list<Running>::iterator place{};
    std::vector<ThreadBlockState> blocks{};
    ProxyQueue::Counter sent_across{};  // once it has handed anything to the NIC
    // Slices so far, by peer and connection.
    boost::unordered_flat_map<std::uint32_t, std::uint64_t> sent{};
    boost::unordered_flat_map<std::uint32_t, std::uint64_t> received{};
  };

  KernelRunner(GpuId gpu, const Setup& setup, MemoryContents& memory, Recorder& recorder);

  void start(Kernel kernel, std::uint32_t task, Time time);
  // For a task that is one operation.
  void start(const Operation& op, std::uint32_t task, Time time);
  Time next_issue() const {
    return std::min({control_.next_issue(), loads_.next_issue(), stores_.next_issue()});
  }
  Operation take(Time now);
  void complete(const Completion& completion);
  // As in Workload.
  void put_advanced(Time time, std::uint64_t id, unsigned bytes);

  // Kernels that have ended since the owner last cleared this.
  std::vector<Ended>& ended() { return ended_; }
  // By task: its first access that failed.
  const std::map<std::uint32_t, Failure>& failed() const { return failed_; }
  std::uint64_t issued() const { return issued_; }
  bool has_sent() const { return has_sent_; }
  std::uint64_t outstanding() const { return outstanding_; }
  KernelLoad load(Time now) const;
  // The GPUs that a task's thread blocks wait for, as far as they are known.
  Peers awaited_by(std::uint32_t task) const;
  // If the operation is a task of its own.
  static std::optional<std::uint32_t> task_of(const Completion& completion);
  std::list<Running>& running() { return running_; }
  // All that it has is kernels that are still being launched, and last flags of earlier ones under way.
  bool can_withdraw(Time now) const;
  // Those kernels are forgotten, and never end.
  void withdraw();

 private:
  // How long a piece keeps its thread block from the next.
  enum class Hold : std::uint8_t { kNone, kUntilWritten, kUntilFlagged };

  struct Handover {
    Operation put;
    std::uint64_t source;
  };

  struct Piece {
    ThreadBlockState* block = nullptr;
    Time time = 0;  // of the last thing that has happened to it
    std::uint64_t bytes = 0;
    std::uint64_t cost = 0;     // of the thread block's rate
    std::uint64_t held = 0;     // of its window
    std::uint64_t payload = 0;  // that it moves between GPUs
    unsigned pending = 0;       // accesses
    bool relays = false;        // it loads from peers, and stores to peers
    bool polls = false;         // some of those are waits
    bool is_written = false;
    unsigned ends_steps = 0;  // its own, and those that were dropped after that
    bool needs_fence = false;
    Hold hold = Hold::kNone;
    std::vector<std::uint64_t> own_targets;
    std::vector<Operation> writes;
    std::vector<Operation> flags;          // leave when it retires
    std::vector<Handover> handovers;       // likewise
    std::vector<std::uint64_t> own_terms;  // their addresses
    std::vector<std::byte> terms;          // those, and then what peers send back
    std::vector<std::byte> sum;
  };

  // What an operation's completion moves on. It is the low part of the operation's id.
  enum class Role : std::uint8_t { kNone, kWait, kPiece, kTask };

  // kernel_runner.cpp: the order of things
  void issue(Operation op, Time time, Role role = Role::kNone, std::uint32_t index = 0);
  void add_load(const ThreadBlockState& block, Time now, KernelLoad& load) const;
  void run_blocks();
  bool window_is_full(const ThreadBlockState& block) const;
  std::uint64_t window_share(const Piece& piece) const;
  bool loads_are_ahead(const ThreadBlockState& block) const;
  void advance(ThreadBlockState& block);
  bool begin_step(ThreadBlockState& block);
  bool may_follow(ThreadBlockState& block);
  static Hold hold_after(const Piece& piece, const Kernel& kernel);
  void cut_piece(ThreadBlockState& block);
  void move_on(std::uint32_t index);
  void write_in_order(ThreadBlockState& block);
  void write(std::uint32_t index);
  void count_done(const Piece& piece);
  void retire(ThreadBlockState& block);

  // kernel_accesses.cpp: the operations
  void open_slice(ThreadBlockState& block);
  template <class Await>
  void for_each_flag(ThreadBlockState& block, std::uint64_t bytes, Await await);
  void poll(std::uint32_t index, Time time);
  std::uint64_t peers_reached(const ThreadBlockState& block) const;
  // Whether the buffer of the connection with a peer is at its sender.
  bool peer_reads(const ThreadBlockState& block, GpuId peer) const;
  void read(std::uint32_t index, Time time);
  void plan_writes(Piece& piece);
  void plan_flags(Piece& piece) const;
  void hand_over(Running& running, const Handover& slice, Time time);
  void start_puts(Time time);
  void add_up(Piece& piece);
  std::uint64_t buffer_slices(const Running& running) const {
    constexpr std::uint64_t kFewest = 3;
    return std::max(kFewest,
                    setup_.config.slots * running.kernel.slices_per_slot / running.kernel.slot_sharers);
  }
  std::uint64_t slot_address(const ThreadBlockState& block, GpuId peer, unsigned connection,
                             std::uint64_t slice) const;

  GpuId gpu_;
  Setup setup_;
  MemoryContents* memory_;
  Recorder* recorder_;
  Accumulator adder_;
  OpQueue control_;  // and local accesses
  OpQueue loads_;
  StoreQueues stores_;
  bool stores_next_ = false;
  std::list<Running> running_;
  std::vector<ThreadBlockState*> ready_;
  Slots<ThreadBlockState*> waits_;
  ProxyQueue proxy_;
  std::deque<Piece> pieces_;  // their buffers are used again
  std::vector<std::uint32_t> free_pieces_;
  std::vector<Ended> ended_;
  std::map<std::uint32_t, Failure> failed_;
  std::uint64_t issued_ = 0;
  std::uint64_t outstanding_ = 0;
  std::uint64_t open_operations_ = 0;  // that are tasks
  bool has_sent_ = false;              // or loaded, any payload
};

}  // namespace flitwise
