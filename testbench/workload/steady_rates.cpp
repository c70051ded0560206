#include "testbench/workload/steady_rates.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>

namespace flitwise {
namespace {

constexpr double kLeastWindowNs = 30'000;
constexpr double kShift = 0.25;  // of a window: how far it slides while the rates stay
constexpr std::size_t kShifts = 5;
constexpr double kTolerance = 0.004;  // of a rate, meanwhile

// Of one strand, in the windows from the latest back.
struct Rates {
  double mean() const { return std::reduce(in.begin(), in.end()) / kShifts; }
  // Relative, and squared.
  double change() const { return mean() == 0 ? 0 : std::pow((in.front() - in.back()) / mean(), 2); }
  void add(const Rates& other, double weight) {
    for (std::size_t shift = 0; shift < kShifts; ++shift) in.at(shift) += weight * other.in.at(shift);
  }

  std::array<double, kShifts> in{};
};

// The root mean square of the changes of those that move.
double noise_of(std::span<const Rates> strands) {
  double squares = 0;
  double moving = 0;
  for (const Rates& each : strands) {
    squares += each.change();
    moving += each.mean() > 0 ? 1 : 0;
  }
  return std::sqrt(squares / std::max(1.0, moving));
}

// Rates that differ by no more than noise are one: a skip would turn their difference into a lead.
void pool_family(std::span<Rates> family) {
  constexpr double kMostNoise = 0.06;
  const auto count = static_cast<double>(family.size());
  Rates pooled;
  for (const Rates& each : family) pooled.add(each, 1 / count);
  double squares = 0;
  for (const Rates& each : family) squares += std::pow(each.mean() - pooled.mean(), 2);
  const double noise = noise_of(family);
  if (noise <= kMostNoise && std::sqrt(squares / count) <= 2 * noise * pooled.mean())
    std::ranges::fill(family, pooled);
}

// Likewise for strands of any family, which must be less noisy. A small pool may vary more than the whole.
std::optional<std::vector<double>> pool_neighbours(const std::vector<Rates>& strands, double total) {
  constexpr double kMostNoise = 0.015;
  constexpr double kWidth = 4;  // times the noise
  const double noise = noise_of(strands);
  if (noise > kMostNoise) return std::nullopt;
  std::vector<double> rates(strands.size());
  std::ranges::transform(strands, rates.begin(), &Rates::mean);
  std::vector<std::size_t> order(rates.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t place) { return rates[place]; });
  for (auto first = order.begin(); first != order.end();) {
    const double most = rates[*first] * (1 + (kWidth * noise));
    const std::span pool(
        first, std::find_if(first, order.end(), [&](std::size_t place) { return rates[place] > most; }));
    Rates sum;
    for (const std::size_t place : pool) sum.add(strands[place], 1);
    const auto [lowest, highest] = std::ranges::minmax(sum.in);
    if (highest - lowest > kTolerance * std::sqrt(sum.mean() * total)) return std::nullopt;
    for (const std::size_t place : pool) rates[place] = sum.mean() / static_cast<double>(pool.size());
    first += std::ssize(pool);
  }
  return rates;
}

}  // namespace

void SteadyRates::add(Time now, const Survey& survey) {
  if (survey.stage != stage_ || (!looks_.empty() && looks_.back().done.size() != survey.strands.size()))
    looks_.clear();
  stage_ = survey.stage;
  Look& look = looks_.emplace_back(Look{to_ns(now), {}, {}, 0});
  for (const Strand& strand : survey.strands) {
    look.done.push_back(strand.done);
    look.under_way.push_back(strand.under_way);
    look.spread += strand.spread;
  }
}

