#include "testbench/formats/pair_sizes.h"

#include <fmt/format.h>

#include <set>

#include "models/base/check.h"
#include "testbench/formats/csv_table.h"
#include "testbench/formats/quantity.h"

namespace flitwise {

std::vector<std::vector<std::uint64_t>> read_pair_sizes(LineReader& input, std::size_t ranks,
                                                        std::uint64_t unit, std::uint64_t most,
                                                        std::vector<std::string>& notes) {
  enum class PairColumn : std::uint8_t { kSrc, kDst, kBytes };
  CsvTable table(input,
                 {.what = "a table of sizes",
                  .row = "a size",
                  .rows = "sizes",
                  .columns = {"src", "dst", "bytes"},
                  .needed = {"src", "dst", "bytes"},
                  .unmodelled = {"count", "repeat", "repeats", "repetitions", "priority", "prio"}},
                 notes);
  const auto rank_in = [&](PairColumn column) {
    const std::uint64_t rank = table.parsed(column, parse_count);
    if (rank >= ranks)
      table.refuse(column, fmt::format("there is no rank {}; allowed: 0 to {}", rank, ranks - 1));
    return rank;
  };
  std::vector<std::vector<std::uint64_t>> sizes(ranks, std::vector<std::uint64_t>(ranks));
  std::set<std::pair<std::uint64_t, std::uint64_t>> seen;
  bool has_traffic = false;
  while (table.next_row()) {
    const std::uint64_t src = rank_in(PairColumn::kSrc);
    const std::uint64_t dst = rank_in(PairColumn::kDst);
    if (!seen.emplace(src, dst).second)
      table.refuse(PairColumn::kDst, fmt::format("the pair {} to {} comes twice", src, dst));
    const std::uint64_t bytes = sizes[src][dst] = table.parsed(PairColumn::kBytes, parse_size);
    if (bytes > most)
      table.refuse(PairColumn::kBytes, fmt::format("{} is more than gpu.memory_bytes", bytes));
    if (bytes % unit != 0)
      table.refuse(PairColumn::kBytes, fmt::format("--check needs whole elements of {} bytes", unit));
    has_traffic = has_traffic || (src != dst && bytes != 0);
  }
  if (!has_traffic) throw InputError(fmt::format("{}: no rank sends anything to another", input.name()));
  return sizes;
}

}  // namespace flitwise
