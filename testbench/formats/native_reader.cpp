#include "testbench/formats/native_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "models/base/check.h"
#include "testbench/formats/csv_table.h"
#include "testbench/formats/gpu_list.h"
#include "testbench/formats/id_index.h"
#include "testbench/formats/quantity.h"
#include "testbench/formats/step_rows.h"
#include "testbench/formats/suggest.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

constexpr std::uint64_t kWordBytes = 8;

using Column = TraceColumn;

std::vector<std::string_view> op_names() {
  std::vector<std::string_view> names(kOpNames.begin(), kOpNames.end());
  std::ranges::copy(StepRows::own_ops(), std::back_inserter(names));
  return names;
}

TableSchema trace_schema() {
  return {.what = "a trace",
          .row = "an operation",
          .rows = "operations",
          .columns = {kTraceColumnNames.begin(), kTraceColumnNames.end()},
          .needed = {"src", "op"},
          .synonyms = {{"time", "time_ns"},
                       {"timestamp", "time_ns"},
                       {"start", "time_ns"},
                       {"issue", "time_ns"},
                       {"duration", "duration_ns"},
                       {"dest", "dst"},
                       {"destination", "dst"},
                       {"target", "dst"},
                       {"addr", "address"},
                       {"offset", "address"},
                       {"va", "address"},
                       {"vaddr", "address"},
                       {"pa", "address"},
                       {"paddr", "address"},
                       {"ptr", "address"},
                       {"pointer", "address"},
                       {"bytes", "bytes"},
                       {"size", "bytes"},
                       {"length", "bytes"},
                       {"len", "bytes"},
                       {"byte", "bytes"},
                       {"sz", "bytes"},
                       {"payload", "bytes"},
                       {"volume", "bytes"},
                       {"count", "bytes"},
                       {"ts", "time_ns"},
                       {"t", "time_ns"},
                       {"cycle", "time_ns"},
                       {"tick", "time_ns"},
                       {"arrival", "time_ns"},
                       {"delay", "time_ns"},
                       {"begin", "time_ns"},
                       {"when", "time_ns"},
                       {"gap", "time_ns"},
                       {"sleep", "time_ns"},
                       {"think", "time_ns"},
                       {"idle", "time_ns"},
                       {"release", "time_ns"},
                       {"ready", "time_ns"},
                       {"dur", "duration_ns"},
                       {"to", "dst"},
                       {"peer", "dst"},
                       {"val", "value"},
                       {"data", "value"},
                       {"expect", "expect"},
                       {"dep", "after"},
                       {"deps", "after"},
                       {"depend", "after"},
                       {"requires", "after"},
                       {"predecessor", "after"},
                       {"parent", "after"},
                       {"wait", "after"},
                       {"tc", "class"},
                       {"qos", "class"},
                       {"priority", "class"},
                       {"prio", "class"}},
          .unmodelled = {"count", "repeat", "repeats", "repetitions", "stride", "interval", "period"},
          .text_columns = {"id", "after", "stream"},
          .row_words = op_names()};
}

enum class Use : std::uint8_t { kNever, kOptional, kNeeded };

bool touches_memory(OpKind kind) { return is_access(kind) || kind == OpKind::kWait; }

Use use_of(Column column, OpKind kind) {
  const auto when = [](bool condition, Use use) { return condition ? use : Use::kNever; };
  switch (column) {
    case Column::kSrc:
    case Column::kOp:
      return Use::kNeeded;
    case Column::kId:
    case Column::kTime:
    case Column::kAfter:
    case Column::kClass:
      return Use::kOptional;
    case Column::kDst:
      return when(touches_memory(kind) && !is_for_group(kind), Use::kOptional);
    case Column::kAddress:
    case Column::kBytes:
      return when(touches_memory(kind), Use::kOptional);
    case Column::kValue:
      return is_write(kind) ? Use::kOptional : when(is_atomic(kind) || kind == OpKind::kWait, Use::kNeeded);
    case Column::kCompare:
      return when(kind == OpKind::kAtomicCas, Use::kNeeded);
    case Column::kExpect:
    case Column::kUntil:
      return when(is_read(kind) || is_atomic(kind), Use::kOptional);
    case Column::kDuration:
      return when(kind == OpKind::kCompute, Use::kNeeded);
    case Column::kGroup:
      return when(is_for_group(kind), Use::kNeeded);
    case Column::kDtype:
      return kind == OpKind::kReduceLoad
                 ? Use::kNeeded
                 : when(kind == OpKind::kMulticastStore || kind == OpKind::kAtomicAdd, Use::kOptional);
    default:
      return Use::kOptional;
  }
}

