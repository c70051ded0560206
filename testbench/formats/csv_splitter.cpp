#include "testbench/formats/csv_splitter.h"

#include <csv.h>

#include <algorithm>
#include <array>

#include "testbench/formats/text.h"

namespace flitwise {
namespace {

// What a spreadsheet saves for a broken formula must be refused as a value, not skipped as a comment.
bool is_formula_error(std::string_view text) {
  constexpr auto kErrors = std::to_array<std::string_view>(
      {"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"});
  return std::ranges::any_of(kErrors, [&](std::string_view error) { return text.starts_with(error); });
}

void add_cell(void* text, std::size_t size, void* cells) {
  static_cast<std::vector<std::string>*>(cells)->emplace_back(
      trimmed({static_cast<const char*>(text), size}));
}

void destroy(csv_parser* parser) {
  csv_free(parser);
  delete parser;
}

}  // namespace

CsvSplitter::CsvSplitter(char delimiter) : delimiter_(delimiter), parser_(new csv_parser, destroy) {
  // Strict, because a stray quote would otherwise swallow the rows after it.
  csv_init(parser_.get(), CSV_STRICT);
  csv_set_delim(parser_.get(), delimiter);
}

bool CsvSplitter::parse(std::string_view text) {
  if (std::ranges::count(text, '"') % 2 != 0) inside_quotes_ = !inside_quotes_;
  return csv_parse(parser_.get(), text.data(), text.size(), add_cell, nullptr, &cells_) == text.size();
}

bool CsvSplitter::holds_text(std::size_t column) const {
  return std::ranges::count(free_text_, column) + std::ranges::count(names_, column) != 0;
}

bool CsvSplitter::starts_comment(std::string_view line, std::size_t hash) const {
  if (inside_quotes_ || is_formula_error(line.substr(hash))) return false;
  if (line.find_first_not_of(" \t") == hash) return true;
  const bool is_before_text = hash + 1 < line.size() && !is_blank(line[hash + 1]);
  if (is_before_text && std::ranges::count(names_, cells_.size()) != 0) return false;
  // A spreadsheet fills a cell with hashes if its column is too narrow.
  if (line[hash - 1] == delimiter_ && line.substr(hash).starts_with("###")) return false;
  if (line[hash - 1] == '#') return false;
  // As in the id msg#1: a comment here would swallow the cells after it.
  const bool is_inside_cell = line[hash - 1] != ' ' && line[hash - 1] != '\t' && line[hash - 1] != delimiter_;
  if (is_inside_cell && line.find(delimiter_, hash) != std::string_view::npos) return false;
  return std::ranges::find(free_text_, cells_.size()) == free_text_.end();
}

CsvSplitter::Outcome CsvSplitter::feed(std::string_view line) {
  if (!inside_quotes_) cells_.clear();
  for (std::size_t begin = 0, hash = line.find('#');; begin = hash, hash = line.find('#', hash + 1)) {
    if (!parse(line.substr(begin, hash - begin))) return Outcome::kBadQuote;
    if (hash == std::string_view::npos || starts_comment(line, hash)) break;
  }
  parse("\n");
  if (inside_quotes_) return Outcome::kInsideQuotes;

  // A spreadsheet puts a comment in quotes if it holds a delimiter.
  if (!cells_.empty() && cells_[0].starts_with('#') && !is_formula_error(cells_[0])) cells_.clear();
  while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
  return Outcome::kRow;
}

}  // namespace flitwise
