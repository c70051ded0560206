#include "testbench/cosim/benches/link_plan.h"

namespace flitwise {

LinkPlan draw_link_plan(Bench& bench, const LinkShape& shape) {
  Random& random = bench.random;
  const auto small_or_any = [&](std::uint64_t least, std::uint64_t small, std::uint64_t most) {
    return static_cast<int>(bench.between(least, random.chance(0.75) ? small : most));
  };
  LinkPlan plan;
  plan.vcs = random.chance(0.7) ? shape.vcs : bench.between(1, shape.vcs);
  LinkConfig& config = plan.config;
  const bool is_fixed = shape.frame_beats() >= 3 && random.chance(0.6);
  config.framing = is_fixed ? Framing::kFixed : Framing::kPacket;
  config.slot_bytes = config.frame_bytes = small_or_any(4, 24, UINT16_MAX);
  // A frame has a beat for each whole packet, and for a piece at each end.
  const unsigned beats = is_fixed ? bench.between(3, std::min(16U, shape.frame_beats())) : 1;
  plan.least_bytes = is_fixed                  ? ceil_div<unsigned>(config.frame_bytes, beats - 2)
                     : bench.checks_contract() ? 1
                                               : 0;
  plan.most_bytes = std::min<Word>(
      UINT16_MAX,
      bench.between(plan.least_bytes, random.chance(0.5) ? plan.least_bytes + 2 : 3 * config.frame_bytes));
  plan.most_flits = small_or_any(1, 6, UINT16_MAX);
  config.buffer_flits = plan.most_flits * small_or_any(1, 4, 15);
  if (random.chance(0.5)) config.shared_flits = plan.most_flits * small_or_any(1, 3, 15);
  config.vc_weights.resize(plan.vcs);
  for (int& weight : config.vc_weights) weight = small_or_any(1, 3, UINT8_MAX);
  config.sequence_bits = small_or_any(2, 6, kSequenceBits);
  const unsigned storable =
      bench.checks_contract() ? shape.frames : (shape.beats - shape.frame_beats()) / beats;
  const unsigned most_frames = std::min({shape.frames, storable, (1U << (config.sequence_bits - 1)) - 1});
  config.replay_frames = random.chance(0.6) ? most_frames : bench.between(1, most_frames);
  // A timeout within a design's own latency would let nothing out.
  config.replay_timeout_ns = small_or_any(1, 150, 600) + (bench.checks_contract() ? 2 * kMaxLatency : 0);
  if (!is_fixed && random.chance(0.3)) config.control_bytes = small_or_any(1, 8, 64);
  if (random.chance(0.3)) config.control_interval_ns = small_or_any(1, 10, 40);
  plan.slot_ns = bench.checks_contract() ? beats * (1 + (2 * random.uniform() * random.uniform()))
                                         : 0.3 + (2 * random.uniform());
  plan.delay = small_or_any(2, 10, 60);
  return plan;
}

void draw_rates(Bench& bench, RandomClient& client) {
  client.offers = bench.rate();
  for (double& releases : client.releases) releases = bench.random.chance(0.1) ? 0.002 : bench.rate();
}

}  // namespace flitwise
