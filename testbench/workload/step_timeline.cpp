#include "testbench/workload/step_timeline.h"

#include <fmt/format.h>

#include <algorithm>

#include "testbench/workload/task_order.h"

namespace flitwise {

StepTimeline::StepTimeline(const StepPlan& plan) : plan_(&plan) {
  std::map<std::tuple<unsigned, bool, unsigned>, Chain> passes;  // by stage, direction and micro-batch
  for (unsigned stage = 0; stage < plan.spec().pp; ++stage)
    add_stage(std::ranges::equal_range(plan.layers(), stage, {}, &StepPlan::Layer::stage), passes);
  for (const auto& [key, pass] : passes) {
    const auto [stage, is_forward, micro_batch] = key;
    const unsigned target = is_forward ? stage + 1 : stage - 1;
    if (const auto next = passes.find({target, is_forward, micro_batch}); next != passes.end()) {
      Chain chain = pass;
      const std::string label = fmt::format("{}{}.from{}", is_forward ? 'f' : 'b', micro_batch, stage);
      program_.dependencies.push_back(
          {append(chain, {&plan.hand_over(), stage, target}, label), next->second.first.value_or(0)});
    } else if (const auto back = passes.find({stage, false, micro_batch});
               is_forward && back != passes.end()) {
      program_.dependencies.push_back({pass.last, back->second.first.value_or(0)});
    }
  }
}

StepPart StepTimeline::part_of(std::uint32_t task) const {
  const std::optional<unsigned> call = origins_[task].piece->call;
  return call ? plan_->calls()[*call].part : StepPart::kCompute;
}

// One forward and one backward in turn, after enough forward passes to fill the later stages. Two passes that
// share a GPU each take twice as long, so a pipeline fills and drains with one at a time.
std::vector<StepTimeline::Pass> StepTimeline::passes_of(unsigned stage) const {
  const StepSpec& spec = plan_->spec();
  const unsigned all = spec.micro_batches;
  const bool trains = spec.phase == StepPhase::kTrain;
  const unsigned ahead = trains ? std::min(all, (spec.overlaps ? 2 : 1) * (spec.pp - stage)) : all;
  const bool ends_overlap = spec.overlaps && (!trains || spec.pp == 1);
  std::vector<Pass> passes;
  for (unsigned each = 0; each < ahead; ++each) passes.push_back({true, each, ends_overlap});
  for (unsigned each = 0; trains && each < all; ++each) {
    passes.push_back({false, each, ends_overlap || (spec.overlaps && each + ahead <= all)});
    if (each + ahead < all) passes.push_back({true, each + ahead, spec.overlaps});
  }
  return passes;
}

std::uint32_t StepTimeline::append(Chain& chain, const Origin& origin, std::string label) {
  const auto task = static_cast<std::uint32_t>(origins_.size());
  origins_.push_back(origin);
  const unsigned queue = !origin.piece->call             ? 0
                         : origin.target == origin.stage ? 1
                         : origin.target > origin.stage  ? 2
                                                         : 3;
  program_.tasks.push_back(
      {.queue = (4 * origin.stage) + queue, .duration = origin.piece->duration, .label = std::move(label)});
  if (chain.first) program_.dependencies.push_back({chain.last, task});
  chain = {chain.first.value_or(task), task};
  return task;
}

// For each layer, the task that brings the last of its weights.
std::vector<std::optional<std::uint32_t>> StepTimeline::add_gathers(std::span<const StepPlan::Layer> layers) {
  std::vector<std::optional<std::uint32_t>> gathers;
  Chain chain;
  for (const StepPlan::Layer& layer : layers) {
    gathers.emplace_back();
    for (unsigned place = 0; const StepPlan::Piece& piece : layer.gather_weights)
      gathers.back() = append(chain, {&piece, layer.stage, layer.stage},
                              fmt::format("weights.{}.{}", &layer - plan_->layers().data(), place++));
  }
  return gathers;
}

// Only the first two micro-batches can come before their weights, and only the last two can be the last.
StepTimeline::Chain StepTimeline::add_pass(std::span<const StepPlan::Layer> layers, const Pass& pass,
                                           std::span<const std::optional<std::uint32_t>> gathers,
                                           std::vector<std::vector<std::uint32_t>>& gradients) {
  Chain chain;
  for (std::size_t count = 0; count < layers.size(); ++count) {
    const std::size_t index = pass.is_forward ? count : layers.size() - 1 - count;
    const StepPlan::Layer& layer = layers[index];
    if (const std::optional<std::uint32_t> gather = gathers[index];
        gather && pass.is_forward && pass.micro_batch < 2)
      program_.dependencies.push_back({*gather, static_cast<std::uint32_t>(origins_.size())});
    for (unsigned place = 0;
         const StepPlan::Piece& piece : pass.is_forward ? layer.forward : layer.backward) {
      append(chain, {&piece, layer.stage, layer.stage},
             fmt::format("{}{}.{}.{}.{}", pass.is_forward ? 'f' : 'b', pass.micro_batch,
                         &layer - plan_->layers().data(), place++, piece.name));
    }
    if (!pass.is_forward && pass.micro_batch + 2 >= plan_->spec().micro_batches)
      gradients[index].push_back(chain.last);
  }
  return chain;
}

void StepTimeline::add_reductions(std::span<const StepPlan::Layer> layers,
                                  const std::vector<std::vector<std::uint32_t>>& gradients) {
  Chain chain;
  for (std::size_t index = layers.size(); index-- != 0;) {
    const StepPlan::Layer& layer = layers[index];
    if (layer.reduce_gradients.empty()) continue;
    for (const std::uint32_t task : gradients[index])
      program_.dependencies.push_back({task, static_cast<std::uint32_t>(origins_.size())});
    for (unsigned place = 0; const StepPlan::Piece& piece : layer.reduce_gradients)
      append(chain, {&piece, layer.stage, layer.stage},
             fmt::format("gradients.{}.{}", &layer - plan_->layers().data(), place++));
  }
}

void StepTimeline::add_stage(std::span<const StepPlan::Layer> layers,
                             std::map<std::tuple<unsigned, bool, unsigned>, Chain>& passes) {
  const unsigned stage = layers.front().stage;
  const std::vector<std::optional<std::uint32_t>> gathers = add_gathers(layers);
  std::vector<std::vector<std::uint32_t>> gradients(layers.size());
  std::array<Chain, 2> before;  // the last, and the one before it
  for (const Pass& pass : passes_of(stage)) {
    const Chain chain = add_pass(layers, pass, gathers, gradients);
    const std::uint32_t first = chain.first.value_or(0);
    if (const auto last = before[0].first)
      program_.dependencies.push_back({pass.may_overlap ? *last : before[0].last, first, pass.may_overlap});
    if (before[1].first) program_.dependencies.push_back({before[1].last, first});
    before = {chain, before[0]};
    passes[{stage, pass.is_forward, pass.micro_batch}] = chain;
  }
  add_reductions(layers, gradients);
}

std::vector<double> StepTimeline::call_counts() const {
  std::vector<double> counts(plan_->calls().size());
  for (const Origin& origin : origins_) {
    if (const std::optional<unsigned> call = origin.piece->call) ++counts[*call];
  }
  for (double& count : counts) count /= plan_->spec().pp;
  return counts;
}

// A transfer counts for the stage that waits for it.
void StepTimeline::add_shares(unsigned stage, Outcome& outcome) const {
  const double share = 1.0 / plan_->spec().pp;
  std::vector<std::tuple<Time, int, StepPart>> changes{{0, 1, StepPart::kIdle},
                                                       {outcome.time, 0, StepPart::kIdle}};
  for (const auto& [task, start] : starts_) {
    if (origins_[task].target != stage) continue;
    const Time duration = program_.tasks[task].duration;
    changes.insert(changes.end(), {{start, 1, part_of(task)}, {start + duration, -1, part_of(task)}});
    outcome.running_us.at(static_cast<std::size_t>(part_of(task))) += share * to_us(duration);
  }
  std::ranges::sort(changes);
  std::array<int, kStepPartNames.size()> running{};
  for (Time last = 0; const auto& [time, change, part] : changes) {
    if (time != last)
      outcome.exposed_us.at(std::ranges::find_if(running, [](int count) { return count > 0; }) -
                            running.begin()) += share * to_us(time - last);
    running.at(static_cast<std::size_t>(part)) += change;
    last = time;
  }
}

StepTimeline::Outcome StepTimeline::run(std::span<const Time> call_times) {
  for (std::size_t task = 0; const Origin& origin : origins_)
    program_.tasks[task++].duration =
        origin.piece->call ? call_times[origin.piece->call.value_or(0)] : origin.piece->duration;
  TaskOrder order(program_, 0);
  while (order.next() != nullptr)
    order.step([&](std::uint32_t task) { starts_.emplace_back(task, order.now()); });
  if (order.latest_planned() > kLastTime)
    throw InputError("the step takes longer than the limit of a run, an hour");
  check(starts_.size() == origins_.size(), "tasks of a step wait for each other");
  Outcome outcome{.time = order.now()};
  for (unsigned stage = 0; stage < plan_->spec().pp; ++stage) add_shares(stage, outcome);
  outcome.running_us.back() = outcome.exposed_us.back();
  return outcome;
}

}  // namespace flitwise
