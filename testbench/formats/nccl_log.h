#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/protocol/data_type.h"
#include "testbench/formats/collective_kind.h"
#include "testbench/formats/line_reader.h"

namespace flitwise {

// Rows that nccl-tests printed for one collective, type, operation and root.
struct NcclTest {
  struct Row {
    std::uint64_t bytes;
    double time_us;  // out of place
  };

  std::string where;  // of its first row
  CollectiveKind kind = CollectiveKind::kAllReduce;
  unsigned ranks = 0;
  DataType type = DataType::kFp32;
  std::string op{};
  unsigned root = 0;
  bool uses_graph = false;
  std::vector<Row> rows{};
};

// What the command line says, for a log that does not.
struct NcclLogHints {
  std::optional<CollectiveKind> kind;
  unsigned ranks = 0;
};

// Throws InputError, also if there is no row.
std::vector<NcclTest> read_nccl_log(LineReader& input, const NcclLogHints& hints,
                                    std::vector<std::string>& notes);

}  // namespace flitwise
