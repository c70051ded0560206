#pragma once

#include <string>
#include <vector>

#include "models/fabric/system_config.h"

namespace flitwise {

struct DerivedFigure {
  std::string key;
  double value;
  std::string unit;
  std::string meaning;
};

// A GPU's summed link rate, one way: the mean, where GPUs differ.
double gbyte_per_s_per_gpu(const SystemConfig& config);
// Of the GPU that has the most.
int links_per_gpu(const SystemConfig& config);

// What follows from the settings without simulating.
std::vector<DerivedFigure> derived_figures(const SystemConfig& config);
// The value of a setting that the line rate needs, if one of the figures says so.
std::optional<double> derived_need(const std::vector<DerivedFigure>& figures, std::string_view setting);
// A line for each of the system's own buffers, tags and uplinks that is below that.
std::vector<std::string> shortfalls(const SystemConfig& config, const std::vector<DerivedFigure>& figures);

}  // namespace flitwise
