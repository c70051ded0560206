// Writes the tasks of a step as a native trace.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ostream>

#include "testbench/workload/step_timeline.h"

namespace flitwise {
namespace {

// Two dots, since a spreadsheet takes 1-3 for a date.
std::string gpus_text(Tiling groups, unsigned first) {
  if (groups.size > 1 && groups.stride == 1) return fmt::format("{}..{}", first, first + groups.size - 1);
  return fmt::to_string(fmt::join(groups.group_from(first), " "));
}

std::string token_cells(const std::optional<TokenCall>& call) {
  if (!call) return ",,,,";
  return fmt::format("{},{},{},{},{}", call->tokens, call->top_k, call->experts,
                     call->nodes_per_token == 0 ? "" : fmt::to_string(call->nodes_per_token),
                     kMoeMethodNames.at(static_cast<std::size_t>(call->method)));
}

}  // namespace

std::uint64_t StepTimeline::trace_tasks() const {
  const auto transfers =
      std::ranges::count_if(origins_, [](const Origin& origin) { return origin.target != origin.stage; });
  return (origins_.size() + transfers) * plan_->spec().stage_gpus();
}

void StepTimeline::write_task(std::ostream& out, std::uint32_t task, const std::string& after) const {
  const auto [piece, stage, target] = origins_[task];
  const std::string& id = program_.tasks[task].label;
  const unsigned gpus = plan_->spec().stage_gpus();
  if (!piece->call) {
    out << fmt::format("{},{},compute,{},compute,{:.3f},,,,,,,,\n", id, gpus_text({gpus, 1}, stage * gpus),
                       after, to_ns(piece->duration));
    return;
  }
  const StepCall& call = plan_->calls()[*piece->call];
  for (unsigned gpu = stage * gpus; gpu < (stage + 1) * gpus; ++gpu) {
    if (target != stage) {
      const unsigned peer = (target * gpus) + (gpu % gpus);
      out << fmt::format("{},{},to{},{},send,,{},,{},,,,,\n", id, gpu, target, after, peer, call.bytes)
          << fmt::format("{},{},from{},,receive,,{},,{},,,,,\n", id, peer, stage, gpu, call.bytes);
    } else if (call.groups.begins_a_group(gpu)) {
      out << fmt::format("{},,collectives,{},{},,,{},{},{}\n", id, after, call.name(),
                         gpus_text(call.groups, gpu), call.bytes, token_cells(call.tokens));
    }
  }
}

void StepTimeline::write_trace(std::ostream& out) const {
  std::vector<std::string> after(origins_.size());
  for (const auto& [earlier, later, on_start] : program_.dependencies) {
    if (!on_start) after[later] += (after[later].empty() ? "" : " ") + program_.tasks[earlier].label;
  }
  out << "id,src,stream,after,op,duration_ns,dst,group,bytes,tokens,top_k,experts,nodes_per_token,method\n";
  for (const auto& [task, start] : starts_) write_task(out, task, after[task]);
}

}  // namespace flitwise