class NativeReader {
 public:
  NativeReader(LineReader& input, const TraceOptions& options, Trace& trace)
      : options_(options), trace_(trace), table_(input, trace_schema(), trace.notes), ids_(trace) {}

  // Returns the tasks of a trace that turns out to have collectives.
  std::optional<Schedule> read(const LineReader& input) {
    while (table_.next_row()) {
      if (StepRows::begin_with(table_)) return read_step(input);
      read_row();
    }
    if (trace_.size() == 0) throw InputError(fmt::format("{}: has no operations", input.name()));
    if (!has_traffic_)
      throw InputError(fmt::format("{}: has no traffic, only compute and fence", input.name()));
    for (auto index = static_cast<std::size_t>(Column::kStream); index < kTraceColumnNames.size(); ++index) {
      if (table_.has_column(index))
        trace_.notes.push_back(fmt::format("{}: the column {} is skipped, as the trace has no collective",
                                           input.name(), in_quotes(kTraceColumnNames.at(index))));
    }
    return std::nullopt;
  }

 private:
  Schedule read_step(const LineReader& input) {
    StepRows rows(input, table_, options_);
    for (std::uint32_t index = 0; index < trace_.size(); ++index)
      rows.add_earlier(trace_, index, streams_.empty() ? "" : streams_[index]);
    do {
      if (!StepRows::is_own_op(table_.cell(Column::kOp))) read_kind();
      rows.read_row();
    } while (table_.next_row());
    return std::move(rows).finish();
  }

  bool has(Column column) const { return !table_.cell(column).empty(); }

  template <class T>
  T parsed(Column column, T (*parse)(std::string_view), std::type_identity_t<T> if_empty = 0) const {
    return has(column) ? table_.parsed(column, parse) : if_empty;
  }

  std::uint64_t targets() const { return options_.gpus + options_.memory_nodes; }

  GpuId gpu(Column column) const {
    const std::uint64_t number = parsed(column, parse_count);
    const std::uint64_t allowed = column == Column::kDst ? targets() : options_.gpus;
    if (number >= allowed) {
      table_.refuse(column, number < targets()
                                ? fmt::format("{} is a memory node, which has no engines", number)
                                : fmt::format("there is no GPU {}; allowed: 0 to {}", number, allowed - 1));
    }
    return static_cast<GpuId>(number);
  }

  // The cell's low bytes. What is awaited or expected must fit them.
  std::optional<std::uint64_t> word(Column column, const TraceRow& row) const {
    if (!has(column)) return std::nullopt;
    const std::uint64_t value = parsed(column, parse_count);
    if (row.type != DataType::kNone && row.type != DataType::kInt32 &&
        table_.cell(column).find('.') != std::string_view::npos)
      table_.refuse(column,
                    "a floating-point element is given as its bits, such as 0x40000000 for 2.0 in fp32");
    const std::uint64_t low = row.bytes >= kWordBytes ? value : value % (std::uint64_t{1} << (8 * row.bytes));
    if (low != value && (column == Column::kExpect || column == Column::kUntil || row.kind == OpKind::kWait))
      table_.refuse(column, fmt::format("{} does not fit the row's {} B", value, row.bytes));
    return low;
  }

  OpKind read_kind() const {
    const std::string name = lowered(table_.cell(Column::kOp));
    const auto* found = std::ranges::find(kOpNames, name);
    if (found != kOpNames.end()) return static_cast<OpKind>(found - kOpNames.begin());

    const std::string hint = hint_at(slips_of(name, op_names()));
    const std::string problem =
        name.empty() ? "the cell is empty."
                     : fmt::format("unknown operation {}{}", in_quotes(name), hint.empty() ? "." : hint);
    table_.refuse(Column::kOp, fmt::format("{} Allowed: {}", problem, fmt::join(op_names(), ", ")));
  }

  void check_cells(OpKind kind) const {
    for (std::size_t index = 0; index < kTraceColumnNames.size(); ++index) {
      const auto column = static_cast<Column>(index);
      const Use use = use_of(column, kind);
      if (use == Use::kNeeded && !has(column))
        table_.refuse(column, fmt::format("{} needs this cell", name_of(kind)));
      if (use == Use::kNever && has(column)) {
        table_.refuse(column, fmt::format("{} cannot use this cell; leave it empty", name_of(kind)));
      }
    }
  }

