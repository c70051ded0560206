#include "testbench/workload/collective_estimate.h"

#include <algorithm>
#include <map>
#include <memory>
#include <queue>
#include <tuple>
#include <unordered_map>
#include <utility>

namespace flitwise {
namespace {

// Takes the thread blocks of all ranks through their steps by the rules of KernelRunner: slices, flags,
// credits, fences and the window. The network tells at once when an access will end, so no access has an
// event of its own.
class KernelDryRun {
 public:
  // Runs the first `most_passes` passes.
  KernelDryRun(const Collective& collective, const KernelConfig& config, FlowNetwork& network,
               std::uint64_t most_passes)
      : config_(&config), network_(&network), sizes_(kernel_for(collective, 0, config).sizes(config)) {
    network.reset(collective.communicator->gpus());
    kernels_.reserve(collective.ranks());
    for (unsigned rank = 0; rank < collective.ranks(); ++rank) {
      Kernel& kernel = kernels_.emplace_back(kernel_for(collective, rank, config));
      if (most_passes < kernel.passes()) kernel.length = most_passes * kernel.chunk_bytes;
      const std::size_t first = blocks_.size();
      for (const ThreadBlock& block : kernel.thread_blocks)
        blocks_.push_back({&kernel, &block, collective.communicator->gpu(rank), to_ns(kernel.launch), first});
    }
  }

  double run(double limit_ns) && {
    for (Cursor& block : blocks_) wake(&block, block.free_at);
    while (!events_.empty() && end_ < limit_ns) {
      const Event event = events_.top();
      events_.pop();
      end_ = std::max(end_, now_ = event.time);
      if (event.action == Action::kAdvance) {
        event.block->is_scheduled = false;
        advance(*event.block);
      } else if (event.action == Action::kWrite) {
        write(*event.block);
      } else {
        send_flags(*event.block, *event.chunk, event.slice_bytes, event.action == Action::kFlagAndAnnounce);
      }
    }
    return end_;
  }

 private:
  static constexpr std::uint64_t kBatches = 8;

  struct Cursor;

  // The times at which flags land, in order.
  struct Arrivals {
    std::vector<double> times;
    Cursor* waiter = nullptr;
  };
  struct Connection {
    Arrivals data;
    Arrivals credits;
    std::size_t sent = 0;
    std::size_t received = 0;
  };
  // The part of a step that one pass moves.
  struct Chunk {
    Step step;
    std::uint64_t pass;
    std::vector<Connection*> from{};
    std::vector<Connection*> to{};
  };
  struct Batch {
    std::shared_ptr<const Chunk> chunk;
    std::uint64_t bytes;
    std::uint64_t cost;  // of the window
    bool ends_slice;
    bool ends_step;
    bool fences;
    bool holds;
    double retired = 0;
  };
  struct Cursor {
    const Kernel* kernel;
    const ThreadBlock* definition;
    GpuId gpu;
    double free_at;
    std::size_t first_of_kernel;  // among all thread blocks
    std::shared_ptr<const Chunk> chunk{};
    std::uint64_t steps_begun = 0;
    std::uint64_t moved = 0;
    std::uint64_t slice_end = 0;
    bool has_slice = false;
    bool is_scheduled = false;

    bool is_held = false;          // by the end of a slice or a step
    std::vector<Batch> batches{};  // in the window
    std::size_t written = 0;       // of those
    std::uint64_t window_used = 0;
    double writes_at = 0;
    double landed = 0;
    double retired = 0;
    Arrivals steps{};  // that have retired
    std::uint64_t slice_written = 0;
  };
  enum class Action : std::uint8_t { kAdvance, kWrite, kFlag, kFlagAndAnnounce };
  struct Event {
    double time;
    std::uint64_t order;
    Cursor* block;
    Action action;
    std::shared_ptr<const Chunk> chunk{};  // of flags
    std::uint64_t slice_bytes = 0;
    bool operator>(const Event& other) const {
      return std::tie(time, order) > std::tie(other.time, other.order);
    }
  };

  void wake(Cursor* block, double time) {
    if (block != nullptr && !std::exchange(block->is_scheduled, true))
      events_.push({std::max(time, now_), order_++, block, Action::kAdvance});
  }

