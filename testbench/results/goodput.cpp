#include "testbench/results/goodput.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <numeric>
#include <utility>

namespace flitwise {

void Goodput::widen() {
  for (Cycle bin = 1; bin < kBins; ++bin) bytes_[bin / 2] += std::exchange(bytes_[bin], 0);
  bin_ = Clock(2 * bin_.period());
}

void Goodput::add_evenly(Time start, Time length, std::uint64_t bytes) {
  const Time end = start + length;
  add(end, 0);
  while (start < end) {
    const Time until = std::min(end, bin_.edge(bin_.floor(start) + 1));
    const auto part = until == end ? bytes
                                   : static_cast<std::uint64_t>(static_cast<double>(bytes) *
                                                                to_ns(until - start) / to_ns(end - start));
    add(std::exchange(start, until), part);
    bytes -= part;
  }
}

void Goodput::merge(const Goodput& other) {
  while (bin_.period() < other.bin_.period()) widen();
  for (Cycle bin = 0; bin < kBins; ++bin) add(other.bin_.edge(bin), other.bytes_[bin]);
}

std::vector<Goodput::Row> Goodput::rows(Time end) const {
  Goodput whole = *this;
  whole.add(end, 0);
  // The last row takes in the part of a bin that follows it, as a sliver would show a wild rate.
  const Cycle count = end == 0 ? 0 : std::max<Cycle>(1, whole.bin_.floor(end));
  std::vector<Row> rows;
  for (Cycle bin = 0; bin < count; ++bin) {
    const bool is_last = bin + 1 == count;
    const auto first = whole.bytes_.begin() + bin;
    const std::uint64_t bytes =
        std::accumulate(first, is_last ? whole.bytes_.end() : first + 1, std::uint64_t{0});
    const Time to = is_last ? end : whole.bin_.edge(bin + 1);
    rows.push_back({to_ns(to), static_cast<double>(bytes) / to_ns(to - whole.bin_.edge(bin))});
  }
  return rows;
}

double recovery_time_ns(const std::vector<Goodput::Row>& rows, double fault_ns) {
  constexpr double kTolerance = 0.03;
  constexpr double kDeviations = 4;
  const auto first =
      std::find_if(rows.begin(), rows.end(), [&](const Goodput::Row& row) { return row.time_ns > fault_ns; });
  const std::ptrdiff_t fifth = (rows.end() - first) / 5;
  if (fifth == 0) return rows.back().time_ns - fault_ns;
  const auto last = rows.end() - fifth;
  const auto mean_of = [](auto from, auto to, auto value) {
    return std::transform_reduce(from, to, 0.0, std::plus<>(), value) / static_cast<double>(to - from);
  };
  const auto rate = [](const Goodput::Row& row) { return row.gbyte_per_s; };
  const double level = mean_of(last - fifth, last, rate);
  if (level == 0) {
    // Deliveries have stopped for good, or come back only at the very end.
    if (const auto resumed = std::find_if(last, rows.end(), rate); resumed != rows.end())
      return (resumed - 1)->time_ns - fault_ns;
    const auto busy =
        std::find_if(std::make_reverse_iterator(last), std::make_reverse_iterator(first), rate).base();
    return busy == first ? 0 : (busy - 1)->time_ns - fault_ns;
  }
  // Rows are averaged over as many as it takes for their noise to stay inside the tolerance.
  const double variance =
      mean_of(last - fifth, last, [&](const Goodput::Row& row) { return std::pow(rate(row) - level, 2); });
  const double needed = variance * std::pow(kDeviations / (kTolerance * level), 2);
  const auto width =
      static_cast<std::ptrdiff_t>(std::clamp(std::ceil(needed), 1.0, static_cast<double>(fifth)));
  for (auto to = last; to - first >= width; --to) {
    if (std::abs(mean_of(to - width, to, rate) - level) > kTolerance * level)
      return (to - width)->time_ns - fault_ns;
  }
  return 0;
}

}  // namespace flitwise
