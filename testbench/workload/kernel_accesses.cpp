// The loads, stores, flags and credits by which a thread block moves a slice.

#include <algorithm>

#include "models/base/random.h"
#include "testbench/workload/kernel_runner.h"

namespace flitwise {
namespace {

constexpr std::uint64_t kConnections = std::uint64_t{1} << 56;
constexpr std::uint64_t kSlotsStride = std::uint64_t{1} << 32;
constexpr std::uint64_t kOutgoing = kSlotsStride / 2;  // where a slice for another node waits for the NIC
constexpr std::uint64_t kLongestBlock = 32768;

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

// With flags in the data, each piece has a name of its own, unless its slice comes whole.
std::uint64_t data_name(const KernelRunner::ThreadBlockState& block, std::uint32_t key, std::uint64_t slice,
                        bool is_whole = false) {
  constexpr unsigned kSliceBits = 24;
  const std::uint64_t place = block.running->sizes.has_flags() && !is_whole
                                  ? (slice << kSliceBits) + (block.moved - block.slice_start)
                                  : slice;
  return flag_name(block.running->kernel, Meaning::kData, key, place);
}

}  // namespace

bool KernelRunner::peer_reads(const ThreadBlockState& block, GpuId peer) const {
  return setup_.config.peer_reads && !block.running->sizes.has_flags() && !setup_.reach.is_remote(peer);
}

// Payload counts where it crosses the fabric.
std::uint64_t KernelRunner::peers_reached(const ThreadBlockState& block) const {
  const Step& step = block.step;
  const std::uint64_t reached = step.peers_reached(gpu_);
  if (!setup_.config.peer_reads) return reached;
  const auto reading = [&](const Peers& peers) {
    return std::ranges::count_if(peers, [&](GpuId peer) { return peer_reads(block, peer); });
  };
  return reached + (receives(step) ? reading(step.from) : 0) - (sends(step) ? reading(step.to) : 0);
}

// Of the piece that the thread block is at. `peer` is the end of the connection that does not hold the
// buffer.
std::uint64_t KernelRunner::slot_address(const ThreadBlockState& block, GpuId peer, unsigned connection,
                                         std::uint64_t slice) const {
  const ProtocolSizes& sizes = block.running->sizes;
  const std::uint64_t stride = ceil_div(sizes.slice, sizes.piece()) * sizes.wire(sizes.piece());
  const std::uint64_t offset =
      (slice % buffer_slices(*block.running) * stride) + sizes.wire(block.moved - block.slice_start);
  return in_space(block.running->kernel.space,
                  kConnections + (key_of(peer, connection) * kSlotsStride) + offset);
}

// Calls await(name, bytes) for the flags of the next `bytes` of data, and at the start of a slice for its
// credits.
template <class Await>
void KernelRunner::for_each_flag(ThreadBlockState& block, std::uint64_t bytes, Await await) {
  Running& running = *block.running;
  const Step& step = block.step;
  if (receives(step)) {
    for (const GpuId peer : step.from) {
      const std::uint32_t key = key_of(peer, step.from_connection);
      if (!setup_.reach.is_remote(peer)) {
        await(data_name(block, key, running.received[key]), bytes);
      } else if (block.moved == block.slice_start) {
        await(data_name(block, key, running.received[key], true),
              running.sizes.wire(block.slice_end - block.moved));
      }
    }
  }
  if (!sends(step) || block.moved != block.slice_start) return;
  const std::uint64_t slots = buffer_slices(running);
  block.sends_freely = !receives(step) && step.awaits == 0;
  for (const GpuId peer : step.to) {
    const std::uint32_t key = key_of(peer, step.to_connection);
    if (const std::uint64_t slice = running.sent[key]; slice >= slots) {
      await(flag_name(running.kernel, Meaning::kCredit, key, slice - slots), kFlagBytes);
      block.sends_freely = false;
    }
  }
}

void KernelRunner::open_slice(ThreadBlockState& block) {
  const Running& running = *block.running;
  const Step& step = block.step;
  const std::uint64_t most = receives(step) || sends(step)
                                 ? running.sizes.slice_of(step.bytes, running.kernel.halves_steps)
                                 : step.bytes;
  block.slice_start = block.moved;
  block.slice_end = std::min(step.bytes, block.moved + most);
  block.has_slice = true;
  const auto await = [&](std::uint64_t name, std::uint64_t bytes) {
    ++block.waits;
    issue(flag(OpKind::kWait, gpu_, name, bytes), block.free_at, Role::kWait, waits_.take(&block));
  };
  if (block.moved == 0 && step.awaits != 0)
    await(flag_name(running.kernel, Meaning::kOwn, step.awaited), step.awaits * kFlagBytes);
  if (!running.sizes.has_flags()) for_each_flag(block, kFlagBytes, await);
}

void KernelRunner::poll(std::uint32_t index, Time time) {
  Piece& piece = pieces_[index];
  for_each_flag(*piece.block, piece.block->running->sizes.wire(piece.bytes),
                [&](std::uint64_t name, std::uint64_t bytes) {
                  piece.polls = true;
                  ++piece.pending;
                  issue(flag(OpKind::kWait, gpu_, name, bytes), time, Role::kPiece, index);
                });
}

void KernelRunner::read(std::uint32_t index, Time time) {
  Piece& piece = pieces_[index];
  const ThreadBlockState& block = *piece.block;
  Running& running = *block.running;
  const Step& step = block.step;
  const bool accumulates = step.accumulates && step.target;
  const auto is_loaded = [&](GpuId peer) { return step.remote_source || peer_reads(block, peer); };
  const std::span<const GpuId> from =
      step.remote_source ? addressed(step, step.from) : std::span(step.from.data(), step.from.size());
  const auto loads = static_cast<std::size_t>(std::ranges::count_if(from, is_loaded));
  const std::size_t slots = from.size() - loads;
  const std::size_t own = (step.source ? 1 : 0) + (accumulates ? 1 : 0);
  piece.cost = running.sizes.wire(piece.bytes) *
               std::max({std::size_t{1}, loads + slots, addressed(step, step.to).size()});
  if (piece.bytes == 0) return;

  const auto slice_from = [&](GpuId peer) { return running.received[key_of(peer, step.from_connection)]; };
  piece.own_terms.clear();
  if (step.source) piece.own_terms.push_back(*step.source + block.moved);
  if (accumulates) piece.own_terms.push_back(*step.target + block.moved);
  for (const GpuId peer : from) {
    if (!is_loaded(peer))
      piece.own_terms.push_back(slot_address(block, peer, step.from_connection, slice_from(peer)));
  }
  piece.terms.resize(setup_.has_bytes ? (loads + slots + own) * piece.bytes : 0);

  for (std::uint64_t left = (own * piece.bytes) + (slots * running.sizes.wire(piece.bytes)); left != 0;
       ++piece.pending) {
    const std::uint64_t bytes = std::min(left, kLongestBlock);
    issue(bulk_access(OpKind::kLoad, gpu_, piece.own_terms.back(), bytes), time, Role::kPiece, index);
    left -= bytes;
  }

  for (std::size_t term = own + slots; const GpuId peer : from) {
    if (!is_loaded(peer)) continue;
    ++piece.pending;
    issue({.address = step.remote_source ? *step.remote_source + block.moved
                                         : slot_address(block, gpu_, step.from_connection, slice_from(peer)),
           .bytes = piece.bytes,
           .data = setup_.has_bytes ? &piece.terms[term++ * piece.bytes] : nullptr,
           .dst = step.in_switch ? gpu_ : peer,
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
  piece.handovers.clear();
  piece.own_targets.clear();
  if (piece.bytes == 0) return;
  const bool has_flags = sends(step) && running.sizes.has_flags();
  const std::uint64_t bytes = has_flags ? running.sizes.wire(piece.bytes) : piece.bytes;
  piece.sum.resize(setup_.has_bytes ? bytes : 0);
  for (const GpuId peer : addressed(step, step.to)) {
    const std::uint64_t slice = sends(step) ? running.sent[key_of(peer, step.to_connection)] : 0;
    block.needs_fence |= !has_flags;
    const std::uint64_t outgoing = setup_.reach.is_remote(peer) ? kOutgoing : 0;
    if (sends(step) && (outgoing != 0 || peer_reads(block, peer))) {
      piece.own_targets.push_back(slot_address(block, peer, step.to_connection, slice) + outgoing);
      continue;
    }
    const std::uint64_t name = data_name(block, key_of(gpu_, step.to_connection), slice);
    piece.writes.push_back(
        {.address = sends(step) ? slot_address(block, gpu_, step.to_connection, slice)
                                : *step.remote_target + block.moved,
         .bytes = bytes,
         .signal = name,
         .data = piece.sum.data(),
         .dst = step.in_switch ? gpu_ : peer,
         .group = running.kernel.group,
         .kind = step.in_switch ? OpKind::kMulticastStore : OpKind::kStore,
         .flags = {.has_data = setup_.has_bytes, .has_bytes = setup_.has_bytes, .signals = has_flags}});
    // The switch sends the source a copy too.
    if (step.in_switch && has_flags) piece.flags.push_back(flag(OpKind::kWait, gpu_, name, bytes));
  }

  if (step.target) {
    piece.own_targets.push_back(*step.target + block.moved);
    block.needs_fence |= !step.announces_to.empty();
  }
  for (const std::uint64_t address : piece.own_targets)
    piece.writes.push_back(bulk_access(OpKind::kStore, gpu_, address, piece.bytes));
}

// For the last piece of a slice.
void KernelRunner::plan_flags(Piece& piece) const {
  ThreadBlockState& block = *piece.block;
  Running& running = *block.running;
  const Kernel& kernel = running.kernel;
  const Step& step = block.step;
  if (sends(step)) {
    for (const GpuId peer : step.to) {
      const std::uint64_t slice = running.sent[key_of(peer, step.to_connection)]++;
      const std::uint64_t name = data_name(block, key_of(gpu_, step.to_connection), slice, true);
      if (setup_.reach.is_remote(peer)) {
        const std::uint64_t bytes = running.sizes.wire(block.moved - block.slice_start);
        piece.handovers.push_back(
            {{.address = slot_address(block, gpu_, step.to_connection, slice) - bytes,
              .bytes = bytes,
              .signal = name,
              .dst = peer,
              .kind = OpKind::kPut,
              .flags = {.has_data = setup_.has_bytes, .has_bytes = setup_.has_bytes, .signals = true}},
             slot_address(block, peer, step.to_connection, slice) - bytes + kOutgoing});
      } else if (!running.sizes.has_flags()) {
        piece.flags.push_back(flag(OpKind::kStore, peer, name));
      }
    }
  }
  if (piece.ends_steps != 0) {
    for (const GpuId peer : addressed(step, step.announces_to)) {
      piece.flags.push_back(flag(step.in_switch ? OpKind::kMulticastStore : OpKind::kStore,
                                 step.in_switch ? gpu_ : peer,
                                 flag_name(kernel, Meaning::kOwn, step.announced)));
      piece.flags.back().group = kernel.group;
    }
  }
  if (!piece.flags.empty() || !piece.handovers.empty())
    piece.needs_fence = std::exchange(block.needs_fence, false);
  if (!receives(step)) return;
  for (const GpuId peer : step.from) {
    const std::uint64_t slice = running.received[key_of(peer, step.from_connection)]++;
    piece.flags.push_back(
        flag(OpKind::kStore, peer,
             flag_name(kernel, Meaning::kCredit, key_of(gpu_, step.from_connection), slice)));
  }
}

void KernelRunner::hand_over(Running& running, const Handover& slice, Time time) {
  std::vector<std::byte> data(setup_.has_bytes ? slice.put.bytes : 0);
  memory_->read(slice.source, data);
  Operation put = slice.put;
  put.issued = time + from_ns(setup_.config.proxy_ns);
  if (!running.sent_across) running.sent_across = std::make_shared<std::uint64_t>(0);
  proxy_.push(put, std::move(data), running.sent_across);
  start_puts(time);
}

void KernelRunner::start_puts(Time time) {
  while (const std::optional<ProxyQueue::Start> start = proxy_.next())
    issue(start->put, std::max(time, start->put.issued), Role::kNone, start->number + 1);
}

void KernelRunner::add_up(Piece& piece) {
  const std::span<std::byte> sum = std::span(piece.sum).first(piece.bytes);
  for (std::size_t i = 0; i < piece.own_terms.size(); ++i)
    memory_->read(piece.own_terms[i], std::span(piece.terms).subspan(i * piece.bytes, piece.bytes));
  adder_.start(piece.block->running->kernel.type);
  for (std::size_t at = 0; at < piece.terms.size(); at += piece.bytes)
    adder_.add(std::span(piece.terms).subspan(at, piece.bytes));
  adder_.read(sum);
  for (const std::uint64_t address : piece.own_targets) memory_->write(address, sum);
}

}  // namespace flitwise
