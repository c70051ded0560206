#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "models/base/time.h"

namespace flitwise {

// Where a part of the hardware shows its events to counters, waveforms and RTL in lockstep. An event is a
// plain struct, declared beside the part that shows it. While nobody listens, showing one costs a branch.
class Probe {
 public:
  // Before the run. A listener runs on the part's thread, changes nothing in the model, and may end the run
  // with a CheckFailure.
  template <class Event, class Listener>
  void on(Listener listener) {
    if (!listeners_) listeners_ = std::make_unique<std::vector<Entry>>();
    listeners_->push_back({&kKey<Event>, [listener = std::move(listener)](const void* event) mutable {
                             listener(*static_cast<const Event*>(event));
                           }});
  }

  bool is_watched() const { return __builtin_expect(static_cast<long>(listeners_ != nullptr), 0) != 0; }

  // The event is made of these members.
  template <class Event, class... Members>
  [[gnu::always_inline]] void show(Members&&... members) const {
    if (is_watched()) {
      const Event event{std::forward<Members>(members)...};
      tell(&kKey<Event>, &event);
    }
  }

 private:
  struct Entry {
    const void* key;
    std::function<void(const void*)> listener;
  };

  // Its address stands for the type.
  template <class Event>
  static constexpr char kKey = 0;

  [[gnu::cold, gnu::noinline]] void tell(const void* key, const void* event) const {
    for (const Entry& entry : *listeners_) {
      if (entry.key == key) entry.listener(event);
    }
  }

  std::unique_ptr<std::vector<Entry>> listeners_;
};

// A cycle of an RTL twin whose owner may use it many times in a cycle of the chip, shown before the edge.
template <class Twin>
struct TwinStep {
  const typename Twin::Inputs& in;
  const typename Twin::Outputs& out;
};

// For the methods that clock a twin through several cycles.
template <class Twin>
auto steps_to(const Probe& probe) {
  return [&probe](const typename Twin::Inputs& in, const typename Twin::Outputs& out) {
    probe.show<TwinStep<Twin>>(in, out);
  };
}

}  // namespace flitwise
