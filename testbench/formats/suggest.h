#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace flitwise {

// The fewest insertions, deletions, replacements and swaps of neighbours between two words, in any case.
int edit_distance(std::string_view a, std::string_view b);

// The known word with the least distance, however large; the first of equals. Empty only if none is known.
std::string nearest(std::string_view word, const std::vector<std::string_view>& known);

// In lower case, and without dashes, underscores, points or blanks.
std::string bare_word(std::string_view word);

// The known words of which `word` may be a slip of the hand; often none. Another number is no slip.
std::vector<std::string_view> slips_of(std::string_view word, const std::vector<std::string_view>& known);

// "; did you mean A or B?", each between `before` and `after`. Empty for no guess, and for too many to help.
std::string hint_at(const std::vector<std::string_view>& guesses, std::string_view before = "",
                    std::string_view after = "");

}  // namespace flitwise
