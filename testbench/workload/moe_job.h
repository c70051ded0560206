#pragma once

#include "testbench/workload/expert_compute.h"
#include "testbench/workload/program_job.h"
#include "testbench/workload/token_exchange.h"

namespace flitwise {

struct MoeSpec {
  std::uint64_t dispatch_bytes = 0;  // of a token
  std::uint64_t combine_bytes = 0;
  std::optional<ExpertCompute> compute{};
};

// A dispatch, and then a combine.
class MoeJob final : public ProgramJob {
 public:
  // The exchange must outlive this.
  MoeJob(const MoeSpec& spec, const TokenExchange& exchange, Fabric& fabric);

  bool next_phase(Time now) override;
  double share_done(Time now) const override;
  std::uint64_t planned_packets() const override { return compute_packets(phase_payload()); }
  void conclude(Time now, Result& result) override;

 private:
  bool dispatches() const { return rows_.empty(); }
  std::uint64_t token_bytes() const { return dispatches() ? spec_.dispatch_bytes : spec_.combine_bytes; }
  std::uint64_t phase_payload() const { return exchange_->crossings() * token_bytes(); }
  void start_phase(Time now);
  void add_rows();
  double hottest_over_mean() const;

  MoeSpec spec_;
  const TokenExchange* exchange_;
  Time communication_ = 0;  // of the phases so far
  std::vector<Row> rows_;
  std::vector<Row> rank_rows_;
};

}  // namespace flitwise
