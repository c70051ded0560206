#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct csv_parser;  // NOLINT(readability-identifier-naming): libcsv's

namespace flitwise {

// Turns lines into rows of cells, without quotes, surrounding spaces and comments.
class CsvSplitter {
 public:
  enum class Outcome : std::uint8_t {
    kRow,
    kInsideQuotes,  // the row goes on in the next line
    kBadQuote,      // the splitter is of no further use
  };

  explicit CsvSplitter(char delimiter);

  Outcome feed(std::string_view line);
  // A # inside this column is text: as a comment it would hide the cells after it.
  void keep_hashes_in(std::size_t column) { free_text_.push_back(column); }
  // Here it is text if more text follows it at once, as in #1.
  void keep_names_in(std::size_t column) { names_.push_back(column); }
  bool holds_text(std::size_t column) const;

  char delimiter() const { return delimiter_; }
  // Of the last row, without empty cells at its end. A comment or an empty row has none.
  const std::vector<std::string>& cells() const { return cells_; }

 private:
  bool parse(std::string_view text);
  bool starts_comment(std::string_view line, std::size_t hash) const;

  char delimiter_;
  std::unique_ptr<csv_parser, void (*)(csv_parser*)> parser_;
  std::vector<std::string> cells_;
  std::vector<std::size_t> free_text_;
  std::vector<std::size_t> names_;
  bool inside_quotes_ = false;
};

}  // namespace flitwise
