#include "testbench/formats/step_rows.h"

#include <fmt/format.h>

#include <algorithm>

#include "testbench/formats/dry_run.h"
#include "testbench/formats/expert_load.h"
#include "testbench/formats/gpu_list.h"
#include "testbench/formats/suggest.h"

namespace flitwise {
namespace {

constexpr std::string_view kNoValues =
    "a trace with collectives carries no values: beside them it takes compute, fence, send, receive, and "
    "load, "
    "store, get and put without a value or a class";

std::optional<OpKind> plain_access(std::string_view op) {
  for (const OpKind kind : {OpKind::kLoad, OpKind::kStore, OpKind::kGet, OpKind::kPut}) {
    if (op == name_of(kind)) return kind;
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string_view> StepRows::own_ops() {
  std::vector<std::string_view> names(kCollectiveNames.begin(), kCollectiveNames.end());
  std::erase(names, name_of(CollectiveKind::kAlltoallv));
  names.insert(names.end(), {"dispatch", "combine", "send", "receive"});
  return names;
}

bool StepRows::is_own_op(std::string_view op) {
  static const std::vector<std::string_view> names = own_ops();
  return std::ranges::any_of(
      names, [&](std::string_view name) { return std::ranges::equal(name, op, {}, {}, to_lower); });
}

// Until then, each row has one GPU.
bool StepRows::begin_with(const CsvTable& table) {
  const std::string_view src = table.cell(TraceColumn::kSrc);
  if (is_own_op(table.cell(TraceColumn::kOp))) return true;
  const bool is_list = !src.empty() && (src.find_first_of(" -,;[", 1) != std::string_view::npos ||
                                        src.find("..") != std::string_view::npos || lowered(src) == "all");
  return is_list && lowered(table.cell(TraceColumn::kOp)) == name_of(OpKind::kCompute);
}

StepRows::StepRows(const LineReader& input, const CsvTable& table, const TraceOptions& options)
    : input_(&input),
      table_(&table),
      options_(options),
      schedule_options_{.memory_bytes = options.memory_bytes} {
  schedule_.name = input.name();
  schedule_.launches_messages = true;
}

void StepRows::use_gpu(unsigned gpu) {
  if (gpu < gpus_.size()) return;
  gpus_.resize(gpu + 1);
  schedule_.ranks.resize(gpu + 1);
}

void StepRows::order(const Row& row, GpuId gpu, std::uint32_t task) {
  GpuRows& own = gpus_[gpu];
  for (const std::string& id : row.after) {
    auto found = own.by_id.find(id);
    // A data frame saves a column of row numbers with gaps as 1.0, 2.0 and so on.
    if (found == own.by_id.end() && id.ends_with(".0")) found = own.by_id.find(id.substr(0, id.size() - 2));
    if (found == own.by_id.end())
      input_->refuse(
          row.line,
          fmt::format("after: {} is not the id of an earlier row of GPU {} (separate ids by spaces)",
                      in_quotes(id), gpu));
    schedule_.depend(gpu, {found->second, task});
  }
  if (!own.by_id.try_emplace(row.id, task).second)
    input_->refuse(
        row.line,
        fmt::format("id: an earlier row of GPU {} has the id {} (a row without one goes by its number)", gpu,
                    in_quotes(row.id)));
  if (own.last_fence) schedule_.depend(gpu, {*own.last_fence, task});
  if (row.is_fence) {
    for (const auto& [stream, last] : std::exchange(own.last_of_stream, {}))
      schedule_.depend(gpu, {last, task});
    own.last_fence = task;
  } else if (const auto [last, is_first] = own.last_of_stream.try_emplace(row.stream, task); !is_first) {
    schedule_.depend(gpu, {std::exchange(last->second, task), task});
  }
}

void StepRows::add(const Row& row) {
  ++stream_rows_[row.stream];
  Task task = row.task;
  task.label = row.id;
  task.kind = row.is_fence ? Task::Kind::kHost : Task::Kind::kCompute;
  if (row.action) use_gpu(row.action->peer);
  for (const GpuId gpu : row.sources) {
    use_gpu(gpu);
    order(row, gpu, row.action ? schedule_.add(gpu, task, *row.action) : schedule_.add(gpu, task));
  }
}

void StepRows::add_earlier(const Trace& trace, std::uint32_t index, std::string_view stream) {
  const TraceRow own = trace.row(index);
  Row row{own.line, trace.id(index), {own.src},
          {},       lowered(stream), {.duration = own.duration, .earliest = own.earliest}};
  row.is_fence = own.kind == OpKind::kFence;
  if (own.kind != OpKind::kCompute && !row.is_fence) {
    if (!plain_access(name_of(own.kind)) || own.value || own.expect || own.until || own.traffic_class)
      input_->refuse(own.line, kNoValues);
    row.action = {.kind = Action::Kind::kPut,
                  .peer = own.dst,
                  .bytes = own.bytes,
                  .access = own.kind,
                  .address = own.address};
  }
  std::vector<std::uint32_t> after;
  trace.list_after(index, after);
  for (const std::uint32_t earlier : after) row.after.push_back(trace.id(earlier));
  ++rows_;
  add(row);
}

void StepRows::check_cells(std::initializer_list<TraceColumn> needed,
                           std::initializer_list<TraceColumn> optional) const {
  const std::string op = lowered(table_->cell(TraceColumn::kOp));
  for (const TraceColumn column : needed) {
    if (!has(column)) table_->refuse(column, op + " needs this cell");
  }
  for (auto index = static_cast<std::size_t>(TraceColumn::kDst); index < kTraceColumnNames.size(); ++index) {
    const auto column = static_cast<TraceColumn>(index);
    if (!has(column) || column == TraceColumn::kStream ||
        std::ranges::count(needed, column) + std::ranges::count(optional, column) != 0)
      continue;
    const bool is_value =
        (column >= TraceColumn::kValue && column <= TraceColumn::kUntil) || column == TraceColumn::kClass;
    table_->refuse(column, is_value ? std::string(kNoValues) : op + " cannot use this cell; leave it empty");
  }
}

std::uint64_t StepRows::count(TraceColumn column, std::uint64_t least, std::uint64_t most) const {
  const std::uint64_t number = table_->parsed(column, parse_count);
  if (number < least || number > most)
    table_->refuse(column, fmt::format("{} is outside {} to {}", number, least, most));
  return number;
}

std::uint64_t StepRows::bytes() const {
  const std::uint64_t size = has(TraceColumn::kBytes) ? table_->parsed(TraceColumn::kBytes, parse_size) : 8;
  if (size == 0 || size > options_.memory_bytes)
    table_->refuse(TraceColumn::kBytes,
                   fmt::format("{} is outside 1 to gpu.memory_bytes, {}", size, options_.memory_bytes));
  return size;
}

std::vector<GpuId> StepRows::gpus(TraceColumn column) const {
  try {
    return parse_gpu_list(table_->cell(column), options_.gpus);
  } catch (const InputError& error) {
    table_->refuse(
        column,
        fmt::format("{} (a range may be written 0..3, which no spreadsheet takes for a date)", error.what()));
  }
}

TokenCall StepRows::read_tokens(bool dispatches, std::size_t ranks) const {
  constexpr std::size_t kUsualExperts = 256;
  using enum TraceColumn;
  check_cells({kBytes, kTokens, kTopK}, {kGroup, kExperts, kNodesPerToken, kMethod});
  TokenCall call{.dispatches = dispatches,
                 .tokens = static_cast<unsigned>(count(kTokens, 1, TokenCall::kMostTokens))};
  call.experts = has(kExperts) ? count(kExperts, ranks, kMaxExperts) : std::max(ranks, kUsualExperts);
  call.top_k = count(kTopK, 1, call.experts);
  if (has(kNodesPerToken)) call.nodes_per_token = count(kNodesPerToken, 1, call.top_k);
  if (has(kMethod))
    call.method = static_cast<MoeMethod>(
        table_->parsed(kMethod, [](std::string_view text) { return parse_choice(text, kMoeMethodNames); }));
  if (!call.is_tractable(ranks) || Wide{call.tokens} * bytes() > options_.memory_bytes)
    table_->refuse(kTokens, "so many are past the limits of flitwise moe, or gpu.memory_bytes");
  return call;
}

// Either of `src` and `group` stands for the other.
void StepRows::read_collective(const std::string& op, Row& row) {
  using enum TraceColumn;
  if (!has(kGroup) && row.sources.size() < 2)
    table_->refuse(kGroup, op + " needs this cell: all, or GPUs such as 0-3 8");
  const std::vector<GpuId> group = has(kGroup) ? gpus(kGroup) : row.sources;
  if (row.sources.empty()) row.sources = group;
  std::vector<GpuId> members = group;
  std::ranges::sort(members);
  for (const GpuId gpu : row.sources) {
    if (!std::ranges::binary_search(members, gpu))
      table_->refuse(kSrc, fmt::format("GPU {} is not in the group", gpu));
  }
  use_gpu(members.back());
  const auto [name, is_new] = group_names_.try_emplace(group, fmt::format("of line {}", row.line));
  if (is_new) collectives_.define_group(name->second, {group.begin(), group.end()});

  RecordedCollectives::Recorded recorded{
      .kind = CollectiveKind::kAlltoallv, .group = name->second, .is_whole = true};
  if (op == "dispatch" || op == "combine") {
    recorded.tokens = read_tokens(op == "dispatch", group.size());
  } else {
    recorded.kind = static_cast<CollectiveKind>(parse_choice(op, kCollectiveNames));
    check_cells({kBytes}, {kGroup, kDtype, has_root(recorded.kind) ? kRoot : kGroup});
    if (has(kRoot)) recorded.root = count(kRoot, 0, options_.gpus - 1);
    if (has(kDtype)) {
      const auto type =
          table_->parsed(kDtype, [](std::string_view text) { return parse_choice(text, kDataTypeNames); });
      if (bytes() % bytes_of(static_cast<DataType>(type)) != 0)
        table_->refuse(kBytes, "is not a whole number of elements of dtype");
    }
  }
  row.action = collectives_.add(std::move(recorded), bytes(), row.id);
}

void StepRows::read_transfer(const std::string& op, Row& row) {
  using enum TraceColumn;
  const std::optional<OpKind> access = plain_access(op);
  if (!access && op != "send" && op != "receive") table_->refuse(kOp, kNoValues);
  check_cells({kDst}, {kBytes, access ? kAddress : kBytes});
  const int peers = options_.gpus + (access ? options_.memory_nodes : 0);
  row.action = {.kind = access         ? Action::Kind::kPut
                        : op == "send" ? Action::Kind::kSend
                                       : Action::Kind::kReceive,
                .peer = static_cast<std::uint32_t>(count(kDst, 0, peers - 1)),
                .bytes = bytes()};
  if (!access) return;
  row.action->access = *access;
  row.action->address = has(kAddress) ? table_->parsed(kAddress, parse_size) : 0;
  if (Wide{*row.action->address} + bytes() > options_.memory_bytes)
    table_->refuse(kAddress, "the access goes past gpu.memory_bytes");
}

void StepRows::read_row() {
  using enum TraceColumn;
  const std::string op = lowered(table_->cell(kOp));
  ++rows_;
  Row row{.line = table_->line(),
          .id = has(kId) ? std::string(table_->cell(kId)) : std::to_string(rows_),
          .stream = lowered(table_->cell(kStream))};
  if (row.id.size() > kLongestId)
    table_->refuse(kId, fmt::format("is longer than the limit of {} bytes", kLongestId));
  for (const std::string_view id : words_of(table_->cell(kAfter))) row.after.emplace_back(id);
  if (has(kTime)) row.task.earliest = table_->parsed(kTime, parse_ns);
  if (has(kSrc)) row.sources = gpus(kSrc);
  if (is_own_op(op) && op != "send" && op != "receive") {
    read_collective(op, row);
  } else if (!has(kSrc)) {
    table_->refuse(kSrc, op + " needs this cell");
  } else if (op == name_of(OpKind::kCompute)) {
    check_cells({kDuration}, {});
    row.task.duration = table_->parsed(kDuration, parse_ns);
  } else if (row.is_fence = op == name_of(OpKind::kFence); row.is_fence) {
    check_cells({}, {});
  } else {
    read_transfer(op, row);
  }
  add(row);
}

// A slip in a name would let its row overlap the others.
void StepRows::note_stray_streams() {
  constexpr std::size_t kMostCompared = 64;
  for (const auto& [name, rows] : stream_rows_) {
    if (rows != 1 || name.empty() || stream_rows_.size() > kMostCompared) continue;
    std::vector<std::string_view> others;
    for (const auto& [other, its_rows] : stream_rows_) {
      if (its_rows > 1 && !other.empty()) others.push_back(other);
    }
    if (const std::string hint = hint_at(slips_of(name, others)); !hint.empty())
      schedule_.notes.push_back(
          fmt::format("{}: the stream {} has only one row{}", schedule_.name, in_quotes(name), hint));
  }
}

Schedule StepRows::finish() && {
  note_stray_streams();
  collectives_.join_all();
  remarks_.add_notes(schedule_);
  dry_run(schedule_, ReceiveSizes::kExact);
  return std::move(schedule_);
}

}  // namespace flitwise
