#include "testbench/workload/warmup.h"

#include <algorithm>
#include <cmath>

namespace flitwise {
namespace {

constexpr Time kLeastRoundTrip = 1500 * kNanosecond;
// A queue of long operations takes about so many of their times to form.
constexpr int kOperationTimes = 10;
// In round trips. A background gets more, as its queues are what it is there for.
constexpr int kJobPatience = 10;
constexpr int kBackgroundPatience = 30;
constexpr int kMostRoundTrips = 64;
constexpr int kMostDurations = 10;

// Without overflow.
Time multiple(int factor, Time time) { return factor * std::min(time, kLastTime / factor); }

// The number under way has changed by no more than 1%, or than random arrivals explain.
bool is_level(const Flow& before, const Flow& after) {
  constexpr double kShare = 0.01;
  constexpr double kDeviations = 2;
  const auto first = static_cast<double>(before.under_way());
  const auto second = static_cast<double>(after.under_way());
  const auto came_or_went = static_cast<double>((after.taken - before.taken) + (after.ended - before.ended));
  const double variance = std::min(first + second, came_or_went);
  return std::abs(second - first) <= std::max(kShare * second, kDeviations * std::sqrt(variance));
}

}  // namespace

void Flow::merge(const Flow& other) {
  taken += other.taken;
  ended += other.ended;
  delivered_bytes += other.delivered_bytes;
  operation_time = std::max(operation_time, other.operation_time);
}

Warmup::Warmup(const Fabric& fabric, Time step, Time duration)
    : fabric_(&fabric),
      step_(step),
      idle_round_trip_(idle_round_trip(fabric.config(), fabric.tiers(), fabric.diameter()) +
                       from_ns(2 * fabric.config().gpu.on_die_ns)),
      round_trip_(std::max(kLeastRoundTrip, idle_round_trip_)),
      limit_(std::min(std::max(multiple(kMostRoundTrips, round_trip_), multiple(kMostDurations, duration)),
                      (kLastTime - duration) / 2)),
      next_look_(step) {}

// The last time at which routes changed, or will, for a fault that has struck by `now`.
Time Warmup::last_upset(Time now) const {
  const auto& delays = fabric_->config().fault;
  const Time reaction = fabric_->links_can_fail() ? from_ns(delays.detection_ns + delays.notification_ns) : 0;
  Time last = 0;
  for (const Fault& fault : fabric_->faults()) {
    if (fault.start < now) last = std::max(last, fault.start + reaction);
  }
  return last;
}

Warmup::Verdict Warmup::judge(const History& history, int patience) const {
  constexpr double kRateShare = 0.02;
  const auto& [now, flow] = history.back();
  const Time upset = last_upset(now);
  const Time queued = multiple(kOperationTimes, flow.operation_time);
  if (now < std::max(upset + round_trip_, queued)) return Verdict::kGoOn;

  // Of the look `age` looks ago, since the one before it.
  const auto rate = [&](std::ptrdiff_t age) {
    const Sample& to = history.rbegin()[age];
    const Sample& from = history.rbegin()[age + 1];
    return static_cast<double>(to.flow.delivered_bytes - from.flow.delivered_bytes) /
           to_ns(to.time - from.time);
  };
  // A slow drift shows best over a long time: the second half, but without the filling of the cables.
  const Time since = std::max(now / 2, ceil_div(upset + idle_round_trip_, step_) * step_);
  const auto before = std::find_if(history.rbegin() + 1, history.rend(),
                                   [&](const Sample& sample) { return sample.time <= since; });
  const bool is_blocked = flow.under_way() != 0 && rate(0) == 0;
  if (!is_blocked && is_level(before->flow, flow)) return Verdict::kSettled;
  if (now - queued < multiple(patience, round_trip_) || std::abs(rate(0) - rate(1)) > kRateShare * rate(0))
    return Verdict::kGoOn;
  return flow.under_way() > before->flow.under_way() ? Verdict::kFallingBehind : Verdict::kSettled;
}

Warmup::Verdict Warmup::look(const Flow& job, const Flow& background) {
  const Time now = next_look_;
  next_look_ += std::max(step_, now / 4 / step_ * step_);
  job_.push_back({now, job});
  background_.push_back({now, background});
  const Verdict verdict = judge(job_, kJobPatience);
  if (verdict != Verdict::kGoOn && judge(background_, kBackgroundPatience) != Verdict::kGoOn) return verdict;
  return now >= limit_ ? Verdict::kGivenUp : Verdict::kGoOn;
}

}  // namespace flitwise
