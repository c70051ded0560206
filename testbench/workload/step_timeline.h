#pragma once

#include <iosfwd>
#include <map>
#include <span>

#include "testbench/workload/step_plan.h"

namespace flitwise {

// The tasks of a step, for one GPU of each stage. That GPU computes one thing at a time, and makes one
// collective at a time beside it and its transfers to other stages. Up to two passes are under way on it.
class StepTimeline {
 public:
  using Parts = std::array<double, kStepPartNames.size()>;
  // All but the first are means over the stages.
  struct Outcome {
    Time time = 0;
    Parts running_us{};
    Parts exposed_us{};  // while no earlier part is under way
  };

  // The plan must outlive this.
  explicit StepTimeline(const StepPlan& plan);

  // How often a GPU makes each call, on average over the stages.
  std::vector<double> call_counts() const;
  // In a trace of all GPUs.
  std::uint64_t trace_tasks() const;
  // Lays the tasks out with those times of the calls. Throws an InputError past the limit of a run.
  Outcome run(std::span<const Time> call_times);
  // After that: a native trace that keeps the order of each stream.
  void write_trace(std::ostream& out) const;

 private:
  struct Origin {
    const StepPlan::Piece* piece;
    unsigned stage;
    unsigned target;  // another stage, for a transfer
  };
  struct Pass {
    bool is_forward;
    unsigned micro_batch;
    bool may_overlap;
  };
  // The first and the last of some tasks that follow each other.
  struct Chain {
    std::optional<std::uint32_t> first;
    std::uint32_t last = 0;
  };

  StepPart part_of(std::uint32_t task) const;
  std::vector<Pass> passes_of(unsigned stage) const;
  std::uint32_t append(Chain& chain, const Origin& origin, std::string label);
  std::vector<std::optional<std::uint32_t>> add_gathers(std::span<const StepPlan::Layer> layers);
  Chain add_pass(std::span<const StepPlan::Layer> layers, const Pass& pass,
                 std::span<const std::optional<std::uint32_t>> gathers,
                 std::vector<std::vector<std::uint32_t>>& gradients);
  void add_reductions(std::span<const StepPlan::Layer> layers,
                      const std::vector<std::vector<std::uint32_t>>& gradients);
  void add_stage(std::span<const StepPlan::Layer> layers,
                 std::map<std::tuple<unsigned, bool, unsigned>, Chain>& passes);
  void add_shares(unsigned stage, Outcome& outcome) const;
  void write_task(std::ostream& out, std::uint32_t task, const std::string& after) const;

  const StepPlan* plan_;
  Program program_;
  std::vector<Origin> origins_;                         // by task
  std::vector<std::pair<std::uint32_t, Time>> starts_;  // in their order
};

}  // namespace flitwise