  void read_target(TraceRow& row) const {
    const bool is_wait = row.kind == OpKind::kWait;
    row.address = parsed(Column::kAddress, parse_size);
    if (is_for_group(row.kind)) return;
    if (has(Column::kDst)) {
      row.dst = gpu(Column::kDst);
    } else if (!is_wait && !has(Column::kAddress)) {
      table_.refuse(Column::kDst, fmt::format("{} needs a dst, or a unified address", name_of(row.kind)));
    } else if (!is_wait || row.address >= options_.memory_bytes) {
      // A wait can only mean its own memory, so it may give a bare offset too.
      const std::uint64_t owner = row.address / options_.memory_bytes;
      if (owner >= targets()) {
        table_.refuse(Column::kAddress,
                      fmt::format("the unified address {:#x} is in GPU {}; allowed: GPUs 0 to {}",
                                  row.address, owner, targets() - 1));
      }
      row.dst = static_cast<GpuId>(owner);
      row.address %= options_.memory_bytes;
    }
    if (is_wait && row.dst != row.src) {
      table_.refuse(
          has(Column::kDst) ? Column::kDst : Column::kAddress,
          fmt::format("GPU {} can wait only on its own memory; to poll GPU {}, use a load with until",
                      row.src, row.dst));
    }
  }

  void read_extent(TraceRow& row) const {
    const bool is_copy = row.kind == OpKind::kPut || row.kind == OpKind::kGet;
    if (is_copy && !table_.has_column(Column::kBytes) && !table_.skipped_number().empty()) {
      table_.refuse(Column::kBytes, fmt::format("the column is missing, and {} may be the size of this {}; "
                                                "rename that column, or add bytes",
                                                in_quotes(table_.skipped_number()), name_of(row.kind)));
    }
    row.bytes = parsed(Column::kBytes, parse_size, kWordBytes);
    if (row.bytes == 0) table_.refuse(Column::kBytes, "must be at least 1");
    if (row.kind == OpKind::kWait && row.bytes > kWordBytes) {
      table_.refuse(Column::kBytes, fmt::format("a wait takes 1 to 8 bytes, not {}", row.bytes));
    }
    if (is_atomic(row.kind) && row.bytes != 4 && row.bytes != kWordBytes) {
      table_.refuse(Column::kBytes, fmt::format("an atomic takes 4 or 8 bytes, not {}", row.bytes));
    }
    if (is_atomic(row.kind) && row.address % row.bytes != 0) {
      table_.refuse(Column::kAddress,
                    fmt::format("{:#x} is not aligned to the atomic's {} bytes", row.address, row.bytes));
    }
    if (Wide{row.address} + row.bytes > options_.memory_bytes) {
      table_.refuse(row.bytes > options_.memory_bytes ? Column::kBytes : Column::kAddress,
                    fmt::format("{} B at {:#x} go past gpu.memory_bytes, {:#x}", row.bytes, row.address,
                                options_.memory_bytes));
    }
  }

  std::uint32_t predecessor(std::string_view id, GpuId src) const {
    std::optional<std::uint32_t> row = ids_.find(id);
    // A data frame saves a column of row numbers with gaps as 1.0, 2.0 and so on.
    if (!row && id.ends_with(".0")) row = ids_.find(id.substr(0, id.size() - 2));
    if (!row) {
      table_.refuse(Column::kAfter, fmt::format("{} is not the id of an earlier row (separate ids by spaces)",
                                                in_quotes(id)));
    }
    if (const TraceRow other = trace_.row(*row); other.src != src) {
      table_.refuse(Column::kAfter, fmt::format("{} (line {}) is an operation of GPU {}, not of GPU {}; "
                                                "order two GPUs by a store and a wait",
                                                in_quotes(id), other.line, other.src, src));
    }
    return *row;
  }

  GroupId read_group() {
    if (!has(Column::kGroup)) return 0;
    std::vector<GpuId> members;
    try {
      members = parse_gpu_list(table_.cell(Column::kGroup), options_.gpus);
    } catch (const InputError& error) {
      table_.refuse(Column::kGroup, error.what());
    }
    std::ranges::sort(members);
    const auto [known, is_new] = group_ids_.try_emplace(members, trace_.groups.size());
    if (is_new && trace_.groups.size() == kMaxGroups)
      table_.refuse(Column::kGroup, fmt::format("a trace may have at most {} different groups", kMaxGroups));
    if (is_new) trace_.groups.push_back(members);
    return known->second;
  }

