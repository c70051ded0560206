#include "testbench/config/domain.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include <utility>
#include "models/base/check.h"
#include "testbench/config/link_list.h"
#include "testbench/formats/quantity.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

using Kind = Domain::Kind;

[[noreturn]] void refuse(std::string_view text, std::string_view problem) {
  throw InputError(fmt::format("{} {}", in_quotes(text), problem));
}

double in_range(const Domain& domain, std::string_view text, double number) {
  if (number < domain.least || number > domain.most) refuse(text, "is out of range");
  return number;
}

std::int64_t parse_whole(const Domain& domain, std::string_view text) {
  const std::uint64_t number = domain.kind == Kind::kBytes ? parse_size(text) : parse_count(text);
  in_range(domain, text, static_cast<double>(number));
  if (domain.power_of_two && !std::has_single_bit(number)) refuse(text, "is not a power of two");
  if (number % domain.multiple != 0) refuse(text, fmt::format("is not a multiple of {}", domain.multiple));
  return static_cast<std::int64_t>(number);
}

std::vector<int> parse_list(const Domain& domain, std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::vector<int> numbers;
  for (const std::string_view word : words_of(text, ", \t")) {
    numbers.push_back(static_cast<int>(parse_whole(domain, word)));
  }
  if (numbers.empty()) throw InputError("the list is empty");
  return numbers;
}

SettingValue parse_value(const Domain& domain, std::string_view text) {
  const std::string word = lowered(text);
  if (domain.takes_auto && word == "auto") return Auto{};
  switch (domain.kind) {
    case Kind::kFlag:
      if (word != "true" && word != "false") refuse(text, "is not a truth value");
      return word == "true";
    case Kind::kChoice: {
      const auto choice = std::ranges::find(domain.choices, word);
      if (choice == domain.choices.end()) refuse(text, "is not a choice");
      return std::int64_t{choice - domain.choices.begin()};
    }
    case Kind::kPolicy:
      return std::string(word);
    case Kind::kCount:
    case Kind::kBytes:
      return parse_whole(domain, text);
    case Kind::kCounts:
      return parse_list(domain, text);
    case Kind::kLinks:
      return parse_link_list(word);
    case Kind::kNanoseconds:
      if (word.ends_with('s')) return in_range(domain, text, to_ns(parse_time(text)));
      break;
    case Kind::kReal:
      break;
  }
  return in_range(domain, text, parse_real(text));
}

std::string bound_text(const Domain& domain, double bound) {
  constexpr double kTebibyte = 1ULL << 40;
  if (domain.kind == Kind::kBytes && bound >= kTebibyte) return fmt::format("{}TiB", bound / kTebibyte);
  return fmt::format("{}", bound);
}

}  // namespace

SettingValue Domain::parse(std::string_view text) const {
  try {
    return parse_value(*this, trimmed(text));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}; allowed: {}", error.what(), allowed()));
  }
}

void Domain::require(const SettingValue& value, const Policies& own) const {
  if (kind == Kind::kChoice) {
    if (std::cmp_greater_equal(std::get<std::int64_t>(value), choices.size()))
      throw InputError("is not a choice; allowed: " + allowed());
    return;
  }
  if (kind != Kind::kPolicy) {
    const auto text_of = []<class T>(const T& held) {
      if constexpr (std::is_same_v<T, std::vector<int>>) {
        return fmt::format("{}", fmt::join(held, ","));
      } else {
        return fmt::format("{}", held);
      }
    };
    parse(std::visit(text_of, shown(value)));
    return;
  }
  const auto& name = std::get<std::string>(value);
  std::vector<std::string> names = policies_in(own);
  names.insert(names.begin(), choices.begin(), choices.end());
  if (std::ranges::find(names, name) != names.end()) return;
  throw InputError(fmt::format("{} is not a choice; allowed: {}, or a name that a plugin adds",
                               in_quotes(name), fmt::join(names, ", ")));
}

ResolvedSetting::Value Domain::shown(const SettingValue& value) const {
  if (kind == Kind::kChoice) return std::string(choices.at(std::get<std::int64_t>(value)));
  return std::visit(
      []<class T>(const T& held) -> ResolvedSetting::Value {
        if constexpr (std::is_same_v<T, Auto>) {
          return std::string("auto");
        } else if constexpr (std::is_same_v<T, std::vector<Wiring>>) {
          return link_list_text(held);
        } else {
          return held;
        }
      },
      value);
}

std::string Domain::allowed() const {
  if (kind == Kind::kFlag) return "true, false";
  if (kind == Kind::kChoice) return fmt::format("{}", fmt::join(choices, ", "));
  if (kind == Kind::kPolicy) return fmt::format("{}, or a name that a plugin adds", fmt::join(choices, ", "));
  if (kind == Kind::kLinks)
    return R"(a list of "CHIPS CHIPS [xCABLES] [tierN]", such as "gpu0..7 switch0 x2")";
  const std::string shape = power_of_two   ? "a power of two, "
                            : multiple > 1 ? fmt::format("a multiple of {}, ", multiple)
                                           : "";
  return fmt::format("{}{} to {}{}{}", shape, bound_text(*this, least), bound_text(*this, most),
                     kind == Kind::kCounts ? ", or a list of those" : "", takes_auto ? ", or auto" : "");
}

}  // namespace flitwise
