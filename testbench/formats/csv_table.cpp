#include "testbench/formats/csv_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/base/check.h"
#include "testbench/formats/suggest.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

constexpr std::size_t kMostTitleLines = 100;
constexpr std::size_t kMostColumns = 1024;

std::string header_rule(const TableSchema& schema) {
  return fmt::format(
      "{} begins with a header that names at least the columns {}, separated by commas, semicolons or tabs",
      schema.what, fmt::join(schema.needed, " and "));
}

bool has(const auto& words, std::string_view word) { return std::ranges::find(words, word) != words.end(); }

// "Time ns" is time_ns.
std::string canonical(std::string_view name) {
  return fmt::format("{}", fmt::join(words_of(lowered(name), " \t\n_-()[]"), "_"));
}

// The column that an unknown name was probably meant to be, or nothing.
std::string resembled_column(const TableSchema& schema, std::string_view name) {
  std::string closest = nearest(name, schema.columns);
  if (edit_distance(name, closest) <= (closest.size() > 5 ? 2 : 1) && name.size() > 1) return closest;
  const std::string_view stem = name.substr(0, name.find('_'));
  const std::string_view last = name.substr(name.rfind('_') + 1);
  for (const auto& [synonym, column] : schema.synonyms) {
    if (stem == synonym || last == synonym ||
        (synonym.size() > 3 && (name.starts_with(synonym) || name.ends_with(synonym))))
      return std::string(column);
  }
  return has(schema.columns, stem) ? std::string(stem) : "";
}

bool is_number(const std::string& cell) { return !cell.empty() && is_digit(cell[0]); }

// A spreadsheet shows, and saves, a number of twelve digits or more by its first six: 1.37439E+11.
bool is_rounded(std::string_view number) {
  return number.size() == 11 && number[1] == '.' && number.substr(7, 2) == "E+" && number.substr(9) >= "11";
}

// Refuses a line above the header that is rather a row or a faulty header than a title.
void refuse_unless_title(const LineReader& input, const TableSchema& schema,
                         const std::vector<std::string>& names) {
  if (names.size() < 2) return;
  const auto count_of = [&](const auto& words) {
    return std::ranges::count_if(names, [&](const std::string& name) { return has(words, name); });
  };
  if (std::ranges::all_of(names, is_number) ||
      (count_of(schema.row_words) != 0 && std::ranges::any_of(names, is_number))) {
    throw UnknownFormat(fmt::format("{}: {} before any header; {}", input.where(input.line()), schema.row,
                                    header_rule(schema)));
  }
  if (count_of(schema.columns) >= 2 || count_of(schema.needed) != 0) {
    const auto missing =
        std::ranges::find_if(schema.needed, [&](std::string_view name) { return !has(names, name); });
    input.refuse(input.line(),
                 fmt::format("the header lacks the column {}; it has: {}", *missing, fmt::join(names, ", ")));
  }
}

// Returns a splitter with the table's delimiter, whose last row is the header.
CsvSplitter find_header(LineReader& input, const TableSchema& schema, std::vector<std::string>& notes) {
  std::size_t titles = 0;
  while (const auto line = input.next()) {
    bool is_title = true;
    for (const char delimiter : {',', ';', '\t'}) {
      CsvSplitter splitter(delimiter);
      if (splitter.feed(*line) != CsvSplitter::Outcome::kRow) continue;
      std::vector<std::string> names;
      std::ranges::transform(splitter.cells(), std::back_inserter(names), canonical);
      if (std::ranges::all_of(schema.needed, [&](std::string_view name) { return has(names, name); }))
        return splitter;
      refuse_unless_title(input, schema, names);
      is_title &= !names.empty();
    }
    if (!is_title) {
      input.pass_over();
      continue;
    }
    if (++titles > kMostTitleLines) break;
    notes.push_back(fmt::format("{}: skipped as a title: {}", input.where(input.line()), in_quotes(*line)));
  }
  if (titles == 0)
    throw InputError(fmt::format("{}: has no {}; {}", input.name(), schema.rows, header_rule(schema)));
  throw UnknownFormat(fmt::format("{}: found no header; {}", input.name(), header_rule(schema)));
}

}  // namespace

CsvTable::CsvTable(LineReader& input, TableSchema schema, std::vector<std::string>& notes)
    : input_(input),
      schema_(std::move(schema)),
      splitter_(find_header(input, schema_, notes)),
      positions_(schema_.columns.size()),
      width_(splitter_.cells().size()),
      line_(input.line()) {
  if (width_ > kMostColumns)
    input.refuse(line_, fmt::format("a table may have at most {} columns", kMostColumns));
  std::vector<std::string> names;
  std::ranges::transform(splitter_.cells(), std::back_inserter(names), canonical);
  place_columns(names);
  for (std::size_t position = 0; position < width_; ++position) {
    if (has(schema_.text_columns, names[position])) splitter_.keep_names_in(position);
    if (!has(schema_.columns, names[position])) skip_column(splitter_.cells()[position], position, notes);
  }
}

