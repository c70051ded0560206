// A packed row is a series of varints: the length of its id, and then the id; the length in bytes of its
// `after`, and then the distance to each of those rows; a mask of the fields that differ from a blank row's;
// and those fields.
#include "testbench/formats/trace.h"

#include <algorithm>
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>
#include <tuple>
#include <utility>

namespace flitwise {
namespace {

constexpr TraceRow kBlankRow;

// The common ones come first, for a short mask.
void visit_fields(auto visit) {
  using Row = TraceRow;
  std::apply([&](auto... field) { (visit(field), ...); },
             std::tuple(&Row::kind, &Row::src, &Row::dst, &Row::address, &Row::bytes, &Row::value,
                        &Row::reading, &Row::line, &Row::earliest, &Row::expect, &Row::until, &Row::compare,
                        &Row::duration, &Row::group, &Row::type, &Row::traffic_class));
}

std::uint64_t to_number(std::optional<std::uint64_t> field) { return *field; }
std::uint64_t to_number(auto field) { return static_cast<std::uint64_t>(field); }

std::uint64_t take_number(std::string_view& bytes) {
  const char* next = bytes.data();
  const std::uint64_t number = protozero::decode_varint(&next, next + bytes.size());
  bytes.remove_prefix(next - bytes.data());
  return number;
}

std::string_view take_text(std::string_view& bytes) {
  const std::size_t size = take_number(bytes);
  return std::exchange(bytes, bytes.substr(size)).substr(0, size);
}

}  // namespace

void Trace::add(TraceRow row, std::string_view id, std::span<const std::uint32_t> after) {
  if (size_ % kBlockRows == 0) {
    if (size_ != 0) blocks_.back().bytes.shrink_to_fit();
    blocks_.push_back({.first_line = row.line, .first_reading = readings_});
    blocks_.back().starts.reserve(kBlockRows);
  }
  Block& block = blocks_.back();
  const auto put = [&](std::uint64_t number) { protozero::add_varint_to_buffer(&block.bytes, number); };
  block.starts.push_back(static_cast<std::uint32_t>(block.bytes.size()));
  put(id.size());
  block.bytes.append(id);

  std::size_t after_bytes = 0;
  for (const std::uint32_t earlier : after) after_bytes += protozero::length_of_varint(size_ - earlier);
  put(after_bytes);
  for (const std::uint32_t earlier : after) put(size_ - earlier);

  // Unsigned arithmetic wraps, so any line comes back; it is free if each row has one line.
  row.line -= block.first_line + (size_ % kBlockRows);
  row.reading = row.returns_value() ? readings_++ - block.first_reading : 0;
  std::uint64_t mask = 0;
  unsigned position = 0;
  visit_fields([&](auto field) { mask |= std::uint64_t{row.*field != kBlankRow.*field} << position++; });
  put(mask);
  visit_fields([&](auto field) {
    if (row.*field != kBlankRow.*field) put(to_number(row.*field));
  });
  ++size_;
}

std::string_view Trace::packed(std::uint32_t index) const {
  const Block& block = blocks_[index / kBlockRows];
  return std::string_view(block.bytes).substr(block.starts[index % kBlockRows]);
}

void Trace::expect(std::uint32_t far, std::uint32_t near) const {
  __builtin_prefetch(&blocks_[far / kBlockRows].starts[far % kBlockRows]);
  __builtin_prefetch(packed(near).data());
}

TraceRow Trace::row(std::uint32_t index) const {
  std::string_view bytes = packed(index);
  take_text(bytes);
  take_text(bytes);
  std::uint64_t mask = take_number(bytes);
  TraceRow row;
  visit_fields([&]<class Field>(Field TraceRow::* field) {
    if ((mask & 1) != 0) row.*field = static_cast<Field>(take_number(bytes));
    mask >>= 1;
  });
  const Block& block = blocks_[index / kBlockRows];
  row.line += block.first_line + (index % kBlockRows);
  row.reading += block.first_reading;
  return row;
}

void Trace::list_after(std::uint32_t index, std::vector<std::uint32_t>& rows) const {
  std::string_view bytes = packed(index);
  take_text(bytes);
  rows.clear();
  for (std::string_view distances = take_text(bytes); !distances.empty();)
    rows.push_back(index - static_cast<std::uint32_t>(take_number(distances)));
}

std::string_view Trace::given_id(std::uint32_t index) const {
  std::string_view bytes = packed(index);
  return take_text(bytes);
}

std::string Trace::id(std::uint32_t index) const {
  const std::string_view given = given_id(index);
  return given.empty() ? std::to_string(index + 1) : std::string(given);
}

std::uint64_t Trace::payload_bytes(const TraceRow& row) const {
  if (!is_for_group(row.kind)) return row.dst == row.src ? 0 : row.bytes;
  const std::vector<GpuId>& members = groups[row.group];
  return row.bytes * (members.size() - std::ranges::count(members, row.src));
}

}  // namespace flitwise
