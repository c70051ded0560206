#include "testbench/formats/line_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <utility>

#include "models/base/check.h"

namespace flitwise {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
// A spreadsheet may save all of its 2^20 rows.
constexpr std::size_t kMostEmptyLines = 1 << 21;
constexpr std::size_t kMostEmptyBytes = 1 << 25;

// Of one kind, so never more than there are lines.
std::size_t count_line_ends(std::string_view text) {
  const auto feeds = std::ranges::count(text, '\n');
  return feeds != 0 ? feeds : std::ranges::count(text, '\r');
}

}  // namespace

LineReader::LineReader(const std::string& path, std::uint32_t most_lines)
    : file_(path), most_lines_(most_lines) {
  if (most_unpacked_bytes(path) <= most_lines) return;
  InputFile ahead(path);
  ahead.skip_hash();
  std::uint64_t lines = 0;
  while (const std::size_t more = count_line_ends(ahead.available())) {
    lines += more;
    if (lines > most_lines) refuse_lines();
    ahead.consume(ahead.available().size());
  }
}

void LineReader::refuse_lines() const {
  throw InputError(fmt::format("{}: has more than the limit of {} lines", name(), most_lines_));
}

std::optional<std::string_view> LineReader::next() {
  text_.clear();
  bool ended = false;
  for (std::string_view unread; !ended && !(unread = file_.available()).empty();) {
    const auto* const begin = unread.begin() + (after_cr_ && unread.front() == '\n' ? 1 : 0);
    const auto* const end =
        std::find_if(begin, unread.end(), [](char c) { return c == '\n' || c == '\r' || c == '\0'; });
    ended = end != unread.end();
    if (ended && *end == '\0')
      throw UnknownFormat(
          fmt::format("{}: is binary or UTF-16; save it as UTF-8 text, plain or gzip", name()));
    after_cr_ = ended && *end == '\r';
    text_.append(begin, end);
    file_.consume(end - unread.begin() + (ended ? 1 : 0));
    if (text_.size() <= longest_line_) continue;
    const std::string problem =
        fmt::format("{}: the line is longer than the limit of {} MiB", where(line_ + 1), longest_line_ >> 20);
    if (line_ == 0) throw UnknownFormat(problem);
    throw InputError(problem);
  }
  if (!ended && text_.empty()) return std::nullopt;
  if (++line_ > most_lines_) refuse_lines();
  if (line_ == 1 && text_.starts_with(kByteOrderMark)) text_.erase(0, kByteOrderMark.size());
  if (text_.find(kNoBreakSpace) != std::string::npos) boost::replace_all(text_, kNoBreakSpace, " ");
  return text_;
}

void LineReader::pass_over() {
  if (std::exchange(last_passed_, line_) != line_ - 1) passed_lines_ = passed_bytes_ = 0;
  passed_bytes_ += text_.size();
  if (++passed_lines_ > kMostEmptyLines || passed_bytes_ > kMostEmptyBytes) {
    refuse(line_,
           fmt::format("only empty lines and comments since line {}; the limit is {} such lines or {} MiB",
                       line_ + 1 - passed_lines_, kMostEmptyLines, kMostEmptyBytes >> 20));
  }
}

std::string LineReader::rest(std::size_t most) {
  std::string text;
  longest_line_ = std::max(most, kLongestLine);
  file_.limit_to(most);
  while (const auto line = next()) text.append(*line).push_back('\n');
  return text;
}

std::string LineReader::where(std::uint32_t line) const { return fmt::format("{}:{}", name(), line); }

void LineReader::refuse(std::uint32_t line, std::string_view problem) const {
  throw InputError(fmt::format("{}: {}", where(line), problem));
}

}  // namespace flitwise
