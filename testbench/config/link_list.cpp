#include "testbench/config/link_list.h"

#include <fmt/format.h>

#include <charconv>
#include <span>
#include <utility>

#include "models/base/check.h"
#include "models/base/ids.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

constexpr int kMostListedSwitches = 1 << 16;

int parse_number(std::string_view text, std::string_view what, int least, int most) {
  int number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc{} || stop != end || number < least || number > most)
    throw InputError(fmt::format("{} must be {} to {}", what, least, most));
  return number;
}

Wiring::Chips parse_chips(std::string_view word) {
  const bool are_gpus = word.starts_with("gpu");
  if (!are_gpus && !word.starts_with("switch"))
    throw InputError(fmt::format("{} is neither a GPU nor a switch", in_quotes(word)));
  const std::string_view kind = are_gpus ? "gpu" : "switch";
  word.remove_prefix(kind.size());
  const int most = (are_gpus ? kMaxGpus : kMostListedSwitches) - 1;
  const std::size_t dots = word.find("..");
  if (dots == std::string_view::npos && word.find_first_of("-:") != std::string_view::npos)
    throw InputError(fmt::format("a range is written {}0..7, and a space parts the two ends", kind));
  if (dots == std::string_view::npos && word.find('.') != std::string_view::npos)
    throw InputError("name the chip alone, as ports are numbered in the order of the list");
  const int first = parse_number(word.substr(0, dots), "a chip's number", 0, most);
  if (dots == std::string_view::npos) return {are_gpus, first, first};
  word.remove_prefix(dots + 2);
  if (word.starts_with(kind)) word.remove_prefix(kind.size());
  return {are_gpus, first, parse_number(word, "the end of the range", first, most)};
}

Wiring parse_entry(std::string_view entry) {
  const auto words = words_of(entry, " \t");
  if (words.size() < 2) throw InputError("it needs two ends");
  Wiring wiring{.from = parse_chips(words[0]), .to = parse_chips(words[1])};
  bool has_cables = false;
  bool has_tier = false;
  for (const std::string_view word : std::span(words).subspan(2)) {
    if (word.starts_with('x') && !std::exchange(has_cables, true)) {
      wiring.cables = parse_number(word.substr(1), "the number of cables", 1, kMaxRadix);
    } else if (word.starts_with("tier") && !std::exchange(has_tier, true)) {
      wiring.tier = parse_number(word.substr(4), "the tier", 1, kMaxNodeTiers);
    } else {
      throw InputError(fmt::format("{} is out of place", in_quotes(word)));
    }
  }
  const Wiring::Chips& from = wiring.from;
  const Wiring::Chips& to = wiring.to;
  const bool overlap = from.are_gpus == to.are_gpus && from.first <= to.last && to.first <= from.last;
  if (overlap && (from != to || from.first == from.last)) throw InputError("it joins a chip to itself");
  return wiring;
}

std::string chips_text(const Wiring::Chips& chips) {
  return fmt::format("{}{}{}", chips.are_gpus ? "gpu" : "switch", chips.first,
                     chips.last == chips.first ? "" : fmt::format("..{}", chips.last));
}

}  // namespace

std::vector<Wiring> parse_link_list(std::string_view text) {
  std::vector<Wiring> links;
  for (const std::string_view entry : words_of(text, "[],\"'\r\n")) {
    if (trimmed(entry).empty()) continue;
    try {
      links.push_back(parse_entry(entry));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", in_quotes(trimmed(entry)), error.what()));
    }
  }
  if (links.empty()) throw InputError("the list is empty");
  return links;
}

std::string link_list_text(const std::vector<Wiring>& links) {
  std::vector<std::string> entries;
  entries.reserve(links.size());
  for (const Wiring& wiring : links) {
    entries.push_back(fmt::format("{} {} x{} tier{}", chips_text(wiring.from), chips_text(wiring.to),
                                  wiring.cables, wiring.tier));
  }
  return links.empty() ? "none" : fmt::format("{}", fmt::join(entries, ", "));
}

}  // namespace flitwise