  void land(Arrivals& arrivals, double time) {
    arrivals.times.push_back(time);
    wake(std::exchange(arrivals.waiter, nullptr), now_);
  }

  Connection* connection(GpuId sender, GpuId receiver, unsigned number) {
    return &connections_[(std::uint64_t{sender} << 44) | (std::uint64_t{receiver} << 24) | number];
  }

  bool begin_step(Cursor& block) {
    if (block.steps_begun == block.definition->steps * block.kernel->passes()) return false;
    Chunk chunk{block.definition->step_at(block.steps_begun % block.definition->steps),
                block.steps_begun / block.definition->steps};
    Step& step = chunk.step;
    const std::uint64_t most = block.kernel->chunk_bytes;
    step.bytes = std::min(most, step.bytes - std::min(step.bytes, chunk.pass * most));
    if (step.bytes != 0 && !step.remote_source) {
      for (const GpuId peer : step.from)
        chunk.from.push_back(connection(peer, block.gpu, step.from_connection));
    }
    if (step.bytes != 0 && !step.remote_target) {
      for (const GpuId peer : step.to) chunk.to.push_back(connection(block.gpu, peer, step.to_connection));
    }
    block.chunk = std::make_shared<const Chunk>(std::move(chunk));
    block.moved = 0;
    ++block.steps_begun;
    return true;
  }

  void poll(Cursor& block, double seen) const {
    if (sizes_.has_flags()) {
      block.writes_at = std::max(block.writes_at, seen + network_->local_ns() + config_->poll_ns);
    } else {
      block.free_at = std::max(block.free_at, seen) + network_->local_ns() + config_->poll_ns;
    }
  }

  // Returns false while a flag that the slice needs has not been sent.
  bool open_slice(Cursor& block) {
    const Chunk& chunk = *block.chunk;
    std::optional<double> seen;
    const auto await = [&](Arrivals& arrivals, std::size_t index) {
      if (index >= arrivals.times.size()) {
        arrivals.waiter = &block;
        return false;
      }
      seen = std::max(seen.value_or(0), arrivals.times[index]);
      return true;
    };
    if (const auto after = chunk.step.after; after && block.moved == 0) {
      Cursor& leader = blocks_[block.first_of_kernel + after->thread_block];
      if (!await(leader.steps, (chunk.pass * leader.definition->steps) + after->step)) return false;
    }
    for (unsigned flag = block.moved == 0 ? chunk.step.awaits : 0; flag != 0; --flag) {
      if (!await(barriers_[{block.gpu, chunk.step.awaited, chunk.pass}], flag - 1)) return false;
    }
    const auto slots = static_cast<std::size_t>(config_->slots);
    for (Connection* from : chunk.from) {
      if (!await(from->data, from->received)) return false;
    }
    for (Connection* to : chunk.to) {
      if (!sizes_.has_flags() && to->sent >= slots && !await(to->credits, to->sent - slots)) return false;
    }
    for (Connection* from : chunk.from) ++from->received;
    for (Connection* to : chunk.to) ++to->sent;
    if (seen) poll(block, *seen);
    const bool is_connected = !chunk.from.empty() || !chunk.to.empty();
    block.slice_end =
        is_connected ? std::min(chunk.step.bytes, block.moved + slice_bytes(block)) : chunk.step.bytes;
    block.has_slice = true;
    return true;
  }

  // With flags in the data, a slice here is a few pieces, and needs no credit.
  std::uint64_t slice_bytes(const Cursor& block) const {
    const std::uint64_t bytes = block.chunk->step.bytes;
    if (!sizes_.has_flags()) return sizes_.slice_of(bytes, block.kernel->halves_steps);
    return ceil_div(bytes, kBatches * sizes_.piece()) * sizes_.piece();
  }

  bool peer_reads(const Cursor& block, GpuId peer) const {
    return config_->peer_reads && !sizes_.has_flags() && !network_->is_remote(block.gpu, peer);
  }

  bool window_is_full(const Cursor& block) const {
    return block.window_used >= block.definition->window(*config_);
  }

