#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "testbench/formats/csv_table.h"
#include "testbench/formats/native_reader.h"
#include "testbench/formats/recorded_collectives.h"
#include "testbench/formats/trace_columns.h"

namespace flitwise {

// Lowers the rows of a native trace that has collectives. A row becomes a task for each GPU of its `src`.
// Each function throws an InputError.
class StepRows {
 public:
  // The operations that only such a trace has.
  static std::vector<std::string_view> own_ops();
  static bool is_own_op(std::string_view op);
  // Whether the table's row shows that the trace is one.
  static bool begin_with(const CsvTable& table);

  StepRows(const LineReader& input, const CsvTable& table, const TraceOptions& options);

  // A row that was read before that showed.
  void add_earlier(const Trace& trace, std::uint32_t index, std::string_view stream);
  void read_row();
  Schedule finish() &&;

 private:
  struct Row {
    std::uint32_t line = 0;
    std::string id{};
    std::vector<GpuId> sources{};
    std::vector<std::string> after{};
    std::string stream{};
    Task task{};
    std::optional<Action> action{};
    bool is_fence = false;
  };
  struct GpuRows {
    boost::unordered_flat_map<std::string, std::uint32_t> by_id;
    std::map<std::string, std::uint32_t> last_of_stream;
    std::optional<std::uint32_t> last_fence;
  };

  bool has(TraceColumn column) const { return !table_->cell(column).empty(); }
  void check_cells(std::initializer_list<TraceColumn> needed,
                   std::initializer_list<TraceColumn> optional) const;
  std::uint64_t count(TraceColumn column, std::uint64_t least, std::uint64_t most) const;
  std::uint64_t bytes() const;
  std::vector<GpuId> gpus(TraceColumn column) const;
  TokenCall read_tokens(bool dispatches, std::size_t ranks) const;
  void read_collective(const std::string& op, Row& row);
  void read_transfer(const std::string& op, Row& row);
  void note_stray_streams();
  void use_gpu(unsigned gpu);
  void add(const Row& row);
  void order(const Row& row, GpuId gpu, std::uint32_t task);

  const LineReader* input_;
  const CsvTable* table_;
  TraceOptions options_;
  ScheduleOptions schedule_options_;
  Schedule schedule_;
  Remarks remarks_;
  RecordedCollectives collectives_{schedule_, schedule_options_, remarks_};
  std::vector<GpuRows> gpus_;
  std::map<std::vector<GpuId>, std::string> group_names_;
  std::map<std::string, unsigned> stream_rows_;
  std::uint32_t rows_ = 0;
};

}  // namespace flitwise
