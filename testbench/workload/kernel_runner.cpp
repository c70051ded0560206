#include "testbench/workload/kernel_runner.h"

#include <algorithm>
#include <cmath>

namespace flitwise {
namespace {

constexpr unsigned kRoleBits = 2;
constexpr unsigned kQueueShift = 32 + kRoleBits;  // above that, the id of a store has its queue, from 1
constexpr unsigned kPassBits = 40;

bool relays(const Step& step) { return step.remote_source && step.remote_target; }

void release(KernelRunner::ThreadBlockState& block, Time time) {
  --block.waits;
  block.free_at = std::max(block.free_at, time);
}

Time copy_time(std::uint64_t bytes, const ThreadBlock& block) {
  return from_ns(static_cast<double>(bytes) / block.gbyte_per_s);
}

}  // namespace

// Leaves of a step the chunk that a pass moves.
Step KernelRunner::ThreadBlockState::step_in_pass(unsigned index, std::uint64_t pass) const {
  const Kernel& kernel = running->kernel;
  Step part = definition->step_at(index);
  const std::uint64_t bytes = part.bytes - std::min(part.bytes, dropped_length * part.weight);
  const std::uint64_t chunk = kernel.chunk_bytes * part.weight;
  const std::uint64_t offset = std::min(bytes, pass * chunk);
  part.bytes = std::min(chunk, bytes - offset);
  for (auto* address : {&part.source, &part.target, &part.remote_source, &part.remote_target}) {
    if (*address) **address = in_space(kernel.space, **address + offset);
  }
  // Not hashed: a flag's name adds this to the hash of the kernel's, and a sum of two hashes can be swapped.
  part.awaited = (part.awaited << kPassBits) + pass;
  part.announced = (part.announced << kPassBits) + pass;
  if (part.bytes == 0) {
    part.from.clear();
    part.to.clear();
  }
  return part;
}

KernelRunner::KernelRunner(GpuId gpu, const Setup& setup, MemoryContents& memory, Recorder& recorder)
    : gpu_(gpu),
      setup_(setup),
      memory_(&memory),
      recorder_(&recorder),
      adder_(setup.stuck_bits),
      stores_(setup.neighbours) {}

void KernelRunner::start(Kernel kernel, std::uint32_t task, Time time) {
  const Time launched = time + kernel.launch;
  const ProtocolSizes sizes = kernel.sizes(setup_.config);
  const std::size_t blocks = kernel.thread_blocks.size();
  Running& running =
      running_.emplace_back(Running{std::move(kernel), sizes, task, launched, launched, blocks});
  running.place = std::prev(running_.end());
  if (blocks == 0) ended_.push_back({task, launched});
  running.blocks.reserve(blocks);
  for (const ThreadBlock& block : running.kernel.thread_blocks)
    ready_.push_back(&running.blocks.emplace_back(ThreadBlockState{&running, &block, launched}));
  run_blocks();
  if (running.open_blocks == 0) running_.pop_back();
}

void KernelRunner::start(const Operation& op, std::uint32_t task, Time time) {
  has_sent_ = has_sent_ || (op.flags.is_payload && op.dst != gpu_);
  ++open_operations_;
  issue(op, time, Role::kTask, task);
}

void KernelRunner::issue(Operation op, Time time, Role role, std::uint32_t index) {
  op.issued = time;
  op.id = (std::uint64_t{index} << kRoleBits) | static_cast<std::uint64_t>(role);
  op.flags.is_payload = op.flags.is_payload && role == Role::kTask;
  const bool is_control =
      op.flags.is_block || op.kind == OpKind::kWait || (op.flags.signals && role != Role::kPiece);
  if (is_control || is_read(op.kind)) {
    (is_control ? control_ : loads_).push(op);
  } else {
    const unsigned queue = stores_.queue_of(op.dst);
    op.id |= std::uint64_t{queue + 1} << kQueueShift;
    stores_.push(queue, op);
  }
  recorder_->note_progress(time);
  ++issued_;
  ++outstanding_;
}

// Flags do not queue behind data. Loads and stores take turns, as they fill opposite directions of the links.
Operation KernelRunner::take(Time now) {
  if (control_.next_issue() <= now) return control_.pop();
  const bool stores = loads_.next_issue() > now || (stores_next_ && stores_.next_issue() <= now);
  stores_next_ = !stores;
  return stores ? stores_.pop(now) : loads_.pop();
}

KernelLoad KernelRunner::load(Time now) const {
  KernelLoad load;
  for (const Running& running : running_) {
    if (now < running.launched) continue;
    for (const ThreadBlockState& block : running.blocks) add_load(block, now, load);
  }
  return load;
}

// A thread block cuts its pieces a window ahead of their time.
void KernelRunner::add_load(const ThreadBlockState& block, Time now, KernelLoad& load) const {
  if (block.pieces.empty()) return;
  const bool has_flags = block.running->sizes.has_flags();
  if ((has_flags ? block.writes_at : block.free_at) <= now) {
    const bool awaits_peer = block.waits != 0 || (has_flags && 2 * block.written < block.pieces.size());
    load.held += !awaits_peer && (window_is_full(block) || loads_are_ahead(block)) ? 1 : 0;
    return;
  }
  // Or it waits to have seen a flag.
  if (!has_flags &&
      to_ns(block.free_at - now) * block.definition->gbyte_per_s > static_cast<double>(block.window_used))
    return;
  if (load.copying++ == 0) load.setting = block.running->kernel.rate_setting;
}

void KernelRunner::run_blocks() {
  // NOLINTNEXTLINE(modernize-loop-convert): thread blocks join the list on the way
  for (std::size_t next = 0; next < ready_.size(); ++next) advance(*ready_[next]);
  ready_.clear();
}

bool KernelRunner::window_is_full(const ThreadBlockState& block) const {
  return block.window_used >= block.definition->window(setup_.config);
}

std::uint64_t KernelRunner::window_share(const Piece& piece) const {
  const Step& step = piece.block->step;
  const auto is_remote = [&](GpuId peer) { return setup_.reach.is_remote(peer); };
  const bool uses_nic = (step.remote_source && std::ranges::any_of(step.from, is_remote)) ||
                        (step.remote_target && std::ranges::any_of(step.to, is_remote));
  const KernelConfig& config = setup_.config;
  return uses_nic ? ceil_div<std::uint64_t>(piece.cost * config.window_bytes, config.network_window_bytes)
                  : piece.cost;
}

// Double buffering, for a step that stores to peers what it loads from peers. Were the whole window to load,
// it would then all store, and each direction of the links would idle while the other works.
bool KernelRunner::loads_are_ahead(const ThreadBlockState& block) const {
  return 2 * block.window_loading >= block.definition->window(setup_.config);
}

void KernelRunner::advance(ThreadBlockState& block) {
  while (block.waits == 0 && !block.has_ended) {
    if (!block.has_step && !begin_step(block)) return;
    if (!block.has_slice) {
      if (!may_follow(block)) return;
      open_slice(block);
    } else if (!window_is_full(block) && !loads_are_ahead(block)) {
      cut_piece(block);
    } else {
      return;
    }
  }
}

// Returns false if no step is left.
bool KernelRunner::begin_step(ThreadBlockState& block) {
  Running& running = *block.running;
  const unsigned steps = block.definition->steps;
  const Kernel& kernel = running.kernel;
  if (block.steps_begun >= steps * ceil_div(kernel.length - block.dropped_length, kernel.chunk_bytes)) {
    block.has_ended = block.pieces.empty();
    if (block.has_ended && --running.open_blocks == 0) ended_.push_back({running.task, running.end});
    return false;
  }
  block.step = block.step_in_pass(block.steps_begun % steps, block.steps_begun / steps);
  ++block.steps_begun;
  // A pass of a ring ends with a step that only receives.
  if (kernel.shape == Kernel::Shape::kRing && block.ends_pass_early()) block.step.to.clear();
  block.moved = 0;
  block.has_step = true;
  return true;
}

bool KernelRunner::may_follow(ThreadBlockState& block) {
  if (!block.step.after) return true;
  ThreadBlockState& leader = block.running->blocks.at(block.step.after->thread_block);
  const std::uint64_t pass = (block.steps_begun - 1) / block.definition->steps;
  if (leader.steps_retired <= (pass * leader.definition->steps) + block.step.after->step) {
    if (std::ranges::find(leader.followers, &block) == leader.followers.end())
      leader.followers.push_back(&block);
    return false;
  }
  block.free_at = std::max(block.free_at, leader.retired_at);
  block.step.after.reset();
  return true;
}

// For the last piece of a slice. Threads meet at the end of a step. NCCL puts a step at 0.6 us under ll
// and 1.9 us under ll128, which is taken to be the round trip of its stores.
KernelRunner::Hold KernelRunner::hold_after(const Piece& piece, const Kernel& kernel) {
  const Protocol protocol = kernel.protocol;
  if (protocol == Protocol::kSimple)
    return piece.needs_fence && !kernel.fills_gaps ? Hold::kUntilFlagged : Hold::kNone;
  if (piece.ends_steps == 0) return Hold::kNone;
  return protocol == Protocol::kLl128 && piece.payload != 0 ? Hold::kUntilFlagged : Hold::kUntilWritten;
}

void KernelRunner::cut_piece(ThreadBlockState& block) {
  if (free_pieces_.empty()) {
    free_pieces_.push_back(static_cast<std::uint32_t>(pieces_.size()));
    pieces_.emplace_back();
  }
  const std::uint32_t index = free_pieces_.back();
  free_pieces_.pop_back();
  Piece& piece = pieces_[index];
  piece.block = &block;
  piece.bytes = std::min(block.running->sizes.piece(), block.slice_end - block.moved);
  piece.is_written = piece.needs_fence = piece.polls = false;
  piece.hold = Hold::kNone;
  piece.payload = piece.bytes * peers_reached(block);
  block.under_way += piece.payload;
  plan_writes(piece);
  read(index, block.free_at);
  const bool has_flags = block.running->sizes.has_flags();
  if (has_flags) poll(index, block.free_at);
  const Time start = std::exchange(block.free_at, block.free_at + copy_time(piece.cost, *block.definition));
  piece.time = has_flags ? start : block.free_at;
  piece.held = window_share(piece);
  block.window_used += piece.held;
  piece.relays = relays(block.step);
  if (piece.relays) block.window_loading += piece.held;
  block.pieces.push(index);

  block.moved += piece.bytes;
  piece.ends_steps = block.moved == block.step.bytes ? 1 : 0;
  if (piece.ends_steps != 0 && block.ends_pass_early()) {
    piece.ends_steps += block.dropped_steps;
    block.steps_begun += std::exchange(block.dropped_steps, 0);
  }
  if (block.moved == block.slice_end) {
    plan_flags(piece);
    piece.hold = hold_after(piece, block.running->kernel);
    if (piece.hold != Hold::kNone) ++block.waits;
    if (piece.hold == Hold::kUntilFlagged) ++block.drains;
    block.has_slice = false;
    block.has_step = piece.ends_steps == 0;
  }
  move_on(index);
}

void KernelRunner::move_on(std::uint32_t index) {
  const Piece& piece = pieces_[index];
  ThreadBlockState& block = *piece.block;
  if (piece.pending != 0) return;
  if (piece.is_written) {
    count_done(piece);
  } else if (block.running->sizes.has_flags()) {
    write_in_order(block);
  } else {
    write(index);
  }
  retire(block);
}

// The thread block's rate counts from when the data has come.
void KernelRunner::write_in_order(ThreadBlockState& block) {
  while (block.written != block.pieces.size() && pieces_[block.pieces[block.written]].pending == 0) {
    const std::uint32_t index = block.pieces[block.written++];
    Piece& piece = pieces_[index];
    const Time seen = piece.time + (piece.polls ? from_ns(setup_.config.poll_ns) : 0);
    const Time start = std::max(block.writes_at, seen);
    const Time busy = copy_time(piece.cost, *block.definition);
    block.writes_at = start + busy;
    // Under ll, threads spend the rest of that time on their next loads.
    const bool is_ll = block.running->kernel.protocol == Protocol::kLl;
    piece.time = start + (is_ll ? std::llround(static_cast<double>(busy) * setup_.config.ll_share) : busy);
    if (piece.hold == Hold::kUntilWritten) release(block, piece.time);
    write(index);
  }
}

void KernelRunner::write(std::uint32_t index) {
  Piece& piece = pieces_[index];
  piece.is_written = true;
  if (ThreadBlockState& block = *piece.block; piece.relays) {
    if (loads_are_ahead(block)) block.free_at = std::max(block.free_at, piece.time);
    block.window_loading -= piece.held;
  }
  if (setup_.has_bytes && piece.bytes != 0) add_up(piece);
  for (const Operation& op : piece.writes) issue(op, piece.time, Role::kPiece, index);
  piece.pending = static_cast<unsigned>(piece.writes.size());
  if (piece.pending == 0) count_done(piece);
}

void KernelRunner::count_done(const Piece& piece) {
  piece.block->copied += piece.bytes;
  if (piece.payload == 0) return;
  piece.block->delivered += piece.payload;
  piece.block->under_way -= piece.payload;
  recorder_->count_delivery(piece.time, piece.payload);
  has_sent_ = true;
}

void KernelRunner::retire(ThreadBlockState& block) {
  while (!block.pieces.empty() && pieces_[block.pieces.front()].is_written &&
         pieces_[block.pieces.front()].pending == 0) {
    const Piece& piece = pieces_[free_pieces_.emplace_back(block.pieces.pop())];
    block.retired_at = std::max(block.retired_at, piece.time);
    if (block.running->sizes.has_flags()) --block.written;
    if (window_is_full(block)) block.free_at = std::max(block.free_at, block.retired_at);
    block.window_used -= piece.held;
    const Time flagged = block.retired_at + (piece.needs_fence ? from_ns(setup_.config.fence_ns) : 0);
    for (const Operation& flag : piece.flags) issue(flag, flagged);
    for (const Handover& slice : piece.handovers) hand_over(*block.running, slice, flagged);
    if (piece.hold == Hold::kUntilFlagged) release(block, flagged);
    block.running->end = std::max(block.running->end, flagged);
    if (piece.ends_steps == 0) continue;
    block.steps_retired += piece.ends_steps;
    ready_.insert(ready_.end(), block.followers.begin(), block.followers.end());
    block.followers.clear();
  }
}

std::optional<std::uint32_t> KernelRunner::task_of(const Completion& completion) {
  if (static_cast<Role>(completion.id % (1U << kRoleBits)) != Role::kTask) return std::nullopt;
  return static_cast<std::uint32_t>(completion.id >> kRoleBits);
}

void KernelRunner::put_advanced(Time time, std::uint64_t id, unsigned bytes) {
  proxy_.answer(static_cast<std::uint32_t>(id >> kRoleBits) - 1, bytes);
  start_puts(time);
}

// What depends on an operation that has failed stays where it is.
void KernelRunner::complete(const Completion& completion) {
  --outstanding_;
  if (const auto queue = static_cast<unsigned>(completion.id >> kQueueShift); queue != 0)
    stores_.answer(queue - 1);
  const auto role = static_cast<Role>(completion.id % (1U << kRoleBits));
  const auto index = static_cast<std::uint32_t>(completion.id >> kRoleBits);
  if (role == Role::kNone && index != 0) {
    proxy_.end(index - 1);
    start_puts(completion.completed);
  }
  if (is_failure(completion.status)) {
    recorder_->count_failure(completion.completed, completion.status);
    if (role == Role::kNone) return;
    const std::uint32_t task =
        role == Role::kTask ? index
                            : (role == Role::kWait ? waits_[index] : pieces_[index].block)->running->task;
    failed_.try_emplace(task, Failure{completion.completed + recorder_->skipped(), completion.status});
    return;
  }
  recorder_->count_completion(completion.completed);
  if (role == Role::kNone && index != 0) recorder_->measure(completion, completion.issued);
  if (role == Role::kNone) return;
  if (role == Role::kTask) {
    --open_operations_;
    ended_.push_back({index, completion.completed});
    return;
  }
  ThreadBlockState& block = role == Role::kWait ? *waits_[index] : *pieces_[index].block;
  if (role == Role::kWait) {
    waits_.give_back(index);
    release(block, completion.completed + from_ns(setup_.config.poll_ns));
  } else {
    if (!completion.last->is_local()) recorder_->measure(completion, completion.issued);
    Piece& piece = pieces_[index];
    piece.time = std::max(piece.time, completion.completed);
    if (--piece.pending != 0) return;
    move_on(index);
  }
  ready_.push_back(&block);
  const Running* const running = block.running;
  run_blocks();
  if (running->open_blocks == 0) running_.erase(running->place);
}

bool KernelRunner::can_withdraw(Time now) const {
  if (open_operations_ != 0 || !failed_.empty() || !proxy_.is_idle()) return false;
  if (running_.empty()) return next_issue() == kNever;
  const Time first = std::ranges::min_element(running_, {}, &Running::launched)->launched;
  return first > now && next_issue() >= first;
}

void KernelRunner::withdraw() {
  const std::size_t count =
      std::exchange(control_, {}).size() + std::exchange(loads_, {}).size() + stores_.clear();
  issued_ -= count;
  outstanding_ -= count;
  running_.clear();
  waits_ = {};
  pieces_.clear();
  free_pieces_.clear();
}

Peers KernelRunner::awaited_by(std::uint32_t task) const {
  Peers peers;
  for (const Running& running : running_) {
    for (const ThreadBlockState& block : running.blocks) {
      const bool polls = running.sizes.has_flags() && block.written != block.pieces.size();
      if (running.task != task || (block.waits == 0 && !polls)) continue;
      const Peers& own = block.step.from.empty() ? block.step.to : block.step.from;
      peers.insert(peers.end(), own.begin(), own.end());
    }
  }
  std::sort(peers.begin(), peers.end());
  peers.erase(std::unique(peers.begin(), peers.end()), peers.end());
  return peers;
}

}  // namespace flitwise