  void advance(Cursor& block) {
    while (!block.is_held && (block.chunk || begin_step(block)) && (block.has_slice || open_slice(block))) {
      for (; window_is_full(block); --block.written) {
        if (block.written == 0) return;
        block.free_at = std::max(block.free_at, block.batches.front().retired);
        block.window_used -= block.batches.front().cost;
        block.batches.erase(block.batches.begin());
      }
      if (block.free_at > now_) {
        wake(&block, block.free_at);
        return;
      }
      read(block);
    }
  }

  // A batch is some pieces, few enough for a slice and the window to hold several batches.
  void read(Cursor& block) {
    const Chunk& chunk = *block.chunk;
    const Step& step = chunk.step;
    const std::uint64_t fan =
        step.in_switch && step.remote_source
            ? 1
            : std::max({std::size_t{1}, step.from.size(), step.in_switch ? 1 : step.to.size()});
    const std::uint64_t pieces =
        std::min(step.bytes / 2, block.definition->window(*config_) / fan) / kBatches / sizes_.piece();
    const std::uint64_t bytes =
        std::min(std::max<std::uint64_t>(1, pieces) * sizes_.piece(), block.slice_end - block.moved);
    const std::uint64_t cost = sizes_.wire(bytes) * fan;

    const double copy_ns = static_cast<double>(cost) / block.definition->gbyte_per_s;
    block.free_at = now_ + copy_ns;
    const bool pulls = step.remote_source || (!chunk.from.empty() && peer_reads(block, step.from.front()));
    const std::uint64_t local =
        (step.source ? bytes : 0) + (pulls ? 0 : chunk.from.size() * sizes_.wire(bytes));
    double ready = local != 0 ? network_->local_access(block.gpu, local, now_) : now_;
    for (std::size_t i = 0; pulls && bytes != 0 && i < step.from.size() && (i == 0 || !step.in_switch); ++i)
      ready = std::max(ready, network_
                                  ->access(step.in_switch ? OpKind::kReduceLoad : OpKind::kLoad, block.gpu,
                                           step.from[i], bytes, now_)
                                  .answered);
    block.writes_at = std::max(block.writes_at, ready);
    block.writes_at =
        sizes_.has_flags() ? block.writes_at + copy_ns : std::max(block.writes_at, block.free_at);
    const double early_ns = block.kernel->protocol == Protocol::kLl
                                ? (1 - config_->ll_share) * copy_ns / std::max<double>(1, pieces)
                                : 0;
    events_.push({block.writes_at - early_ns, order_++, &block, Action::kWrite});

    block.moved += bytes;
    block.window_used += cost;
    block.has_slice = block.moved != block.slice_end;
    const bool ends_step = block.moved == step.bytes;
    const bool holds = sizes_.has_flags() ? ends_step
                                          : !block.has_slice && bytes != 0 &&
                                                (!chunk.to.empty() || !step.announces_to.empty());
    block.is_held = holds && (sizes_.has_flags() || !block.kernel->fills_gaps);
    block.batches.push_back(
        {block.chunk, bytes, cost, !block.has_slice, ends_step, holds && !sizes_.has_flags(), block.is_held});
    if (ends_step) block.chunk.reset();
  }

  void write(Cursor& block) {
    Batch& batch = block.batches[block.written++];
    const Step& step = batch.chunk->step;
    block.retired = std::max(block.retired, now_);
    bool keeps = false;
    for (std::size_t i = 0; batch.bytes != 0 && i < step.to.size() && (i == 0 || !step.in_switch); ++i) {
      if (!batch.chunk->to.empty() &&
          (peer_reads(block, step.to[i]) || network_->is_remote(block.gpu, step.to[i]))) {
        keeps = true;
        continue;
      }
      const auto [landed, answered] =
          network_->access(step.in_switch ? OpKind::kMulticastStore : OpKind::kStore, block.gpu, step.to[i],
                           sizes_.wire(batch.bytes), now_);
      block.landed = std::max(block.landed, landed);
      block.retired = std::max(block.retired, answered);
    }
    if ((step.target || keeps) && batch.bytes != 0)
      block.retired = std::max(block.retired, network_->local_access(block.gpu, batch.bytes, now_));
    batch.retired = block.retired;
    block.slice_written += batch.bytes;
    if (batch.ends_step) land(block.steps, block.retired);
    end_ = std::max(end_, block.retired);
    if (batch.ends_slice) end_slice(block, batch);
    batch.chunk.reset();
    if (window_is_full(block)) wake(&block, now_);
  }