void CsvTable::place_columns(const std::vector<std::string>& names) {
  for (std::size_t column = 0; column < schema_.columns.size(); ++column) {
    const std::string_view name = schema_.columns.at(column);
    const auto count = std::ranges::count(names, name);
    if (count > 1) refuse(column, "the header names this column twice");
    positions_.at(column) = count == 0 ? kAbsent : std::ranges::find(names, name) - names.begin();
  }
}

void CsvTable::skip_column(const std::string& name, std::size_t position, std::vector<std::string>& notes) {
  const auto meant = std::ranges::find(schema_.columns, resembled_column(schema_, canonical(name)));
  if (meant != schema_.columns.end() && positions_.at(meant - schema_.columns.begin()) == kAbsent) {
    input_.refuse(
        line_,
        fmt::format("unknown column {}; did you mean {}? To have it skipped, give it a name unlike: {}",
                    in_quotes(name), *meant, fmt::join(schema_.columns, ", ")));
  }
  if (has(schema_.unmodelled, canonical(name))) {
    input_.refuse(line_,
                  fmt::format("column {} is not part of the format, and would change the result; remove "
                              "it, or rename it to have it skipped",
                              in_quotes(name)));
  }
  if (!name.empty()) skipped_.emplace_back(position, name);
  splitter_.keep_hashes_in(position);
  notes.push_back(fmt::format("{}: column {} is not part of the format, and is skipped", input_.where(line_),
                              name.empty() ? fmt::to_string(position + 1) : in_quotes(name)));
}

std::string_view CsvTable::skipped_number() const {
  for (const auto& [position, name] : skipped_) {
    if (position < splitter_.cells().size() && is_number(splitter_.cells()[position])) return name;
  }
  return {};
}

// Where the first cell is a name, the line "#1,0,load,1" is a row, or one that was commented out.
void CsvTable::refuse_row_behind_hash(std::string_view line) const {
  const std::size_t hash = line.find('#');
  if (!splitter_.holds_text(0) || hash >= line.size() - 1 || is_blank(line[hash + 1])) return;
  std::string row(line);
  std::ranges::replace(row, '#', '_');
  CsvSplitter splitter(splitter_.delimiter());
  if (splitter.feed(row) != CsvSplitter::Outcome::kRow) return;
  for (const std::string_view name : schema_.needed) {
    const std::size_t position =
        positions_[std::ranges::find(schema_.columns, name) - schema_.columns.begin()];
    if (position >= splitter.cells().size()) return;
    const std::string& cell = splitter.cells()[position];
    if (!is_number(cell) && !has(schema_.row_words, lowered(cell))) return;
  }
  input_.refuse(line_,
                fmt::format("{} may be a row or a comment; remove the # from a row, or put a space after "
                            "that of a comment",
                            in_quotes(line)));
}

bool CsvTable::next_row() {
  bool inside_quotes = false;
  std::size_t row_bytes = 0;
  while (const auto text = input_.next()) {
    if (!inside_quotes) line_ = input_.line();
    row_bytes = (inside_quotes ? row_bytes : 0) + text->size() + 1;
    if (inside_quotes && row_bytes > LineReader::kLongestLine) break;
    const CsvSplitter::Outcome outcome = splitter_.feed(*text);
    if (outcome == CsvSplitter::Outcome::kBadQuote) {
      input_.refuse(line_, "a stray quote; put the whole cell in quotes, and double those inside it");
    }
    inside_quotes = outcome == CsvSplitter::Outcome::kInsideQuotes;
    if (splitter_.cells().empty()) {
      if (!inside_quotes) refuse_row_behind_hash(*text);
      input_.pass_over();
    }
    if (inside_quotes || splitter_.cells().empty()) continue;
    if (splitter_.cells().size() > width_) {
      input_.refuse(line_, fmt::format("the row has {} cells, but the header names only {}",
                                       splitter_.cells().size(), width_));
    }
    return true;
  }
  if (inside_quotes) input_.refuse(line_, "a quote is never closed");
  return false;
}

// Where cells are separated by semicolons or tabs, a point often separates thousands: 1.000 is one or a
// thousand.
std::string_view CsvTable::unambiguous(std::string_view number) const {
  if (number.empty()) throw InputError("the cell is empty");
  if (is_rounded(number)) {
    throw InputError(
        fmt::format("{} looks rounded by a spreadsheet; format the column as text, or write all the digits",
                    in_quotes(number)));
  }
  if (splitter_.delimiter() == ',') return number;
  const std::string_view digits = number.substr(0, number.find_first_not_of("0123456789."));
  const std::size_t point = digits.find('.');
  const bool has_exponent = lowered(number.substr(digits.size(), 1)) == "e";
  if (point >= 1 && point <= 3 && digits.size() == point + 4 && digits[0] != '0' && !has_exponent) {
    throw InputError(
        fmt::format("{} is ambiguous between {}; leave out a thousands separator, or add a 0 to a fraction",
                    in_quotes(number), splitter_.delimiter() == ';' ? "semicolons" : "tabs"));
  }
  return number;
}

}  // namespace flitwise
