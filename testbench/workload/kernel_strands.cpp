#include "testbench/workload/kernel_strands.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "models/base/random.h"

namespace flitwise {
namespace {

constexpr double kRingGrains = 8;  // of a pass

using Members = KernelStrands::Members;
using BlockState = KernelRunner::ThreadBlockState;

const Kernel& kernel_of(const Members& members) { return members.front().block->running->kernel; }

// The pass and the step that a thread block is at.
std::uint64_t pass_of(const BlockState& block) { return (block.steps_begun - 1) / block.definition->steps; }
unsigned step_of(const BlockState& block) { return (block.steps_begun - 1) % block.definition->steps; }

// What counts as progress: payload, or in a strand that has none the bytes that it copies.
double progress_of(const Members& members, bool has_payload) {
  double bytes = 0;
  for (const auto& [gpu, block] : members)
    bytes += static_cast<double>(has_payload ? block->delivered : block->copied);
  return bytes;
}

// In steps, of the thread blocks that have delivered anything or are to.
double spread_of(const Members& members, bool in_passes) {
  double least = std::numeric_limits<double>::max();
  double sum = 0;
  double count = 0;
  for (const auto& [gpu, block] : members) {
    if (block->delivered == 0 || block->has_ended) continue;
    const double steps = static_cast<double>(block->steps_begun - 1) +
                         (static_cast<double>(block->moved) / std::max<double>(1, block->step.bytes));
    const double place = in_passes ? steps / block->definition->steps : steps;
    least = std::min(least, place);
    sum += place;
    ++count;
  }
  return count == 0 ? 0 : (sum / count) - least;
}

// Every step of every member loses the same length, from passes that none has begun.
Strand by_passes(const Members& members) {
  const Kernel& kernel = kernel_of(members);
  std::uint64_t first_pass = UINT64_MAX;
  std::uint64_t last_pass = 0;
  bool repeats_by_slice = !members.front().block->running->sizes.has_flags();
  for (const auto& [gpu, block] : members) {
    first_pass = std::min(first_pass, pass_of(*block));
    if (!block->definition->runs_ahead) last_pass = std::max(last_pass, pass_of(*block));
    repeats_by_slice = repeats_by_slice && block->definition->steps == 1;
  }
  const std::uint64_t dropped = members.front().block->dropped_length;
  std::uint64_t shortest = UINT64_MAX;
  std::uint64_t payload = 0;  // for a byte of length
  std::uint64_t copies = 0;
  for (const auto& [gpu, block] : members) {
    for (unsigned index = 0; index < block->definition->steps; ++index) {
      const Step step = block->definition->step_at(index);
      const std::uint64_t length = step.bytes / step.weight;
      if (length <= dropped + (first_pass * kernel.chunk_bytes)) continue;
      shortest = std::min(shortest, length);
      payload += step.weight * step.peers_reached(gpu);
      copies += step.weight;
    }
  }
  Strand strand{.done = progress_of(members, payload != 0)};
  if (copies == 0) return strand;
  const auto density = static_cast<double>(payload != 0 ? payload : copies);
  const auto chunk = static_cast<double>(kernel.chunk_bytes);
  // If all that is dropped is whole passes, the last pass is as long as it would have been.
  const std::uint64_t whole_passes = shortest / kernel.chunk_bytes;
  const double room = ((static_cast<double>(whole_passes) - static_cast<double>(last_pass + 1)) * chunk) -
                      static_cast<double>(dropped);
  strand.room = density * std::max(0.0, room);
  // In a ring, each step of a very short pass would wait for the last.
  strand.grain = density * (kernel.shape == Kernel::Shape::kRing ? chunk / kRingGrains : 1);
  strand.period =
      density *
      (repeats_by_slice ? std::min<double>(chunk, members.front().block->running->sizes.slice) : chunk);
  strand.spread = density * chunk * spread_of(members, true);
  strand.drop = [members, density, payload, copies](double bytes) {
    const std::uint64_t length = std::llround(bytes / density);
    for (const auto& [gpu, block] : members) block->dropped_length += length;
    members.front().block->delivered += length * payload;
    members.front().block->copied += length * copies;
    return length * payload;
  };
  return strand;
}

// The payload of the last steps that are left of a ring's pass, but for the very last, which sends nothing.
std::uint64_t drop_ring_steps(const Members& members, unsigned count) {
  std::uint64_t payload = 0;
  for (const auto& [gpu, block] : members) {
    std::uint64_t own = 0;
    for (unsigned left = count; left != 0; --left) {
      const Step step =
          block->step_in_pass(block->definition->steps - 1 - ++block->dropped_steps, pass_of(*block));
      own += step.bytes * step.peers_reached(gpu);
    }
    block->delivered += own;
    payload += own;
  }
  return payload;
}

// All ranks end their pass the same number of steps early. Its first step waits for nobody, and is no
// measure.
Strand by_ring_steps(const Members& members, std::uint64_t& stage) {
  const BlockState& first = *members.front().block;
  unsigned last_step = 0;
  double step_bytes = 0;
  bool is_within = true;
  for (const auto& [gpu, block] : members) {
    last_step = std::max(last_step, step_of(*block));
    step_bytes += static_cast<double>(block->step_in_pass(0, pass_of(first)).bytes);
    is_within = is_within && pass_of(*block) == pass_of(first) && step_of(*block) != 0;
  }
  stage = mix(stage + (is_within ? 1 + pass_of(first) : 0));
  const unsigned end = first.definition->steps - 1 - first.dropped_steps;
  if (!is_within || last_step >= end || step_bytes == 0) return {.done = progress_of(members, true)};
  return {.done = progress_of(members, true),
          .room = step_bytes * (end - last_step - 1),
          .grain = step_bytes,
          .period = step_bytes,
          .spread = step_bytes * spread_of(members, false),
          .drop = [members, step_bytes](double bytes) {
            return drop_ring_steps(members, std::lround(bytes / step_bytes));
          }};
}

// The thread blocks lose their last steps in turn, those with the most left first.
std::uint64_t drop_tokens(const Members& members, double bytes) {
  const auto left = [](const KernelStrands::Member& member) {
    return member.block->definition->steps - member.block->dropped_steps - member.block->steps_begun;
  };
  std::uint64_t payload = 0;
  for (std::uint64_t last = 0; static_cast<double>((2 * payload) + last) < 2 * bytes;) {
    const auto& member = *std::ranges::max_element(members, {}, left);
    if (left(member) == 0) break;
    BlockState& block = *member.block;
    const Step step = block.definition->step_at(block.definition->steps - ++block.dropped_steps);
    last = step.bytes * step.peers_reached(member.gpu);
    block.delivered += last;
    payload += last;
  }
  return payload;
}

// All its payload, but for so many of its longest step.
double droppable_payload(const KernelStrands::Member& member, unsigned kept) {
  std::uint64_t sum = 0;
  std::uint64_t most = 0;
  for (unsigned index = 0; index < member.block->definition->steps; ++index) {
    const Step step = member.block->definition->step_at(index);
    const std::uint64_t payload = step.bytes * step.peers_reached(member.gpu);
    sum += payload;
    most = std::max(most, payload);
  }
  return static_cast<double>(sum) - static_cast<double>(kept * most);
}

Strand by_tokens(const Members& members) {
  double room = 0;
  for (const KernelStrands::Member& member : members) {
    BlockState& block = *member.block;
    // The step in hand and one more stay: the ranks' ends are what the result is made of.
    if (!block.droppable) block.droppable = droppable_payload(member, 2);
    room += std::max(0.0, *block.droppable - static_cast<double>(block.delivered + block.under_way));
  }
  return {.done = progress_of(members, true), .room = room, .drop = [members](double bytes) {
            return drop_tokens(members, bytes);
          }};
}

std::uint64_t drop_last_round(const Members& members) {
  std::uint64_t payload = 0;
  for (const auto& [gpu, block] : members) {
    for (unsigned left = block->definition->steps / kernel_of(members).rounds; left != 0; --left) {
      const Step step = block->definition->step_at(block->definition->steps - ++block->dropped_steps);
      block->delivered += step.bytes * step.peers_reached(gpu);
      payload += step.bytes * step.peers_reached(gpu);
    }
  }
  return payload;
}

// All thread blocks lose the same last rounds.
Strand by_rounds(const Members& members) {
  const unsigned rounds = kernel_of(members).rounds;
  const auto rounds_in = [&](const BlockState& block, std::uint64_t steps) {
    return static_cast<double>(steps) * rounds / block.definition->steps;
  };
  double payload = 0;
  double last = 0;
  for (const KernelStrands::Member& member : members) {
    if (!member.block->droppable) member.block->droppable = droppable_payload(member, 0);
    payload += *member.block->droppable;
    last = std::max(last, rounds_in(*member.block, member.block->steps_begun + member.block->dropped_steps));
  }
  const double round = payload / rounds;
  if (round == 0) return {};
  return {.done = progress_of(members, true),
          .room = round * std::max(0.0, rounds - std::ceil(last) - 1),
          .grain = round,
          .period = round,
          .drop = [members, round](double bytes) {
            std::uint64_t dropped = 0;
            for (auto left = std::lround(bytes / round); left != 0; --left)
              dropped += drop_last_round(members);
            return dropped;
          }};
}

// Its stores need no credits and carry no flags, so it just goes on further ahead.
Strand by_bytes(const KernelStrands::Member& member) {
  BlockState& block = *member.block;
  const std::uint64_t piece = block.running->sizes.piece();
  const std::uint64_t pieces = block.has_slice ? (block.slice_end - block.moved) / piece : 0;
  return {.done = static_cast<double>(block.copied),
          .room = pieces > 1 ? static_cast<double>((pieces - 1) * piece) : 0,
          .grain = static_cast<double>(piece),
          .drop = [&block, gpu = member.gpu](double amount) {
            const std::uint64_t bytes =
                std::min<std::uint64_t>(std::llround(amount), block.slice_end - block.moved - 1);
            block.moved += bytes;
            block.copied += bytes;
            return bytes * block.step.peers_reached(gpu);
          }};
}

// Thread blocks fill their buffers in bursts, but the NICs drain them evenly, and share out their rate anew
// when some end early.
Strand by_network_bytes(const Strand& by_payload, const Members& members) {
  const double share = kernel_of(members).network_share;
  double done = 0;
  ProxyQueue::Counter any;
  for (const auto& [gpu, block] : members) {
    const ProxyQueue::Counter& own = block->running->sent_across;
    if (own && own != any) done += static_cast<double>(*(any = own));
  }
  if (!any || !by_payload.drop) return {.done = done};
  return {.done = done,
          .room = share * by_payload.room,
          .grain = share * by_payload.grain,
          .period = share * by_payload.period,
          .drop = [drop = by_payload.drop, share, any](double bytes) {
            *any += std::llround(bytes);
            return drop(bytes / share);
          }};
}

// Thread blocks begin in step, and leave the links idle while they wait for their stores. They keep that rate
// for a while, and only then drift apart and fill each other's gaps. That gains nothing if each is bound by
// its own rate.
bool is_in_step(const BlockState& block, Time now) {
  constexpr double kBusy = 0.8;
  const double copying_ns = static_cast<double>(block.copied) / block.definition->gbyte_per_s;
  return block.drains < block.running->kernel.drains_in_step && block.delivered != 0 &&
         copying_ns < kBusy * to_ns(now - block.running->launched);
}

// A sender slows down once it has to look for credits. In a ring it looks for data in any case.
bool has_yet_to_settle(const BlockState& block, Time now) {
  return !block.has_ended && (is_in_step(block, now) ||
                              (block.sends_freely && block.running->kernel.shape != Kernel::Shape::kRing));
}

// A rank that is yet to start would not learn what the others have dropped.
bool is_complete(const Members& members) {
  unsigned ranks = 1;
  for (std::size_t i = 1; i < members.size(); ++i) ranks += members[i].gpu != members[i - 1].gpu ? 1 : 0;
  return ranks == members.front().block->definition->strand.ranks;
}

}  // namespace

void KernelStrands::gather(GpuId gpu, KernelRunner& runner) {
  for (KernelRunner::Running& running : runner.running()) {
    for (BlockState& block : running.blocks) {
      if (block.definition->strand.ranks != 0)
        strands_[{running.kernel.name, block.definition->strand.name}].push_back({gpu, &block});
    }
  }
}

void KernelStrands::add_to(Survey& survey) const {
  for (const auto& [name, members] : strands_) {
    if (std::ranges::all_of(members, [](const Member& each) { return each.block->has_ended; })) continue;
    const Kernel::Shape shape = kernel_of(members).shape;

    const bool is_launching = std::ranges::any_of(
        members, [&](const Member& each) { return now_ < each.block->running->launched; });
    survey.is_held = survey.is_held || is_launching;
    // The NICs' rate does not depend on the last few of many senders.
    constexpr std::ptrdiff_t kManySenders = 8;
    const auto unsettled = std::ranges::count_if(
        members, [&](const Member& each) { return has_yet_to_settle(*each.block, now_); });
    const bool is_early =
        is_launching ||
        unsettled > (kernel_of(members).network_share > 0 ? std::ssize(members) / kManySenders : 0);
    survey.stage = mix(mix(survey.stage + name.first) + (2 * name.second) + (is_early ? 1 : 0));
    Strand& strand = survey.strands.emplace_back();
    if (is_early || !is_complete(members)) {
      strand.done = progress_of(members, false);
    } else if (shape == Kernel::Shape::kMessage) {
      strand = by_bytes(members.front());
    } else if (shape == Kernel::Shape::kTokens) {
      strand = by_tokens(members);
    } else if (shape == Kernel::Shape::kRounds) {
      strand = by_rounds(members);
    } else if (shape == Kernel::Shape::kRing && scale_ == Survey::Scale::kSteps) {
      strand = by_ring_steps(members, survey.stage);
    } else {
      strand = by_passes(members);
    }
    if (kernel_of(members).network_share > 0) strand = by_network_bytes(strand, members);
    for (const auto& [gpu, block] : members) strand.under_way += static_cast<double>(block->under_way);
    if (kernel_of(members).has_like_strands) strand.family = name.first + 1;
  }
}

}  // namespace flitwise
