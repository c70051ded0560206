#include "testbench/config/preset_hint.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "testbench/formats/suggest.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

// GPUs without a preset, and one of their generation that has the same links.
constexpr auto kSameLinks =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"h200", "h100"},
                                                                  {"b100", "b200"},
                                                                  {"b300", "b200"},
                                                                  {"gb300", "gb200"},
                                                                  {"mi325x", "mi300x"},
                                                                  {"mi350x", "mi355x"}});

// The words of a name that have letters and digits, such as h100 and nvl72.
std::vector<std::string_view> models_in(std::string_view name) {
  std::vector<std::string_view> models;
  for (const std::string_view word : words_of(name, "-_ ")) {
    if (std::ranges::none_of(word, is_digit) || std::ranges::all_of(word, is_digit)) continue;
    const auto* const sibling =
        std::ranges::find(kSameLinks, word, [](const auto& each) { return each.first; });
    models.push_back(sibling == kSameLinks.end() ? word : sibling->second);
  }
  return models;
}

// mi300x is an mi300.
bool has_model(std::string_view preset, std::string_view model) {
  return std::ranges::any_of(models_in(preset), [&](std::string_view own) {
    return own.starts_with(model) && std::ranges::none_of(own.substr(model.size()), is_digit);
  });
}

}  // namespace

std::vector<std::string_view> presets_like(std::string_view name,
                                           const std::vector<std::string_view>& presets) {
  for (const std::string_view preset : presets) {
    if (bare_word(preset) == bare_word(name)) return {preset};
  }
  const std::string lower = lowered(name);
  const std::vector<std::string_view> models = models_in(lower);
  if (models.empty()) return slips_of(name, presets);
  std::vector<std::string_view> alike;
  for (const std::string_view preset : presets) {
    if (std::ranges::all_of(models, [&](std::string_view model) { return has_model(preset, model); }))
      alike.push_back(preset);
  }
  if (auto slips = slips_of(name, alike); !slips.empty()) return slips;
  // A variant, such as hgx-h100-4, goes with the preset that it extends.
  const auto variants = std::ranges::unique(alike, [](std::string_view plain, std::string_view other) {
    return other.starts_with(plain) || plain.starts_with(other);
  });
  alike.erase(variants.begin(), variants.end());
  return alike;
}

}  // namespace flitwise
