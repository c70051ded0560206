#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/base/random.h"
#include "testbench/workload/job.h"
#include "testbench/workload/pattern.h"

namespace flitwise {

struct TrafficSpec {
  PatternSpec pattern;
  OpKind op = OpKind::kStore;
  std::uint64_t bytes = 256;
  double load = 0.5;
  std::optional<Time> warmup;  // by default, until the fabric has settled
  Time duration = 0;
};

// Synthetic traffic with Bernoulli arrivals. Its operations are timed in full and change no memory.
class TrafficJob final : public Job {
 public:
  // `name` keeps the random streams and addresses of two jobs apart.
  TrafficJob(const TrafficSpec& spec, const SystemConfig& config, const Fabric& fabric, std::uint64_t seed,
             std::string_view name);

  Workload& workload(GpuId gpu) override { return sources_[gpu]; }
  bool done() const override { return false; }
  bool idle() const override;
  double share_done(Time now) const override { return to_ns(now) / to_ns(window().end); }
  bool is_warming_up() const override { return window().start == kNever; }
  void end_warmup(Time start, Warmup::Verdict verdict) override;
  Time duration() const override { return spec_.duration; }
  Flow flow() const override;
  std::unique_ptr<Job> again() const override;
  void conclude(Time now, Result& result) override;

 private:
  class alignas(kCacheLine) Source final : public Workload {
   public:
    Source(TrafficJob& job, GpuId gpu, Random random);

    Time next_issue() const override { return next_; }
    Operation take(Time now) override;
    void complete(const Completion& completion) override;
    void delivered(Time time, unsigned bytes) override { recorder_->count_delivery(time, bytes); }

    // Adds what was generated before `end` and never taken.
    void count_backlog(Time end);

    std::uint64_t taken = 0;
    std::uint64_t taken_in_window = 0;

   private:
    void draw_arrival();

    TrafficJob* job_;
    Recorder* recorder_;
    Random random_;
    std::int64_t trial_ = -1;
    Time next_ = kNever;
    std::uint64_t place_;  // of the next address
    GpuId gpu_;
  };

  std::uint64_t lost_posted() const;
  void report_failures(Result& result) const;
  bool is_saturated(std::uint64_t generated, const Result& result, Time measured) const;

  TrafficSpec spec_;
  std::uint64_t seed_;
  std::string name_;
  Pattern pattern_;
  OpFlags flags_;
  Clock clock_;
  double gbyte_per_s_;  // of a GPU's links
  Clock trials_;        // in a cycle
  double chance_ = 0;   // of each
  Gap gap_{0};
  std::uint64_t stride_;
  std::uint64_t places_;
  bool fell_behind_ = false;  // in the warm-up
  std::vector<Source> sources_;
};

}  // namespace flitwise
