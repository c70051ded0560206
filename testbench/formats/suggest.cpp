#include "testbench/formats/suggest.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "testbench/formats/text.h"

namespace flitwise {
namespace {

std::string digits_in(std::string word) {
  std::erase_if(word, [](char letter) { return !is_digit(letter); });
  return word;
}

// Two changes turn a short word into any other, unless it keeps its length and its beginning.
int most_slips(std::string_view a, std::string_view b) {
  const std::size_t length = std::min(a.size(), b.size());
  if (length >= 6 || (length >= 4 && a.size() == b.size() && a.starts_with(b.substr(0, 2)))) return 2;
  return length >= 3 ? 1 : 0;
}

}  // namespace

int edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) { return to_lower(a[i - 1]) == to_lower(b[j - 1]); };
  // The last three rows of the table of distances between prefixes.
  std::vector<int> older(b.size() + 1);
  std::vector<int> old(b.size() + 1);
  std::vector<int> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row.at(0) = static_cast<int>(i);
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

std::string nearest(std::string_view word, const std::vector<std::string_view>& known) {
  std::string_view best;
  int least = std::numeric_limits<int>::max();
  for (const std::string_view candidate : known) {
    const int distance = edit_distance(word, candidate);
    if (distance < least) {
      least = distance;
      best = candidate;
    }
  }
  return std::string(best);
}

std::string bare_word(std::string_view word) {
  std::string bare = lowered(word);
  std::erase_if(
      bare, [](char letter) { return letter == '-' || letter == '_' || letter == '.' || is_blank(letter); });
  return bare;
}

std::vector<std::string_view> slips_of(std::string_view word, const std::vector<std::string_view>& known) {
  const std::string typed = bare_word(word);
  std::vector<std::string_view> best;
  int least = std::numeric_limits<int>::max();
  for (const std::string_view candidate : known) {
    const std::string meant = bare_word(candidate);
    const int distance = edit_distance(typed, meant);
    if (distance > std::min(least, most_slips(typed, meant)) || digits_in(typed) != digits_in(meant))
      continue;
    if (distance < least) best.clear();
    least = distance;
    if (std::ranges::count(best, candidate) == 0) best.push_back(candidate);
  }
  return best;
}

std::string hint_at(const std::vector<std::string_view>& guesses, std::string_view before,
                    std::string_view after) {
  constexpr std::size_t kMostGuesses = 3;
  if (guesses.empty() || guesses.size() > kMostGuesses) return "";
  std::string hint;
  for (const std::string_view guess : guesses)
    hint.append(hint.empty() ? "; did you mean " : " or ").append(before).append(guess).append(after);
  return hint + "?";
}

}  // namespace flitwise