SteadyRates::Look SteadyRates::look_at(double ns) const {
  const auto after = std::ranges::lower_bound(looks_.begin() + 1, looks_.end() - 1, ns, {}, &Look::ns);
  Look look = *(after - 1);
  const double share = (ns - look.ns) / (after->ns - look.ns);
  for (std::size_t i = 0; i < look.done.size(); ++i) {
    look.done[i] += share * (after->done[i] - look.done[i]);
    look.under_way[i] += share * (after->under_way[i] - look.under_way[i]);
  }
  look.spread += share * (after->spread - look.spread);
  return look;
}

std::vector<double> SteadyRates::rates_until(double ns, double window_ns) const {
  std::vector<double> rates = look_at(ns).done;
  std::ranges::transform(rates, look_at(ns - window_ns).done, rates.begin(),
                         [&](double to, double from) { return (to - from) / window_ns; });
  return rates;
}

// Whole periods of the strands that take longest to repeat, and about half of the stage so far.
std::optional<double> SteadyRates::choose_window(const Survey& survey) const {
  constexpr int kRefinements = 4;
  const double span_ns = to_ns(span());
  const double least = std::max(kLeastWindowNs, span_ns / 2);
  double window = least;
  for (int round = 0; round < kRefinements && window * (1 + kShift) <= span_ns; ++round) {
    const std::vector<double> rates = rates_until(looks_.back().ns, window);
    const auto period_of = [&](std::size_t i) {
      return rates[i] > 0 ? survey.strands[i].period / rates[i] : 0;
    };
    double longest = 0;
    for (std::size_t i = 0; i < rates.size(); ++i) longest = std::max(longest, period_of(i));
    if (longest == 0) break;
    double bytes = 0;
    double rate = 0;
    for (std::size_t i = 0; i < rates.size(); ++i) {
      if (2 * period_of(i) < longest) continue;
      bytes += survey.strands[i].period;
      rate += rates[i];
    }
    const double period = bytes / rate;
    window = period * std::max(std::ceil(kLeastWindowNs / period), std::round(least / period));
  }
  return window * (1 + kShift) <= span_ns ? std::optional(window) : std::nullopt;
}

// No backlog grows or drains, and no part of a strand falls behind. What was begun together ends together, so
// a window must also see more progress than is under way.
bool SteadyRates::keeps_its_form(const Survey& survey, double window_ns, double progress) const {
  constexpr double kMostSpreading = 0.01;  // of the progress
  constexpr double kMostBacklogChange = 0.02;
  const Look& last = looks_.back();
  const Look first = look_at(last.ns - window_ns);
  double change = 0;
  for (std::size_t i = 0; i < survey.strands.size(); ++i)
    change += survey.strands[i].has_window ? 0 : std::abs(last.under_way[i] - first.under_way[i]);
  return progress > std::reduce(last.under_way.begin(), last.under_way.end()) &&
         change <= kMostBacklogChange * progress &&
         std::abs(last.spread - first.spread) <= kMostSpreading * progress;
}

std::optional<std::vector<double>> SteadyRates::rates(const Survey& survey) const {
  const std::optional<double> window = looks_.size() > 1 ? choose_window(survey) : std::nullopt;
  if (!window) return std::nullopt;
  const double now = looks_.back().ns;
  std::vector<Rates> strands(survey.strands.size());
  for (std::size_t shift = 0; shift < kShifts; ++shift) {
    const double until = now - (kShift * *window * static_cast<double>(shift) / (kShifts - 1));
    for (std::size_t i = 0; const double rate : rates_until(until, *window)) strands[i++].in.at(shift) = rate;
  }
  double total = 0;
  for (const Rates& each : strands) total += each.mean();
  if (!keeps_its_form(survey, *window, total * *window)) return std::nullopt;
  for (std::size_t first = 0, end = 0; first < strands.size(); first = end) {
    const std::uint64_t family = survey.strands[first].family;
    for (++end; family != 0 && end < strands.size() && survey.strands[end].family == family;) ++end;
    pool_family(std::span(strands).subspan(first, end - first));
  }
  return pool_neighbours(strands, total);
}

}  // namespace flitwise
