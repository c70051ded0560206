#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "models/base/check.h"
#include "testbench/formats/csv_splitter.h"
#include "testbench/formats/line_reader.h"

namespace flitwise {

struct TableSchema {
  std::string_view what;  // such as "a trace", "an operation" and "operations"
  std::string_view row;
  std::string_view rows;
  std::vector<std::string_view> columns;
  std::vector<std::string_view> needed;
  // Words that other tools use for a column. Skipping one of these would read another table than was meant.
  std::vector<std::pair<std::string_view, std::string_view>> synonyms{};
  std::vector<std::string_view> unmodelled{};    // columns that ask for what the format cannot do
  std::vector<std::string_view> text_columns{};  // hold names, which may have a #
  std::vector<std::string_view> row_words{};     // mark a line with numbers as a row, and not a title
};

// The rows of a table with their cells by name. It knows how tables are saved, not what cells mean. A Column
// is an enumeration in the order of the schema's.
class CsvTable {
 public:
  // Reads up to the header, and adds a note for whatever it leaves unread.
  CsvTable(LineReader& input, TableSchema schema, std::vector<std::string>& notes);

  // Moves to the next row that is not empty.
  bool next_row();
  // The line on which the row begins.
  std::uint32_t line() const { return line_; }

  template <class Column>
  bool has_column(Column column) const {
    return positions_[static_cast<std::size_t>(column)] != kAbsent;
  }

  // Empty if the row or the table lacks it.
  template <class Column>
  std::string_view cell(Column column) const {
    const std::size_t position = positions_[static_cast<std::size_t>(column)];
    return position < splitter_.cells().size() ? splitter_.cells()[position] : std::string_view();
  }

  // The name of a skipped column whose cell in this row is a number, or nothing.
  std::string_view skipped_number() const;

  // Of a cell that holds a number.
  template <class Column, class Parse>
  auto parsed(Column column, Parse parse) const {
    try {
      return parse(unambiguous(cell(column)));
    } catch (const InputError& error) {
      refuse(column, error.what());
    }
  }

  template <class Column>
  [[noreturn]] void refuse(Column column, std::string_view problem) const {
    input_.refuse(
        line_, std::string(schema_.columns[static_cast<std::size_t>(column)]).append(": ").append(problem));
  }

 private:
  static constexpr std::size_t kAbsent = ~std::size_t{0};

  std::string_view unambiguous(std::string_view number) const;
  void refuse_row_behind_hash(std::string_view line) const;
  void place_columns(const std::vector<std::string>& names);
  void skip_column(const std::string& name, std::size_t position, std::vector<std::string>& notes);

  LineReader& input_;
  TableSchema schema_;
  CsvSplitter splitter_;
  std::vector<std::size_t> positions_;
  std::vector<std::pair<std::size_t, std::string>> skipped_;  // those with a name, and their positions
  std::size_t width_ = 0;
  std::uint32_t line_ = 0;
};

}  // namespace flitwise
