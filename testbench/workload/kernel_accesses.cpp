// The loads, stores, flags and credits by which a thread block moves a slice.

#include <algorithm>

#include "models/base/random.h"
#include "testbench/workload/kernel_runner.h"

namespace flitwise {
namespace {

constexpr std::uint64_t kConnections = std::uint64_t{1} << 56;
constexpr std::uint64_t kSlotsStride = std::uint64_t{1} << 32;
constexpr std::uint64_t kLongestBlock = 32768;
// Of the longest slice: a step below this is not split in two.
constexpr std::uint64_t kLeastSliceShare = 16;

enum class Meaning : std::uint8_t { kData, kCredit, kOwn };

std::uint32_t key_of(GpuId peer, unsigned connection) { return (peer * kMostConnections) + connection; }

// `subject` is the connection with the GPU that stores the flag, or the name that a step gives.
std::uint64_t flag_name(const Kernel& kernel, Meaning meaning, std::uint64_t subject,
                        std::uint64_t slice = 0) {
  return mix(mix(mix((kernel.name << 2) + static_cast<std::uint64_t>(meaning)) + subject) + slice);
}

Operation bulk_access(OpKind kind, GpuId gpu, std::uint64_t address, std::uint64_t bytes) {
  return {.address = address, .bytes = bytes, .dst = gpu, .kind = kind, .flags = {.is_block = true}};
}

bool receives(const Step& step) { return !step.from.empty() && !step.remote_source; }
bool sends(const Step& step) { return !step.to.empty() && !step.remote_target; }

// The peers that get an access each.
std::span<const GpuId> addressed(const Step& step, const Peers& peers) {
  return {peers.data(), step.in_switch ? std::min<std::size_t>(1, peers.size()) : peers.size()};
}

// With two slices, a receiver works on one while the flag of the other waits for its fence.
std::uint64_t slice_of(const Step& step, const ProtocolSizes& sizes) {
  if (!receives(step) && !sends(step)) return step.bytes;
  if (sizes.has_flags()) return sizes.slice;
  const std::uint64_t half = ceil_div(step.bytes, 2 * sizes.piece()) * sizes.piece();
  return std::clamp(half, sizes.slice / kLeastSliceShare, sizes.slice);
}

}  // namespace

// Of the piece that the thread block is at.
std::uint64_t KernelRunner::slot_address(const ThreadBlockState& block, GpuId sender, unsigned connection,
                                         std::uint64_t slice) const {
  const ProtocolSizes& sizes = block.running->sizes;
  const std::uint64_t stride = ceil_div(sizes.slice, sizes.piece()) * ProtocolSizes::kPieceWireBytes;
  const std::uint64_t offset =
      (slice % buffer_slices(*block.running) * stride) + sizes.wire(block.moved - block.slice_start);
  return in_space(block.running->kernel.space,
                  kConnections + (key_of(sender, connection) * kSlotsStride) + offset);
}

void KernelRunner::await(ThreadBlockState& block, std::uint64_t name, std::uint64_t bytes) {
  ++block.waits;
  issue(flag(OpKind::kWait, gpu_, name, bytes), block.free_at, Role::kWait, waits_.take(&block));
}

void KernelRunner::open_slice(ThreadBlockState& block) {
  Running& running = *block.running;
  const Step& step = block.step;
  block.slice_start = block.moved;
  block.slice_end = std::min(step.bytes, block.moved + slice_of(step, running.sizes));
  block.has_slice = true;
  if (block.moved == 0 && step.awaits != 0)
    await(block, flag_name(running.kernel, Meaning::kOwn, step.awaited), step.awaits * kFlagBytes);
  if (receives(step)) {
    const std::uint64_t bytes =
        running.sizes.has_flags() ? running.sizes.wire(block.slice_end - block.moved) : kFlagBytes;
    for (const GpuId peer : step.from) {
      const std::uint32_t key = key_of(peer, step.from_connection);
      await(block, flag_name(running.kernel, Meaning::kData, key, running.received[key]), bytes);
    }
  }
  if (!sends(step)) return;
  const std::uint64_t slots = buffer_slices(running);
  for (const GpuId peer : step.to) {
    const std::uint32_t key = key_of(peer, step.to_connection);
    if (const std::uint64_t slice = running.sent[key]; slice >= slots)
      await(block, flag_name(running.kernel, Meaning::kCredit, key, slice - slots), kFlagBytes);
  }
  block.sends_freely = block.waits == 0;
}

// Data that came with its flags was read by the wait, and the source beside it: those reads take memory
// bandwidth, and hold nothing up.
void KernelRunner::read(std::uint32_t index, Time time) {
  Piece& piece = pieces_[index];
  const ThreadBlockState& block = *piece.block;
  Running& running = *block.running;
  const Step& step = block.step;
  const bool accumulates = step.accumulates && step.target;
  const std::size_t loads = step.remote_source ? addressed(step, step.from).size() : 0;
  const std::size_t slots = receives(step) ? step.from.size() : 0;
  const std::size_t own = (step.source ? 1 : 0) + (accumulates ? 1 : 0);
  piece.cost = running.sizes.wire(piece.bytes) *
               std::max({std::size_t{1}, loads + slots, addressed(step, step.to).size()});
  if (piece.bytes == 0) return;

  piece.terms.resize(setup_.has_bytes ? (loads + slots + own) * piece.bytes : 0);
  std::byte* term = piece.terms.data();
  std::uint64_t address = 0;
  const auto read_own = [&](std::uint64_t place) {
    address = place;
    if (setup_.has_bytes) memory_->read(place, {std::exchange(term, term + piece.bytes), piece.bytes});
  };
  if (step.source) read_own(*step.source + block.moved);
  if (accumulates) read_own(*step.target + block.moved);
  for (std::size_t i = 0; i < slots; ++i)
    read_own(slot_address(block, step.from[i], step.from_connection,
                          running.received[key_of(step.from[i], step.from_connection)]));

  const Role role = slots == 0 || !running.sizes.has_flags() ? Role::kPiece : Role::kNone;
  for (std::uint64_t left = (own * piece.bytes) + (slots * running.sizes.wire(piece.bytes)); left != 0;) {
    const std::uint64_t bytes = std::min(left, kLongestBlock);
    issue(bulk_access(OpKind::kLoad, gpu_, address, bytes), time, role, index);
    if (role == Role::kPiece) ++piece.pending;
    left -= bytes;
  }

  for (std::size_t i = 0; i < loads; ++i, ++piece.pending) {
    issue({.address = *step.remote_source + block.moved,
           .bytes = piece.bytes,
           .data = setup_.has_bytes ? term + (i * piece.bytes) : nullptr,
           .dst = step.in_switch ? gpu_ : step.from[i],
           .group = running.kernel.group,
           .kind = step.in_switch ? OpKind::kReduceLoad : OpKind::kLoad,
           .type = running.kernel.type,
           .flags = {.has_data = setup_.has_bytes, .has_bytes = setup_.has_bytes}},
          time, Role::kPiece, index);
  }
}

void KernelRunner::plan_writes(Piece& piece) {
  ThreadBlockState& block = *piece.block;
  Running& running = *block.running;
  const Step& step = block.step;
  piece.writes.clear();
  piece.flags.clear();
  piece.target.reset();
  if (piece.bytes == 0) return;
  const bool has_flags = sends(step) && running.sizes.has_flags();
  const std::uint64_t bytes = has_flags ? running.sizes.wire(piece.bytes) : piece.bytes;
  piece.sum.resize(setup_.has_bytes ? bytes : 0);
  for (const GpuId peer : addressed(step, step.to)) {
    const std::uint64_t slice = sends(step) ? running.sent[key_of(peer, step.to_connection)] : 0;
    piece.writes.push_back(
        {.address = sends(step) ? slot_address(block, gpu_, step.to_connection, slice)
                                : *step.remote_target + block.moved,
         .bytes = bytes,
         .signal = flag_name(running.kernel, Meaning::kData, key_of(gpu_, step.to_connection), slice),
         .data = piece.sum.data(),
         .dst = step.in_switch ? gpu_ : peer,
         .group = running.kernel.group,
         .kind = step.in_switch ? OpKind::kMulticastStore : OpKind::kStore,
         .flags = {.has_data = setup_.has_bytes, .has_bytes = setup_.has_bytes, .signals = has_flags}});
    block.needs_fence = block.needs_fence || !has_flags;
  }

  if (!step.target) return;
  piece.target = *step.target + block.moved;
  piece.writes.push_back(bulk_access(OpKind::kStore, gpu_, *piece.target, piece.bytes));
}

// For the last piece of a slice.
void KernelRunner::plan_flags(Piece& piece) const {
  ThreadBlockState& block = *piece.block;
  Running& running = *block.running;
  const Kernel& kernel = running.kernel;
  const Step& step = block.step;
  if (sends(step)) {
    std::uint64_t name = 0;
    for (const GpuId peer : step.to) {
      name = flag_name(kernel, Meaning::kData, key_of(gpu_, step.to_connection),
                       running.sent[key_of(peer, step.to_connection)]++);
      if (!running.sizes.has_flags()) piece.flags.push_back(flag(OpKind::kStore, peer, name));
    }
    // The switch sends the source a copy too.
    if (step.in_switch && running.sizes.has_flags())
      piece.flags.push_back(
          flag(OpKind::kWait, gpu_, name, running.sizes.wire(block.slice_end - block.slice_start)));
  }
  if (piece.ends_steps != 0) {
    for (const GpuId peer : addressed(step, step.announces_to)) {
      piece.flags.push_back(flag(step.in_switch ? OpKind::kMulticastStore : OpKind::kStore,
                                 step.in_switch ? gpu_ : peer,
                                 flag_name(kernel, Meaning::kOwn, step.announced)));
      piece.flags.back().group = kernel.group;
    }
  }
  if (!piece.flags.empty()) piece.needs_fence = std::exchange(block.needs_fence, false);
  if (!receives(step)) return;
  for (const GpuId peer : step.from) {
    const std::uint64_t slice = running.received[key_of(peer, step.from_connection)]++;
    piece.flags.push_back(
        flag(OpKind::kStore, peer,
             flag_name(kernel, Meaning::kCredit, key_of(gpu_, step.from_connection), slice)));
  }
}

void KernelRunner::add_up(Piece& piece) {
  const std::span<std::byte> sum = std::span(piece.sum).first(piece.bytes);
  adder_.start(piece.block->running->kernel.type);
  for (std::size_t at = 0; at < piece.terms.size(); at += piece.bytes)
    adder_.add(std::span(piece.terms).subspan(at, piece.bytes));
  adder_.read(sum);
  if (piece.target) memory_->write(*piece.target, sum);
}

}  // namespace flitwise
