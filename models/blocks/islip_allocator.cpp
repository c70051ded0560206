#include "models/blocks/islip_allocator.h"

#include <algorithm>
#include <utility>

namespace flitwise {

inline void IslipAllocator::grant(const Inputs& in, Outputs& out, Port output, bool first_iteration) const {
  const ConstBits row = in.request[output];
  const unsigned input =
      grant_[output].pick(row.size(), [&](std::size_t w) { return row[w] & out.unmatched_[w]; });
  if (input == RrArbiter::kNone) return;
  Port& place = out.place_[input];
  if (place == Outputs::kNoPlace) {
    place = static_cast<Port>(out.matches_.size());
    out.matches_.push_back({static_cast<Port>(input), output, first_iteration});
    return;
  }
  Port& favoured = out.matches_[place].output;
  out.refused_.push_back(accept_[input].prefers(output, favoured) ? std::exchange(favoured, output) : output);
}

void IslipAllocator::eval(const Inputs& in, Outputs& out) const {
  out.matches_.clear();
  out.refused_.clear();
  out.unmatched_[0] = in.input_ready[0];
  if (in.input_ready.size() > 1) std::ranges::copy(in.input_ready, out.unmatched_.begin());
  for_each_bit(in.output_ready, [&](unsigned output) { grant(in, out, static_cast<Port>(output), true); });

  // Only an output whose grant was refused can still find an input.
  std::size_t settled = 0;
  for (unsigned iteration = 1;; ++iteration) {
    for (; settled < out.matches_.size(); ++settled) {
      reset(out.unmatched_, out.matches_[settled].input);
      out.place_[out.matches_[settled].input] = Outputs::kNoPlace;
    }
    if (iteration == iterations_ || out.refused_.empty()) return;
    out.asking_.swap(out.refused_);
    out.refused_.clear();
    for (const Port output : out.asking_) grant(in, out, output, false);
  }
}

void IslipAllocator::tick(const Inputs& in, const Outputs& out) {
  for (const Match& match : out.matches_) {
    if (!match.first_iteration) break;
    if (!test(in.commit, match.input)) continue;
    grant_[match.output].commit(match.input);
    accept_[match.input].commit(match.output);
  }
}

}  // namespace flitwise
