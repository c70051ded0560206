#include "models/phy/phy_profile.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/phy/fec_failure.h"

namespace flitwise {
namespace {

constexpr int kPcieFlitBytes = 256;

// Rounded up, so that no wire exceeds its rate.
Time time_for(double bytes, const PhyConfig& config) {
  constexpr double kRoundingNoise = 1e-6;
  return static_cast<Time>(std::ceil((bytes * kNanosecond / config.gbyte_per_s()) - kRoundingNoise));
}

// PCIe counts the check bytes in its rate and in its flit, so slots of whole flits include them.
int data_bytes_in(int slot_bytes, Fec fec) {
  if (fec != Fec::kPcie6 || slot_bytes % kPcieFlitBytes != 0) return slot_bytes;
  return slot_bytes / kPcieFlitBytes * group_of(fec, 1).data_bytes;
}

// n symbols are right with the chance (1 - overall) (1 - after_right)^(n - 1), which is that of n + reach
// symbols without a fresh error.
int reach_of(const Noise& noise) {
  if (noise.overall == 0) return 0;
  return static_cast<int>(std::lround(std::log1p(-noise.overall) / std::log1p(-noise.after_right))) - 1;
}

}  // namespace

PhyProfile::PhyProfile(const PhyConfig& config, int slot_bytes, Time propagation, Time medium)
    : timing{.slot = Clock(time_for(slot_bytes, config)),
             .slot_bytes = slot_bytes,
             .serdes = from_ns(config.serdes_ns),
             .propagation = propagation,
             .medium = medium},
      has_fec(config.fec != Fec::kNone),
      bit_true(config.bit_true),
      slot_data_bytes(data_bytes_in(slot_bytes, config.fec)),
      noise(config.ber, config.burst_probability) {
  if (has_fec) {
    fec = group_of(config.fec, config.fec_interleave);

    timing.fec = from_ns(config.fec_processing_ns);
    timing.group_size = Clock(fec.data_bytes);
    timing.slot_size = Clock(slot_data_bytes);
    if (slot_data_bytes % fec.data_bytes != 0)
      timing.group_time = timing.slot.edge(fec.data_bytes) / slot_data_bytes;
    const FecFailure failure = failure_of(fec, noise);
    bad_share = failure.codeword;
    unit_share = failure.group;
    if (fec.codewords > 1 && unit_share > 0) {
      companion_share =
          std::clamp(((fec.codewords * bad_share / unit_share) - 1) / (fec.codewords - 1), 0.0, 1.0);
    }
    if (bit_true) code = std::make_shared<RsCode>(fec.field_polynomial, 2 * fec.corrects);
  } else {
    bad_share = unit_share = noise.after_right;
    burst_reach = reach_of(noise);
  }
  gap = Gap(unit_share);
}

double PhyProfile::loss_share(Cycle slots) const {
  const std::int64_t units = units_of(0, slots).end;
  if (!has_fec) return hit_share(units, unit_share);
  // A frame starts at any multiple of `step` in a group, and from the later ones reaches one group further.
  const std::int64_t step = std::gcd(fec.data_bytes, slot_data_bytes);
  const double further =
      static_cast<double>((slots * slot_data_bytes) - timing.group_size.edge(units - 1) - step) /
      fec.data_bytes;
  return ((1 - further) * hit_share(units, unit_share)) + (further * hit_share(units + 1, unit_share));
}

}  // namespace flitwise
