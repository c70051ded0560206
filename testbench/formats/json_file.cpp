#include "testbench/formats/json_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/parse.hpp>
#include <set>
#include <vector>

#include "testbench/formats/text.h"

namespace flitwise {
namespace {

constexpr std::size_t kLargestJson = 1 << 25;
constexpr std::size_t kMostJsonValues = 1 << 22;
constexpr std::size_t kMostJsonKeys = 1 << 18;

// Finds, before any tree is built, a text whose tree would be too large or would lose one of two equal keys.
struct JsonCheck {
  using Error = boost::system::error_code;
  using Text = boost::json::string_view;

  // NOLINTBEGIN(readability-identifier-naming): Boost's
  static constexpr std::size_t max_object_size = kLargestJson;
  static constexpr std::size_t max_array_size = kLargestJson;
  static constexpr std::size_t max_key_size = kLargestJson;
  static constexpr std::size_t max_string_size = kLargestJson;
  // NOLINTEND(readability-identifier-naming)

  bool stop(std::string cause, Error& error) {
    problem = std::move(cause);
    error = boost::json::error::syntax;
    return false;
  }
  bool count(Error& error) {
    return ++values <= kMostJsonValues ||
           stop(fmt::format("has more than the limit of {} values", kMostJsonValues), error);
  }

  bool on_object_begin(Error& error) {
    open_objects.emplace_back();
    return count(error);
  }
  bool on_object_end(std::size_t, Error&) {
    open_objects.pop_back();
    return true;
  }
  bool on_key_part(Text part, std::size_t, Error&) {
    key.append(part);
    return true;
  }
  bool on_key(Text part, std::size_t, Error& error) {
    if (++keys > kMostJsonKeys)
      return stop(fmt::format("has more than the limit of {} keys", kMostJsonKeys), error);
    const auto [entry, is_new] = open_objects.back().insert(std::exchange(key, {}).append(part));
    return is_new || stop(fmt::format("the key {} comes twice", in_quotes(*entry)), error);
  }
  bool on_array_begin(Error& error) { return count(error); }
  bool on_string(Text, std::size_t, Error& error) { return count(error); }
  bool on_int64(std::int64_t, Text, Error& error) { return count(error); }
  bool on_uint64(std::uint64_t, Text, Error& error) { return count(error); }
  bool on_double(double, Text, Error& error) { return count(error); }
  bool on_bool(bool, Error& error) { return count(error); }
  bool on_null(Error& error) { return count(error); }
  static bool on_document_begin(Error&) { return true; }
  static bool on_document_end(Error&) { return true; }
  static bool on_array_end(std::size_t, Error&) { return true; }
  static bool on_string_part(Text, std::size_t, Error&) { return true; }
  static bool on_number_part(Text, Error&) { return true; }
  static bool on_comment_part(Text, Error&) { return true; }
  static bool on_comment(Text, Error&) { return true; }

  std::size_t values = 0;
  std::size_t keys = 0;
  std::string key;
  std::vector<std::set<std::string>> open_objects;  // their keys
  std::string problem;
};

}  // namespace

boost::json::value parse_json(std::string_view text, std::string_view name) {
  const boost::json::parse_options options{
      .max_depth = 32, .allow_comments = true, .allow_trailing_commas = true};
  boost::json::basic_parser<JsonCheck> checker(options);
  boost::system::error_code error;
  const std::size_t read = checker.write_some(false, text.data(), text.size(), error);
  if (!error && read < text.size()) error = boost::json::error::extra_data;
  if (!error) return boost::json::parse(text, {}, options);
  const std::string& problem = checker.handler().problem;
  // The text's last line feed begins no line.
  const auto line = 1 + std::ranges::count(text.substr(0, std::min(read, text.size() - 1)), '\n');
  throw InputError(
      fmt::format("{}:{}: {}", name, line, problem.empty() ? "is not JSON: " + error.message() : problem));
}

boost::json::value read_json_file(LineReader& input) {
  return parse_json(input.rest(kLargestJson), input.name());
}

}  // namespace flitwise
