#include "testbench/workload/steady_rates.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace flitwise {
namespace {

constexpr double kLeastWindowNs = 20'000;
constexpr double kShift = 0.25;          // of a window: how far it slides while the rates stay
constexpr double kTolerance = 0.003;     // of a rate, meanwhile
constexpr double kMostNoise = 0.015;     // of one strand's rate
constexpr double kPoolWidth = 6;         // times that noise
constexpr double kMostSpreading = 0.01;  // of the progress in a window

double sum_of(std::span<const std::size_t> places, const std::vector<double>& values) {
  return std::transform_reduce(places.begin(), places.end(), 0.0, std::plus(),
                               [&](std::size_t place) { return values[place]; });
}

// The root mean square of the relative change.
double noise_between(const std::vector<double>& rates, const std::vector<double>& earlier) {
  double squares = 0;
  double moving = 0;
  for (std::size_t i = 0; i < rates.size(); ++i) {
    if (rates[i] + earlier[i] == 0) continue;
    squares += std::pow(2 * (rates[i] - earlier[i]) / (rates[i] + earlier[i]), 2);
    ++moving;
  }
  return std::sqrt(squares / moving);
}

}  // namespace

void SteadyRates::add(Time now, const Survey& survey) {
  if (survey.stage != stage_ || (!looks_.empty() && looks_.back().done.size() != survey.strands.size()))
    looks_.clear();
  stage_ = survey.stage;
  Look& look = looks_.emplace_back(Look{to_ns(now), {}, 0});
  for (const Strand& strand : survey.strands) {
    look.done.push_back(strand.done);
    look.spread += strand.spread;
  }
}

SteadyRates::Look SteadyRates::look_at(double ns) const {
  const auto after = std::ranges::lower_bound(looks_.begin() + 1, looks_.end() - 1, ns, {}, &Look::ns);
  Look look = *(after - 1);
  const double share = (ns - look.ns) / (after->ns - look.ns);
  for (std::size_t i = 0; i < look.done.size(); ++i) look.done[i] += share * (after->done[i] - look.done[i]);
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

std::optional<std::vector<double>> SteadyRates::rates(const Survey& survey) const {
  const std::optional<double> window = looks_.size() > 1 ? choose_window(survey) : std::nullopt;
  if (!window) return std::nullopt;
  const double now = looks_.back().ns;
  std::vector<double> rates = rates_until(now, *window);
  const double total = std::reduce(rates.begin(), rates.end());
  const double spreading = looks_.back().spread - look_at(now - *window).spread;
  const std::array earlier{rates_until(now - (kShift * *window), *window),
                           rates_until(now - (kShift * *window / 2), *window)};
  const double noise = total == 0 ? 1 : noise_between(rates, earlier.front());
  if (getenv("FF"))
    fprintf(stderr, "t %.1f w %.1f n %zu total %.1f earlier %.1f noise %.4f spreading %.4f room %.1f\n",
            now / 1e3, *window / 1e3, rates.size(), total, std::reduce(earlier[0].begin(), earlier[0].end()),
            noise, spreading / total / *window, survey.strands[0].room / rates[0] / 1e3);
  if (noise > kMostNoise || std::abs(spreading) > kMostSpreading * total * *window) return std::nullopt;

  // Rates that differ by no more than noise are one: a skip would turn their difference into a lead.
  std::vector<std::size_t> order(rates.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t place) { return rates[place]; });
  for (auto first = order.begin(); first != order.end();) {
    const double most = rates[*first] * (1 + (kPoolWidth * noise));
    const std::span pool(
        first, std::find_if(first, order.end(), [&](std::size_t place) { return rates[place] > most; }));
    const double sum = sum_of(pool, rates);
    for (const std::vector<double>& before : earlier) {
      if (std::abs(sum_of(pool, before) - sum) > kTolerance * std::sqrt(sum * total)) return std::nullopt;
    }
    for (const std::size_t place : pool) rates[place] = sum / static_cast<double>(pool.size());
    first += std::ssize(pool);
  }
  return rates;
}

}  // namespace flitwise
