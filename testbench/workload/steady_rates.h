#pragma once

#include <optional>
#include <vector>

#include "testbench/workload/survey.h"

namespace flitwise {

// Follows the strands of a job through one stage, and tells their rates once those have settled.
class SteadyRates {
 public:
  // `now` includes the time that was skipped. A survey of another stage starts afresh.
  void add(Time now, const Survey& survey);
  // In bytes a nanosecond, for the strands of the last survey.
  std::optional<std::vector<double>> rates(const Survey& survey) const;
  // For how long the stage has been followed.
  Time span() const { return from_ns(looks_.back().ns - looks_.front().ns); }

 private:
  struct Look {
    double ns;
    std::vector<double> done;
    std::vector<double> under_way;
    double spread;  // of all strands together
  };

  Look look_at(double ns) const;
  std::vector<double> rates_until(double ns, double window_ns) const;
  bool keeps_its_form(const Survey& survey, double window_ns, double progress) const;
  std::optional<double> choose_window(const Survey& survey) const;

  std::uint64_t stage_ = 0;
  std::vector<Look> looks_;
};

}  // namespace flitwise
