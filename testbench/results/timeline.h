#pragma once

#include <iosfwd>
#include <map>
#include <mutex>
#include <vector>

#include "testbench/results/path_table.h"

namespace flitwise {

// The stages of chosen operations, each along the packet that completed it.
class Timeline {
 public:
  // The first `count` that these GPUs issue from `start` on, and that complete.
  struct Choice {
    std::vector<bool> gpus;
    Time start = 0;
    std::size_t count = 0;
    // If those are too few, earlier ones that complete from `start` on. An overload completes no others.
    bool takes_backlog = false;
  };

  Timeline(Choice choice, PathTable empty_path)
      : choice_(std::move(choice)), empty_path_(std::move(empty_path)) {}

  // Gives the start, if that was left at kNever.
  void open(Time start) {
    if (choice_.start == kNever) choice_.start = start;
  }
  // From any thread.
  void add(const Completion& completion, Time issued);
  bool empty() const { return chosen_.empty(); }
  // In the JSON format of Chrome's traces: a process for each GPU, and a thread for each operation.
  void write(std::ostream& out) const;

 private:
  // The order in which chips report cannot change which are kept.
  struct Key {
    bool is_backlog;
    Time issued;
    GpuId src;
    Time completed;
    GpuId dst;
    std::uint64_t address;
    auto operator<=>(const Key&) const = default;
  };
  struct Entry {
    OpKind kind;
    std::vector<PathRow> stages;
  };

  Choice choice_;
  PathTable empty_path_;
  std::mutex adding_;
  std::multimap<Key, Entry> chosen_;
};

}  // namespace flitwise
