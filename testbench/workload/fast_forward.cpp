#include "testbench/workload/fast_forward.h"

#include <algorithm>
#include <cmath>

namespace flitwise {
namespace {

constexpr Time kShortestGap = kMicrosecond;
constexpr Time kLooksOfAStage = 64;
// Of a stage, before a skip. Thread blocks that start in step drift apart over many passes, and that changes
// rates.
constexpr std::uint64_t kLeastPackets = 1'000'000;
constexpr Time kTimerMargin = kMicrosecond;
constexpr double kLeastSkipNs = 2000;
constexpr double kMostRounding = 0.005;  // of the stage's time

double whole_grains(const Strand& strand, double bytes) {
  return std::round(bytes / strand.grain) * strand.grain;
}

// The longest time for which every strand can drop nearly just what it would have done.
double longest_skip_ns(const Survey& survey, const std::vector<double>& rates, double ns, double stage_ns) {
  constexpr double kSlack = 1e-6;
  constexpr int kMostTries = 64;
  double coarsest_ns = 1;
  for (std::size_t i = 0; i < rates.size(); ++i) {
    if (rates[i] == 0) continue;
    ns = std::min(ns, survey.strands[i].room / rates[i]);
    coarsest_ns = std::max(coarsest_ns, survey.strands[i].grain / rates[i]);
  }
  if (coarsest_ns > 1) ns = std::floor((ns / coarsest_ns) + kSlack) * coarsest_ns;
  for (int tries = 0; tries < kMostTries && ns >= kLeastSkipNs; ++tries, ns -= coarsest_ns) {
    const auto rounds_well = [&](const Strand& strand, double rate) {
      return std::abs(whole_grains(strand, rate * ns) - (rate * ns)) <=
             kMostRounding * rate * (ns + stage_ns);
    };
    if (std::ranges::equal(survey.strands, rates, rounds_well)) return ns;
  }
  return 0;
}

}  // namespace

void FastForward::look(Time now) {
  if (now < from_ || job_->done() || job_->planned_packets() <= kMostExactPackets) return;
  if (const std::optional<Recorder::Skipped> known = job_->end_known_kernels(now))
    return set_forward(now, *known);
  if (now < next_look_) return;
  for (const Survey::Scale scale : {Survey::Scale::kPasses, Survey::Scale::kSteps}) {
    SteadyRates& steady = scales_.at(static_cast<std::size_t>(scale));
    const Survey survey = job_->survey(*fabric_, now, scale);
    steady.add(now + job_->skipped().time, survey);
    if (scale == Survey::Scale::kPasses && steady.span() == 0) {
      stage_start_ = now;
      packets_before_ = simulated_packets(survey);
    }
    if (simulated_packets(survey) < packets_before_ + kLeastPackets || !skip(now, survey, steady)) continue;
    // Where the skip has ended is a look too.
    for (std::size_t each = 0; each < scales_.size(); ++each)
      scales_.at(each).add(now + job_->skipped().time,
                           job_->survey(*fabric_, now, static_cast<Survey::Scale>(each)));
    break;
  }
  next_look_ = now + std::max(kShortestGap, (now - stage_start_) / kLooksOfAStage);
}

bool FastForward::skip(Time now, const Survey& survey, const SteadyRates& steady) {
  const std::optional<std::vector<double>> rates = steady.rates(survey);
  if (!rates || survey.is_held) return false;
  const auto longest_until = [&](Time end) {
    return longest_skip_ns(survey, *rates, to_ns(end - kTimerMargin - now), to_ns(steady.span()));
  };
  const double most_ns = longest_until(kLastTime - job_->skipped().time);
  if (most_ns == 0) return false;
  const Time end = now + from_ns(most_ns) + kTimerMargin;
  const Time start = job_->next_start(now, end);
  const double ns = start < end ? longest_until(start) : most_ns;
  if (ns == 0) return false;
  std::uint64_t payload = 0;
  for (std::size_t i = 0; const Strand& strand : survey.strands) {
    if (const double bytes = whole_grains(strand, (*rates)[i++] * ns); bytes > 0)
      payload += strand.drop(bytes);
  }
  set_forward(now, {from_ns(ns), payload});
  return true;
}

// The payload of an access to a group counts only at its end.
std::uint64_t FastForward::simulated_packets(const Survey& survey) const {
  std::uint64_t answered = 0;
  for (const Strand& strand : survey.strands) answered += strand.has_window ? 0 : std::llround(strand.done);
  return std::max(answered, job_->totals().payload_bytes - job_->skipped().bytes) /
         fabric_->config().gpu.compute_packet_bytes;
}

void FastForward::set_forward(Time now, Recorder::Skipped skipped) {
  job_->skip(now, skipped);
  for (ChipId gpu = 0; gpu < fabric_->topology().gpus(); ++gpu) fabric_->gpu(gpu).look_again();
}

}  // namespace flitwise
