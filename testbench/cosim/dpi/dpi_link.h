#pragma once

#include <flitwise/dpi.h>

#include <map>
#include <string>

#include "testbench/cosim/link_peer/link_peer.h"

namespace flitwise {

// What a handle of <flitwise/dpi.h> stands for: a LinkPeer that is made from named settings when its first
// cycle comes. Any method may throw, and attempt() turns that into the link's status.
class DpiLink {
 public:
  DpiLink(int vcs, int frames, int beats, int seed);

  template <class Action>
  int attempt(Action action) {
    try {
      if (status_ == FLITWISE_OK) action(*this);
    } catch (const RuleBroken& broken) {
      rule = broken.rule;
      fail(FLITWISE_FAILED, broken.what());
    } catch (const InputError& error) {
      fail(FLITWISE_BAD_CALL, error.what());
    } catch (const std::exception& error) {
      fail(FLITWISE_FAILED, error.what());
    }
    return status_;
  }

  void set(const std::string& name, double value);
  void reset();
  // From the next cycle on, by which the settings are known.
  void retrain() { retrains_ = true; }
  void begin_cycle();
  void end_cycle();
  void conclude();
  LinkPeer& peer();
  bool is_drained() const { return status_ == FLITWISE_OK && !retrains_ && peer_ && peer_->is_drained(); }
  static Vc channel(unsigned vc);
  long long count(const std::string& name) const;

  LinkCycle ports;  // of this cycle, so far
  std::string message;
  std::string rule;

 private:
  struct Setting {
    double value;
    double least;
    double most;
    bool is_chance = false;  // and so may change in any cycle
  };

  unsigned whole(const std::string& name) const { return static_cast<unsigned>(settings_.at(name).value); }
  LinkPlan plan() const;
  void apply_chances();
  void fail(int status, const std::string& what);

  LinkShape shape_;
  int seed_;
  std::map<std::string, Setting> settings_;
  Coverage coverage_;
  std::optional<LinkPeer> peer_;
  int status_ = FLITWISE_OK;
  bool has_begun_ = false;
  bool retrains_ = false;
  std::uint64_t starts_ = 0;
  long long cycles_ = 0;
  long long packets_sent_ = 0;
  long long packets_delivered_ = 0;
};

}  // namespace flitwise
