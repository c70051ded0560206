#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "models/interfaces/workload.h"

namespace flitwise {

// Workloads that wait for no completion, as one stream of a GPU. Those with an operation due take turns. A
// posted store does not say whose it is, so the first of them hears the outcomes of all.
class MergedWorkload final : public Workload {
 public:
  explicit MergedWorkload(std::vector<Workload*> parts) : parts_(std::move(parts)) {}

  Time next_issue() const override {
    Time next = kNever;
    for (const Workload* part : parts_) next = std::min(next, part->next_issue());
    return next;
  }
  Operation take(Time now) override {
    do {
      turn_ = (turn_ + 1) % parts_.size();
    } while (parts_[turn_]->next_issue() > now);
    return parts_[turn_]->take(now);
  }
  void complete(const Completion& completion) override { parts_.front()->complete(completion); }
  void delivered(Time time, unsigned bytes) override { parts_.front()->delivered(time, bytes); }

 private:
  std::vector<Workload*> parts_;
  std::size_t turn_ = 0;
};

}  // namespace flitwise
