#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace flitwise {

// Something that a run is to bring about, in each of its bins.
class CoverPoint {
 public:
  explicit CoverPoint(std::size_t bins) : bins_(bins) {}

  void hit_if(bool happens) { bins_.front() += happens ? 1 : 0; }
  void hit(std::size_t bin = 0) { ++bins_.at(bin); }
  // Of the bin that has the fewest.
  std::uint64_t hits() const { return std::ranges::min(bins_); }

 private:
  std::vector<std::uint64_t> bins_;
};

// The cover points of a run. They are about ports and stimulus, so they hold for any design.
class Coverage {
 public:
  // The first call with a name declares it.
  CoverPoint& point(const std::string& name, std::size_t bins = 1) {
    return points_.try_emplace(name, bins).first->second;
  }
  const std::map<std::string, CoverPoint>& points() const { return points_; }

 private:
  std::map<std::string, CoverPoint> points_;
};

}  // namespace flitwise
