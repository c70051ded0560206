#pragma once

#include <optional>
#include <string>

#include "testbench/results/pressure.h"

namespace flitwise {

// What holds the rate down.
// Of synthetic traffic: more was offered than arrived, or chance could explain the difference.
enum class Demand : std::uint8_t { kJob, kOverload, kDoubtful };

struct Limit {
  std::string resource;
  std::string place;
  std::string setting;   // to raise; the one time among them is to be lowered
  std::string evidence;  // completes a sentence

  std::string text() const;
};

// Back-pressure fills all that lies before a limit, so it is the resource that is full though nothing beyond
// it holds it up. `is_saturated` says that the job offers more than it gets throughout.
std::optional<Limit> find_limit(const Fabric& fabric, const Pressure& pressure, Demand demand);

}  // namespace flitwise
