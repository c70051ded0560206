#pragma once

#include "testbench/workload/step_samples.h"
#include "testbench/workload/step_timeline.h"

namespace flitwise {

// Runs the samples one after the other, and lays the step out with their times.
class StepJob final : public ProgramJob {
 public:
  // All must outlive this.
  StepJob(const StepPlan& plan, const StepSamples& samples, StepTimeline& timeline, Fabric& fabric);

  bool next_phase(Time now) override;
  double share_done(Time now) const override;
  std::uint64_t planned_packets() const override {
    return has_more() ? compute_packets(sample().payload()) : 0;
  }
  void conclude(Time now, Result& result) override;

 private:
  bool has_more() const { return timings_.size() < samples_->samples().size(); }
  const StepSamples::Sample& sample() const { return samples_->samples()[timings_.size()]; }
  void start_phase(Time now);
  // Of the ports of the sample's GPUs.
  std::vector<Time> busy_times(Time now) const;

  const StepPlan* plan_;
  const StepSamples* samples_;
  StepTimeline* timeline_;
  std::vector<StepSamples::Timing> timings_;
  std::vector<Time> busy_before_;
};

}  // namespace flitwise
