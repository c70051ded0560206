#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "models/base/ids.h"
#include "models/base/time.h"
#include "models/protocol/operation.h"

namespace flitwise {

// One operation of a trace, checked and with its defaults filled in.
struct TraceRow {
  Time earliest = 0;
  Time duration = 0;          // of a compute; of another row, a pause before it
  std::uint64_t address = 0;  // offset in dst's memory
  std::uint64_t bytes = 0;    // 0 for a fence or compute
  std::optional<std::uint64_t> value{};
  std::uint64_t compare = 0;
  std::optional<std::uint64_t> expect{};
  std::optional<std::uint64_t> until{};
  std::optional<std::uint64_t> traffic_class{};
  std::uint32_t line = 0;     // in the file
  std::uint32_t reading = 0;  // its number among the rows that return a value; Trace::add sets it
  GpuId src = 0;
  GpuId dst = 0;  // equal to src for a wait, fence or compute, and for an access to a group
  GroupId group = 0;
  OpKind kind = OpKind::kLoad;
  DataType type = DataType::kNone;

  bool returns_value() const { return kind <= OpKind::kWait && !is_write(kind); }
  bool operator==(const TraceRow&) const = default;
};

// Each GPU issues its own rows in their order. They are kept packed, and a row pays only for the digits of
// the cells that it has.
class Trace {
 public:
  static constexpr std::uint32_t kMostRows = 100'000'000;

  // Without an id, the row goes by its number. `after` holds earlier rows with the same src.
  void add(TraceRow row, std::string_view id = {}, std::span<const std::uint32_t> after = {});

  std::uint32_t size() const { return size_; }
  std::uint32_t readings() const { return readings_; }
  TraceRow row(std::uint32_t index) const;
  // For a reader that skips through the rows: hints to the host's cache, for a row well ahead and one that is
  // nearer.
  void expect(std::uint32_t far, std::uint32_t near) const;
  // Replaces the contents of `rows`.
  void list_after(std::uint32_t index, std::vector<std::uint32_t>& rows) const;
  // Empty if the row goes by its number. Valid until the next add().
  std::string_view given_id(std::uint32_t index) const;
  std::string id(std::uint32_t index) const;
  // Between different GPUs.
  std::uint64_t payload_bytes(const TraceRow& row) const;

  std::string name;    // the file, as messages call it
  std::string sha256;  // of the file's bytes, in hexadecimal
  Groups groups;
  bool has_classes = false;        // some row names its own
  std::vector<std::string> notes;  // for the user: what was read but has no effect

 private:
  // Growing a block at a time, a trace is never held twice.
  static constexpr std::uint32_t kBlockRows = 256;
  struct Block {
    std::uint32_t first_line = 0;
    std::uint32_t first_reading = 0;
    std::vector<std::uint32_t> starts{};
    std::string bytes{};
  };

  // From the row's start to the end of its block.
  std::string_view packed(std::uint32_t index) const;

  std::vector<Block> blocks_;
  std::uint32_t size_ = 0;
  std::uint32_t readings_ = 0;
};

}  // namespace flitwise