  DataType read_type(const TraceRow& row) const {
    if (!has(Column::kDtype)) return DataType::kNone;
    const auto* found = std::ranges::find(kDataTypeNames, lowered(table_.cell(Column::kDtype)));
    if (found == kDataTypeNames.end())
      table_.refuse(Column::kDtype, fmt::format("{} is not one of {}", in_quotes(table_.cell(Column::kDtype)),
                                                fmt::join(kDataTypeNames, ", ")));
    const auto type = static_cast<DataType>(found - kDataTypeNames.begin());
    for (const auto& [column, number] :
         {std::pair(Column::kAddress, row.address), std::pair(Column::kBytes, row.bytes)}) {
      if (number % bytes_of(type) != 0)
        table_.refuse(column, fmt::format("{} is not a multiple of the {} bytes of {}", number,
                                          bytes_of(type), *found));
    }
    return type;
  }

  void read_class(TraceRow& row) {
    if (!has(Column::kClass)) return;
    row.traffic_class = parsed(Column::kClass, parse_count);
    if (*row.traffic_class >= static_cast<std::uint64_t>(options_.classes))
      table_.refuse(Column::kClass, fmt::format("there is no traffic class {}, as link.classes is {}",
                                                *row.traffic_class, options_.classes));
    trace_.has_classes = true;
  }

  void add(const TraceRow& row) {
    after_.clear();
    for (const std::string_view id : words_of(table_.cell(Column::kAfter)))
      after_.push_back(predecessor(id, row.src));
    const std::string_view id = table_.cell(Column::kId);
    if (id.size() > kLongestId)
      table_.refuse(Column::kId, fmt::format("is longer than the limit of {} bytes", kLongestId));
    trace_.add(row, id == std::to_string(trace_.size() + 1) ? "" : id, after_);
    if (const auto twin = ids_.enter_last_row()) {
      table_.refuse(Column::kId,
                    fmt::format("{} is already the id of line {} (a row without an id goes by its number)",
                                in_quotes(trace_.id(*twin)), trace_.row(*twin).line));
    }
  }

  // A GPU computes one row after another, so their sum can pass the limit although each is within it.
  void check_horizon(const TraceRow& row) {
    Time& reached = horizons_[row.src];
    reached = std::max(reached, row.earliest) + row.duration;
    if (reached > kLastTime) {
      table_.refuse(Column::kDuration,
                    fmt::format("GPU {} would compute past the limit of {} s", row.src, kLastTime / kSecond));
    }
  }

  void read_row() {
    TraceRow row;
    row.line = table_.line();
    row.kind = read_kind();
    check_cells(row.kind);
    row.src = row.dst = gpu(Column::kSrc);
    row.earliest = parsed(Column::kTime, parse_ns);
    if (touches_memory(row.kind)) {
      read_target(row);
      read_extent(row);
      has_traffic_ = true;
    }
    row.type = read_type(row);
    row.value = word(Column::kValue, row);
    row.compare = word(Column::kCompare, row).value_or(0);
    row.expect = word(Column::kExpect, row);
    row.until = word(Column::kUntil, row);
    row.duration = parsed(Column::kDuration, parse_ns);
    row.group = read_group();
    read_class(row);
    check_horizon(row);
    if (table_.has_column(Column::kStream)) streams_.emplace_back(table_.cell(Column::kStream));
    add(row);
  }

  const TraceOptions& options_;
  Trace& trace_;
  CsvTable table_;
  IdIndex ids_;
  std::vector<std::uint32_t> after_;  // of the row in hand
  std::vector<std::string> streams_;  // by row
  bool has_traffic_ = false;
  std::map<std::vector<GpuId>, GroupId> group_ids_;
  std::vector<Time> horizons_ = std::vector<Time>(options_.gpus);  // by GPU: no later row issues before this
};

}  // namespace

std::variant<Trace, Schedule> read_trace(const std::string& path, const TraceOptions& options) {
  LineReader input(path, Trace::kMostRows);
  Trace trace;
  if (std::optional<Schedule> step = NativeReader(input, options, trace).read(input)) {
    step->inputs.emplace_back(input.name(), input.finish_hash());
    step->notes.insert(step->notes.begin(), trace.notes.begin(), trace.notes.end());
    return std::move(*step);
  }
  trace.name = input.name();
  trace.sha256 = input.finish_hash();
  return trace;
}

}  // namespace flitwise
