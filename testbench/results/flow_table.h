#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <ostream>
#include <tuple>
#include <vector>

#include "models/fabric/fabric.h"
#include "testbench/results/result.h"

namespace flitwise {

inline double gbyte_per_s(std::uint64_t bytes, Time time) {
  return time <= 0 ? 0 : static_cast<double>(bytes) / to_ns(time);
}

// The rate and latency of all accesses that cross a fabric, whoever issues them: by traffic class and, if
// asked, by source and target too.
class FlowTable {
 public:
  // Before the run. The window may still change.
  FlowTable(Fabric& fabric, const Recorder::Window& window, bool by_flow);
  FlowTable(const FlowTable&) = delete;
  FlowTable& operator=(const FlowTable&) = delete;

  std::size_t classes() const { return shards_.front().classes.size(); }
  // Rates are means over a time of this length.
  std::vector<Result::ClassRow> class_rows(Time measured) const;
  void write(std::ostream& out, Time measured) const;

 private:
  // Source, target unless it is a group, and class.
  using Key = std::tuple<GpuId, std::optional<GpuId>, unsigned>;
  struct Flow {
    std::uint64_t bytes = 0;
    std::vector<float> latencies_ns;
  };
  struct Class {
    std::uint64_t bytes = 0;
    Histogram latency;
  };
  struct alignas(kCacheLine) Shard {
    std::vector<Class> classes;
    std::map<Key, Flow> flows;
  };

  static Key key_of(const Packet& packet);

  std::vector<Shard> shards_;
};

}  // namespace flitwise