  // Flags are sent in an event of their own, since they wait for what the links hold at that time.
  void end_slice(Cursor& block, const Batch& batch) {
    const Chunk& chunk = *batch.chunk;
    for (std::size_t i = 0; sizes_.has_flags() && i < chunk.to.size(); ++i) {
      if (!network_->is_remote(block.gpu, chunk.step.to[i])) land(chunk.to[i]->data, block.landed);
    }
    const bool announces = batch.ends_step && !chunk.step.announces_to.empty();
    const double flagged = block.retired + (batch.fences ? config_->fence_ns : 0);
    if (batch.holds) {
      const bool awaits_stores =
          block.kernel->protocol != Protocol::kLl && !(sizes_.has_flags() && chunk.to.empty());
      block.is_held = false;
      wake(&block, block.free_at = std::max(block.free_at, awaits_stores ? flagged : now_));
    }
    events_.push({flagged, order_++, &block, announces ? Action::kFlagAndAnnounce : Action::kFlag,
                  batch.chunk, std::exchange(block.slice_written, 0)});
  }

  void send_flags(const Cursor& block, const Chunk& chunk, std::uint64_t slice_bytes, bool announces) {
    const Step& step = chunk.step;
    const auto at = [&](GpuId peer) { return now_ + network_->flag_ns(block.gpu, peer, now_); };
    for (std::size_t i = 0; i < chunk.to.size(); ++i) {
      if (network_->is_remote(block.gpu, step.to[i])) {
        const auto put =
            network_->access(OpKind::kPut, block.gpu, step.to[i], sizes_.wire(slice_bytes), now_);
        land(chunk.to[i]->data, put.landed + config_->proxy_ns);
      } else if (!sizes_.has_flags()) {
        land(chunk.to[i]->data, at(step.to[i]));
      }
    }
    for (std::size_t i = 0; !sizes_.has_flags() && i < chunk.from.size(); ++i)
      land(chunk.from[i]->credits, at(step.from[i]));
    if (!announces) return;
    for (const GpuId peer : step.announces_to) land(barriers_[{peer, step.announced, chunk.pass}], at(peer));
    // The switch sends the source a copy too.
    if (step.in_switch)
      land(barriers_[{block.gpu, step.announced, chunk.pass}], at(step.announces_to.front()));
  }

  const KernelConfig* config_;
  FlowNetwork* network_;
  ProtocolSizes sizes_;
  std::vector<Kernel> kernels_;
  std::vector<Cursor> blocks_;
  std::unordered_map<std::uint64_t, Connection> connections_;
  std::map<std::tuple<GpuId, std::uint64_t, std::uint64_t>, Arrivals> barriers_;  // by GPU, name and pass
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::uint64_t order_ = 0;
  double now_ = 0;
  double end_ = 0;
};

}  // namespace

// A long vector is not run to its end. Each further pass takes as long as those of a sample's second half,
// and no less than the busiest part of the fabric needs for it.
double estimate_ns(const Collective& collective, const KernelConfig& config, FlowNetwork& network,
                   double limit_ns) {
  const auto run = [&](std::uint64_t passes) {
    return KernelDryRun(collective, config, network, passes).run(limit_ns);
  };
  const Kernel kernel = kernel_for(collective, 0, config);
  // Every pass of a ring takes many steps, and so reaches the steady state by itself.
  const bool is_ring = collective.algorithm == Algorithm::kRing && !has_root(collective.kind);
  const std::uint64_t half = is_ring && collective.ranks() > 4 ? 1 : 4;
  if (kernel.passes() <= 3 * half) return run(kernel.passes());
  const double first_ns = run(half);
  if (first_ns >= limit_ns) return first_ns;
  const double both_ns = run(2 * half);
  const double halves =
      static_cast<double>(Extent{0, collective.longest_step()}.part(0, collective.channels(config)).bytes) /
      static_cast<double>(kernel.chunk_bytes * half);
  return both_ns + ((halves - 2) * std::max(both_ns - first_ns, network.busiest_ns() / 2));
}

}  // namespace flitwise
