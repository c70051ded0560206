#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "models/interfaces/workload.h"
#include "models/protocol/span.h"

namespace flitwise {

struct PathRow {
  std::string_view leg;
  std::string place;
  std::string_view stage;
  double ns = 0;
};

// Sums the marks of operations' last packets, by leg, place and kind of span.
class PathTable {
 public:
  // The table of spans must be complete.
  PathTable(const SpanTable& spans, unsigned most_cables);

  // `issued` may lie before the completion's own, where earlier tries belong to the operation.
  void add(const Completion& completion, Time issued);
  // Of the same fabric.
  void merge(const PathTable& other);
  // Means over all operations, in the order of travel. Stages that took no time are left out.
  std::vector<PathRow> rows() const;

 private:
  // A count and a sum, for one addition. The sum has room for an hour from each row of the longest trace.
  struct Cell {
    static constexpr unsigned kSumBits = 89;

    void add(Time duration) { bits += (Wide{1} << kSumBits) | static_cast<std::uint64_t>(duration); }
    Wide sum() const { return bits & ((Wide{1} << kSumBits) - 1); }
    Wide count() const { return bits >> kSumBits; }

    Wide bits = 0;
  };

  const SpanTable* spans_;
  std::size_t keys_;
  std::size_t leg_size_;
  std::vector<std::uint32_t> step_;  // by key: how far a mark moves in cells_
  std::vector<Cell> cells_;          // [leg][cables crossed][key]
  std::uint64_t operations_ = 0;
};

}  // namespace flitwise
