#include "testbench/results/path_table.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "models/base/check.h"

namespace flitwise {
namespace {

constexpr std::array<std::string_view, 2> kLegs{"request", "response"};
constexpr std::size_t kEndPlace = ~std::size_t{0};

// In the order of travel: 0 is src, then cable1, hop1, cable2 and so on.
std::size_t place_of(Span::Site site, std::size_t cables) {
  if (site == Span::Site::kEnd) return kEndPlace;
  return site == Span::Site::kChip ? 2 * cables : (2 * cables) - 1;
}

std::string place_name(std::size_t place, std::string_view own) {
  if (!own.empty()) return std::string(own) + std::to_string(place / 2);
  if (place == 0) return "src";
  if (place == kEndPlace) return "dst";
  return (place % 2 == 1 ? "cable" : "hop") + std::to_string((place + 1) / 2);
}

}  // namespace

PathTable::PathTable(const SpanTable& spans, unsigned most_cables)
    : spans_(&spans),
      keys_(spans.size()),
      leg_size_((most_cables + 1) * keys_),
      cells_(kLegs.size() * leg_size_) {
  for (std::size_t key = 0; key < keys_; ++key) {
    step_.push_back(spans[static_cast<SpanKey>(key)].site == Span::Site::kNextCable ? keys_ : 0);
  }
}

void PathTable::add(const Completion& completion, Time issued) {
  Time unmarked = completion.completed - issued;
  const auto add_leg = [&](std::span<const Mark> marks, Cell* place) {
    for (const Mark mark : marks) {
      place += step_[mark.key()];
      place[mark.key()].add(mark.duration());
      unmarked -= mark.duration();
    }
  };
  const std::span<const Mark> trail = completion.last->trail();
  add_leg(trail.first(completion.last->request_marks), cells_.data());
  if (!completion.response_ends.empty()) {
    add_leg(trail.subspan(completion.last->request_marks), &cells_[leg_size_]);
    add_leg(completion.response_ends, &cells_[leg_size_]);
  }
  check(unmarked >= 0, "a packet's timestamps add up to more than its operation's latency");
  cells_[completion.source_span].add(unmarked);
  ++operations_;
}

void PathTable::merge(const PathTable& other) {
  for (std::size_t index = 0; index < cells_.size(); ++index) cells_[index].bits += other.cells_[index].bits;
  operations_ += other.operations_;
}

std::vector<PathRow> PathTable::rows() const {
  // Leg, place, its own name, order of the span, position in the span, name.
  std::map<std::tuple<std::size_t, std::size_t, std::string_view, int, std::size_t, std::string_view>, Wide>
      totals;
  for (std::size_t index = 0; index < cells_.size(); ++index) {
    const Cell& cell = cells_[index];
    if (cell.count() == 0) continue;
    const Span& span = (*spans_)[static_cast<SpanKey>(index % keys_)];
    const std::size_t place = place_of(span.site, index % leg_size_ / keys_);
    const auto fixed_total = [&](const Span::Stage& stage) {
      return static_cast<Wide>(stage.fixed) * cell.count();
    };
    Wide rest = cell.sum();
    for (const Span::Stage& stage : span.stages) rest -= stage.fixed == Span::kRest ? 0 : fixed_total(stage);
    for (std::size_t position = 0; const Span::Stage& stage : span.stages) {
      totals[{index / leg_size_, place, span.place, span.order, position++, stage.name}] +=
          stage.fixed == Span::kRest ? rest : fixed_total(stage);
    }
  }
  std::vector<PathRow> rows;
  for (const auto& [key, total] : totals) {
    if (total == 0) continue;
    rows.push_back({.leg = kLegs.at(std::get<0>(key)),
                    .place = place_name(std::get<1>(key), std::get<2>(key)),
                    .stage = std::get<5>(key),
                    .ns = static_cast<double>(total) / static_cast<double>(operations_) / kNanosecond});
  }
  return rows;
}

}  // namespace flitwise
