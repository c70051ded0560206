#pragma once

#include <sysc/kernel/sc_event.h>
#include <sysc/kernel/sc_module.h>

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <systemc>
#include "models/kernel/shard.h"
#include "models/kernel/threads.h"

namespace flitwise {

// Acts on nodes between windows, at times that none of them has passed.
class ControlChannel {
 public:
  virtual ~ControlChannel() = default;
  virtual Time next_event() const = 0;
  virtual void act() = 0;
  // After each window. What it then plans must lie at least a window after its cause.
  virtual void listen() = 0;
};

// The one process of a set of nodes. It advances those that have work, a window at a time, and sleeps over
// idle time. The window must not exceed the shortest delay between two nodes: then nothing sent in a window
// arrives in it, and neither its length nor the order of the nodes can change a result. Each shard has a
// thread, and the kernel waits for all of them.
//
// Where every cable joins a node of side 0 to one of side 1, the sides may take turns and overtake each other
// by a window. Each then advances two windows at a time, which halves the cache misses of a large fabric.
// That rules out a control channel and work from outside.
class Scheduler final : public sc_core::sc_module {
 public:
  // The shards must have their nodes, and outlive this.
  Scheduler(const sc_core::sc_module_name& name, std::span<Shard> shards, Time window,
            ControlChannel* control = nullptr);

  // For a module that gives the nodes work between windows, and takes their results.
  void wake() { reconsider_.notify(sc_core::SC_ZERO_TIME); }
  void notify_after_work(sc_core::sc_event& event) { watchers_.push_back(&event); }
  Time window() const { return window_; }
  void let_sides_alternate() { alternates_ = true; }

  // No node passes this time until it is raised.
  void set_horizon(Time horizon);
  // When any node next has work; kNever if all is quiet.
  Time next_work() const { return std::min(next_node_work(), next_control()); }
  // What a failed check said. The nodes then stay where they were.
  const std::optional<std::string>& failure() const { return failure_; }

 private:
  Time next_work_of(unsigned side) const;
  Time next_node_work() const { return std::min(next_work_of(0), next_work_of(1)); }
  Time next_control() const { return control_ == nullptr ? kNever : control_->next_event(); }
  void run_window();
  bool advance(unsigned side, Time until);
  void exchange();

  std::span<Shard> shards_;
  std::optional<Threads> threads_;  // for more than one shard
  Time window_;
  ControlChannel* control_;
  bool alternates_ = false;
  Time horizon_ = kLastTime;
  Time tick_;  // the kernel's resolution
  std::vector<sc_core::sc_event*> watchers_;
  sc_core::sc_event reconsider_;
  std::optional<std::string> failure_;
};

}  // namespace flitwise
