#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "testbench/formats/input_file.h"

namespace flitwise {

// Streams a text file by lines, hashing it on the way. Takes a byte order mark, and LF, CRLF or CR. A
// no-break space, as in text from a web page, becomes a space.
class LineReader {
 public:
  static constexpr std::size_t kLongestLine = 1 << 20;

  static constexpr std::uint32_t kMostLines = 1 << 23;

  // "-" is standard input.
  explicit LineReader(const std::string& path) : file_(path) {}
  // For a format that may have more than kMostLines. A file with too many is refused before it is parsed.
  LineReader(const std::string& path, std::uint32_t most_lines);

  // The next line without its ending, valid until the next call.
  std::optional<std::string_view> next();

  // The line last returned held nothing. Refuses a file that goes on like that, as it might for ever.
  void pass_over();

  // All lines, each with a line feed. Refuses a file with more than `most` bytes.
  std::string rest(std::size_t most);

  const std::string& name() const { return file_.name(); }
  // Of the line last returned, from 1.
  std::uint32_t line() const { return line_; }
  // "file:line", as messages begin.
  std::string where(std::uint32_t line) const;
  [[noreturn]] void refuse(std::uint32_t line, std::string_view problem) const;

  // SHA-256 in hexadecimal. Call it once, after the last line.
  std::string finish_hash() { return file_.finish_hash(); }

 private:
  [[noreturn]] void refuse_lines() const;

  InputFile file_;
  std::string text_;  // the current line
  std::size_t longest_line_ = kLongestLine;
  std::uint32_t most_lines_ = kMostLines;
  std::uint32_t line_ = 0;
  std::uint32_t last_passed_ = 0;
  std::size_t passed_lines_ = 0;  // in a row, up to that one
  std::size_t passed_bytes_ = 0;
  bool after_cr_ = false;
};

}  // namespace flitwise
