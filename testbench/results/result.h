#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <map>
#include <variant>
#include "models/fabric/fabric.h"
#include "testbench/results/bottleneck.h"
#include "testbench/results/recorder.h"

namespace flitwise {

// Where several apply, the later one is reported.
enum class Status : std::uint8_t { kOk, kStalled, kOpsFailed, kCheckFailed, kInterrupted };

std::string_view name_of(Status status);
int exit_status(Status status);

// A row of a table that only some commands have. An empty cell has no value.
using Cell = std::variant<std::monostate, std::uint64_t, double, std::string>;
using Row = std::vector<std::pair<std::string_view, Cell>>;

// What a run found.
struct Result {
  struct Ops {
    std::uint64_t issued = 0;
    std::uint64_t completed = 0;
    std::uint64_t failed = 0;
  };
  struct Latency {
    // Nothing if it is empty.
    static std::optional<Latency> of(const Histogram& times);

    double min, mean, p50, p95, p99, p999, max;
  };
  struct ClassRow {
    unsigned traffic_class;
    std::optional<Latency> latency_ns;
    double gbyte_per_s;  // of all GPUs together
  };
  struct Throughput {
    std::optional<double> offered_load;  // of synthetic traffic
    double accepted_load = 0;
    double gbyte_per_s_per_gpu = 0;
    bool saturated = false;
    std::optional<double> warmup_ns;  // of synthetic traffic, or before a latency probe
  };
  struct LinkChange {
    double time_ns;
    std::string link;
    std::string_view state;
  };
  struct FaultRow {
    std::string_view kind;
    std::string target;
    double time_ns;
    std::optional<double> end_ns;
  };
  struct Energy {
    double link_watts = 0;
    std::optional<double> pj_per_payload_bit;  // if any payload was measured
  };
  struct RtlBlock {
    std::string name;
    std::uint64_t instances = 0;
    std::uint64_t cycles = 0;
    std::uint64_t transfers = 0;
    std::uint64_t idle_instances = 0;
  };
  // The same job on a fabric that is all RTL. Ratios are of the RTL to the model.
  struct RtlFabric {
    struct Step {
      std::string_view leg;
      std::string_view place;
      double model_ns;
      double rtl_ns;
    };

    std::uint64_t operations = 0;
    double largest_difference_ns = 0;
    std::optional<double> mean_latency_ratio;
    std::optional<double> throughput_ratio;
    std::optional<double> latency_tolerance;  // a share; none if times were not judged
    std::vector<Step> path;
    std::uint64_t cycles = 0;
    std::uint64_t bytes_read_back = 0;
    std::uint64_t codewords_lost = 0;
    std::uint64_t packets_poisoned = 0;
    std::uint64_t links_retrained = 0;
    std::uint64_t requests_repeated = 0;  // that reached a memory again
  };
  struct Rtl {
    std::uint64_t instances = 0;  // in lockstep
    std::uint64_t cycles_compared = 0;
    std::vector<RtlBlock> blocks;
    std::optional<RtlFabric> fabric;
  };

  // Raises the status, and says why.
  void report(Status worse, std::string problem);
  // Reports the operations that failed, by cause. `what` names them.
  void report_failures(const Recorder::Totals& totals, std::string_view what = "operations");
  // Fills in what a recorder knows, for a run that ended at `end`.
  void take(const Recorder& recorder, Time end);
  // Likewise for the fabric; after the recorder.
  void take(const Fabric& source, Time end);
  // After both: the links' energy over the measured window, for each bit that was delivered in it.
  void take_energy(const Fabric& source, const Recorder::Window& window, std::uint64_t bytes, Time end);

  Status status = Status::kOk;
  std::vector<std::string> problems;  // behind a status other than ok
  std::vector<std::string> notes;     // what the user should know to read the figures
  Time time = 0;
  Ops ops;
  std::uint64_t payload_bytes = 0;
  std::optional<Latency> latency_ns;  // if any access was measured
  std::vector<ClassRow> classes;
  std::vector<PathRow> path;
  Throughput throughput;
  Recorder::Skipped skipped;
  std::vector<Goodput::Row> goodput;
  std::optional<double> recovery_ns;  // if a fault struck in the run
  std::vector<FaultRow> faults;
  std::vector<LinkChange> link_changes;
  Energy energy;
  Bottleneck bottleneck;
  Fabric::Stats fabric;
  Rtl rtl;
  std::map<std::string_view, std::vector<Row>> tables;
  std::map<std::string_view, Row> objects;  // an empty one is null
};

}  // namespace flitwise
