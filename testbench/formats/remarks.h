#pragma once

#include <fmt/format.h>

#include <map>

#include "testbench/formats/schedule.h"
#include "testbench/formats/text.h"

namespace flitwise {

// Makes one note of what many parts of a workload have in common.
class Remarks {
 public:
  // `what` is a literal that follows a count, such as "nodes have no type".
  void add(std::string_view what, const std::string& label) {
    if (Entry& entry = entries_[what]; entry.count++ == 0) entry.first = in_quotes(label);
  }

  void add_notes(Schedule& schedule) const {
    for (const auto& [what, entry] : entries_)
      schedule.notes.push_back(
          fmt::format("{}: {} {}; the first is {}", schedule.name, entry.count, what, entry.first));
  }

 private:
  struct Entry {
    std::uint64_t count = 0;
    std::string first;
  };

  std::map<std::string_view, Entry> entries_;
};

}  // namespace flitwise
