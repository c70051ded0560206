#include "testbench/formats/expert_load.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/json.hpp>
#include <map>
#include <ranges>
#include <span>

#include "models/base/check.h"
#include "testbench/formats/csv_table.h"
#include "testbench/formats/json_file.h"
#include "testbench/formats/quantity.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

enum class LoadColumn : std::uint8_t { kLayer, kExpert, kTokens };
// The counts of one layer, by expert.
struct LayerCounts {
  std::vector<double> tokens;
  std::vector<bool> is_given;
};
constexpr std::size_t kMostCounts = 1 << 22;
constexpr std::size_t kMostLayers = 4096;

class Layers {
 public:
  // Returns false if the expert had a count already.
  bool add(std::uint64_t layer, std::uint64_t expert, double tokens) {
    LayerCounts& counts = layers_[layer];
    if (expert >= counts.tokens.size()) {
      size_ += expert + 1 - counts.tokens.size();
      counts.tokens.resize(expert + 1);
      counts.is_given.resize(expert + 1);
    }
    counts.tokens[expert] += tokens;
    const bool is_new = !counts.is_given[expert];
    counts.is_given[expert] = true;
    return is_new;
  }

  bool is_too_large() const { return layers_.size() > kMostLayers || size_ > kMostCounts; }
  const std::map<std::uint64_t, LayerCounts>& all() const { return layers_; }

 private:
  std::map<std::uint64_t, LayerCounts> layers_;
  std::size_t size_ = 0;
};

double not_negative(double count) {
  if (count < 0 || count > 1e18) throw InputError("a count must be 0 to 1e18");
  return count;
}

Layers read_csv(LineReader& input, std::vector<std::string>& notes) {
  CsvTable table(input,
                 {.what = "an expert load",
                  .row = "a count",
                  .rows = "counts",
                  .columns = {"layer", "expert", "tokens"},
                  .needed = {"expert", "tokens"},
                  .synonyms = {{"layer", "layer"}, {"block", "layer"}}},
                 notes);
  Layers layers;
  while (table.next_row()) {
    const std::uint64_t expert = table.parsed(LoadColumn::kExpert, parse_count);
    if (expert >= kMaxExperts)
      table.refuse(LoadColumn::kExpert, fmt::format("must be below {}", kMaxExperts));
    const std::uint64_t layer =
        table.has_column(LoadColumn::kLayer) ? table.parsed(LoadColumn::kLayer, parse_count) : 0;
    const double tokens = table.parsed(LoadColumn::kTokens,
                                       [](std::string_view text) { return not_negative(parse_real(text)); });
    if (!layers.add(layer, expert, tokens))
      table.refuse(LoadColumn::kExpert, fmt::format("{} comes twice in its layer", expert));
    if (layers.is_too_large())
      table.refuse(LoadColumn::kLayer, fmt::format("the limit is {} layers, and {} experts in all of them",
                                                   kMostLayers, kMostCounts));
  }
  return layers;
}

// [layer][expert], or [step][layer][expert], whose steps are summed.
Layers read_json(LineReader& input) {
  const boost::json::value file = read_json_file(input);
  Layers layers;
  try {
    const boost::json::value& counts = file.at("logical_count");
    for (const boost::json::value& step :
         counts.at(0).at(0).is_array() ? std::span(counts.get_array().data(), counts.get_array().size())
                                       : std::span(&counts, 1)) {
      for (std::uint64_t layer = 0; const boost::json::value& experts : step.as_array()) {
        if (experts.as_array().size() > kMaxExperts || layer == kMostLayers) throw InputError("too many");
        for (std::uint64_t expert = 0; const boost::json::value& count : experts.as_array())
          layers.add(layer, expert++, not_negative(count.to_number<double>()));
        ++layer;
      }
    }
  } catch (const std::exception&) {
    throw InputError(fmt::format(
        R"({}: is not JSON of the form {{"logical_count": [[COUNT, ...], ...]}}, with counts from 0, up to {} experts and up to {} layers)",
        input.name(), kMaxExperts, kMostLayers));
  }
  return layers;
}

}  // namespace

std::vector<double> read_expert_load(LineReader& input, std::optional<std::uint64_t> layer,
                                     std::vector<std::string>& notes) {
  const Layers file = plain_name(input.name()).ends_with(".json") ? read_json(input) : read_csv(input, notes);
  const auto& layers = file.all();
  if (layers.empty()) throw InputError(fmt::format("{}: has no counts", input.name()));
  const auto chosen = layer ? layers.find(*layer) : layers.begin();
  if (chosen == layers.end())
    throw InputError(fmt::format("--layer: {} has the layers {}", input.name(),
                                 fmt::join(std::views::keys(layers), ", ")));
  if (!layer && layers.size() > 1)
    notes.push_back(
        fmt::format("{}: using layer {} of {}; see --layer", input.name(), chosen->first, layers.size()));
  return chosen->second.tokens;
}

}  // namespace flitwise
