#include "testbench/workload/step_plan.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "testbench/workload/node_ranks.h"

namespace flitwise {
namespace {

// Of activations, the KV cache, gradients, and weights as the optimiser hands them out.
constexpr std::uint64_t kElementBytes = 2;

// As in NCCL, a rank's block is a multiple of 16 B.
std::uint64_t padded(std::uint64_t bytes, unsigned ranks) {
  return ceil_div<std::uint64_t>(bytes, 16UL * ranks) * 16 * ranks;
}

double compute_time(const StepPlan::Layer& layer) {
  double time = 0;
  for (const StepPlan::Piece& piece : layer.forward) time += static_cast<double>(piece.duration);
  return time;
}

}  // namespace

std::vector<GpuId> Tiling::group_from(unsigned first) const {
  std::vector<GpuId> group;
  for (unsigned place = 0; place < size; ++place)
    group.push_back(static_cast<GpuId>(first + (place * stride)));
  return group;
}

StepPlan::StepPlan(StepSpec spec, const Topology& topology) : spec_(std::move(spec)), topology_(&topology) {
  for (const ModelShape::Layer& shape : spec_.model.layers) add_layer(shape);
  add_head();
  if (trains()) {
    for (Layer& layer : layers_) add_backward(layer);
  }
  if (spec_.pp > 1) {
    const std::uint64_t tokens = trains() ? own_tokens() : spec_.micro_tokens();
    hand_over_ = call({StepPart::kPipeline,
                       CollectiveKind::kSendRecv,
                       padded(tokens * spec_.model.hidden * kElementBytes, 1),
                       {2, spec_.stage_gpus()}});
  }
  choose_stages();
}

// On average over the tokens. Under a causal mask, each sees only those before it.
double StepPlan::context(const ModelShape::Layer& layer) const {
  const auto sequence = static_cast<double>(spec_.sequence);
  const double window = layer.window == 0 ? sequence : std::min(sequence, static_cast<double>(layer.window));
  return spec_.phase == StepPhase::kDecode ? window : window * (1 - (window / sequence / 2));
}

// Decoding with latent attention works on the compressed cache itself.
double StepPlan::score_operations(const ModelShape::Layer& layer) const {
  const ModelShape& model = spec_.model;
  const std::uint64_t sizes = model.latent && spec_.phase == StepPhase::kDecode
                                  ? (2 * model.latent->kv_rank) + model.latent->rope_size
                                  : model.key_size + model.value_size;
  return 2 * static_cast<double>(model.heads * sizes) * context(layer);
}

// Prefill needs the logits of a sequence's last token alone.
double StepPlan::head_share() const {
  return spec_.phase == StepPhase::kPrefill ? 1 / static_cast<double>(spec_.sequence) : 1;
}

double StepPlan::chosen_share(std::uint64_t tokens) const {
  return 1 - std::pow(1 - (static_cast<double>(spec_.model.top_k) / static_cast<double>(spec_.model.experts)),
                      tokens);
}

double StepPlan::operations_per_token() const {
  const ModelShape& model = spec_.model;
  double operations = 2 * model.embedding_weights() * head_share();
  for (const ModelShape::Layer& layer : model.layers) {
    const double routed =
        layer.has_experts ? static_cast<double>(model.top_k) * model.network_weights(model.expert_size) : 0;
    operations +=
        (2 * (model.attention_weights() + model.common_weights(layer) + routed)) + score_operations(layer);
  }
  return (trains() ? 3 : 1) * operations;
}

double StepPlan::most_of_a_stage(double Layer::* amount) const {
  std::vector<double> stages(spec_.pp);
  for (const Layer& layer : layers_) stages[layer.stage] += layer.*amount;
  return std::ranges::max(stages);
}

double StepPlan::compute_ns() const {
  double time = 0;
  for (const Layer& layer : layers_) time += compute_time(layer);
  return spec_.micro_batches * time / kNanosecond;
}

StepPlan::Piece StepPlan::compute(std::string_view name, double operations, double bytes) const {
  const double ns = std::max(operations / spec_.tflops / 1e3, bytes / spec_.memory_gbyte_per_s);
  if (3 * ns > to_ns(kLastTime)) throw InputError("the step takes longer than the limit of a run, an hour");
  return {name, from_ns(ns)};
}

std::vector<GpuId> StepPlan::widest_of(const StepCall& call) const {
  std::vector<GpuId> widest;
  unsigned most_nodes = 0;
  for (unsigned first = 0; first < spec_.gpus(); ++first) {
    if (call.part == StepPart::kPipeline ? first + call.groups.stride >= spec_.gpus()
                                         : !call.groups.begins_a_group(first))
      continue;
    std::vector<GpuId> group = call.groups.group_from(first);
    if (const unsigned nodes = NodeRanks(group, *topology_).count(); nodes > most_nodes) {
      most_nodes = nodes;
      widest = std::move(group);
    }
  }
  return widest;
}

StepPlan::Piece StepPlan::call(StepCall call) {
  call.widest = widest_of(call);
  const auto place = std::ranges::find(calls_, call) - calls_.begin();
  if (place == std::ssize(calls_)) calls_.push_back(std::move(call));
  return {calls_[place].name(), 0, place};
}

void StepPlan::add_tensor_call(Layer& layer, CollectiveKind kind) {
  if (spec_.tp == 1) return;
  layer.forward.push_back(call({StepPart::kTensor,
                                kind,
                                padded(spec_.micro_tokens() * spec_.model.hidden * kElementBytes, spec_.tp),
                                {spec_.tp, 1}}));
}

// In training, each GPU keeps only its share of the tokens between such computations. Otherwise all have all.
void StepPlan::add_split(Layer& layer, const Piece& piece, bool is_needed_whole) {
  if (trains()) add_tensor_call(layer, CollectiveKind::kAllGather);
  layer.forward.push_back(piece);
  add_tensor_call(layer,
                  is_needed_whole && !trains() ? CollectiveKind::kAllReduce : CollectiveKind::kReduceScatter);
}

// A GPU has whole heads of the cache, and all of a latent one.
void StepPlan::add_attention(Layer& layer, const ModelShape::Layer& shape) {
  const ModelShape& model = spec_.model;
  const auto tokens = static_cast<double>(spec_.micro_tokens());
  const double weights = model.attention_weights() / spec_.tp;
  const std::uint64_t cached =
      model.latent ? model.latent->kv_rank + model.latent->rope_size
                   : ceil_div<std::uint64_t>(model.kv_heads, spec_.tp) * (model.key_size + model.value_size);
  layer.cache_bytes = spec_.phase == StepPhase::kDecode
                          ? tokens * context(shape) * static_cast<double>(cached * kElementBytes)
                          : 0;
  Piece attention = compute("attention", 2 * weights * tokens, weights * spec_.weight_bytes());
  attention.duration += compute("", tokens * score_operations(shape) / spec_.tp, layer.cache_bytes).duration;
  add_split(layer, attention, !shape.has_experts || spec_.ep == 1);
}

// Each expert is whole on one GPU of a group, and each GPU sends its own share of the tokens.
void StepPlan::add_experts(Layer& layer, const ModelShape::Layer& shape) {
  const ModelShape& model = spec_.model;
  StepCall exchange{
      .part = StepPart::kExpert, .bytes = model.hidden * spec_.dispatch_bytes(), .groups = {spec_.ep, 1}};
  const unsigned nodes = NodeRanks(widest_of(exchange), *topology_).count();
  const std::uint64_t most_nodes =
      model.groups_per_token * ceil_div<std::uint64_t>(nodes, model.expert_groups);
  const bool forwards = nodes > 1 && nodes < spec_.ep && spec_.phase != StepPhase::kDecode;
  exchange.tokens = {.tokens = static_cast<unsigned>(own_tokens()),
                     .top_k = static_cast<unsigned>(model.top_k),
                     .experts = static_cast<unsigned>(model.experts),
                     .nodes_per_token = most_nodes < nodes && most_nodes <= model.top_k
                                            ? static_cast<unsigned>(most_nodes)
                                            : 0,
                     .method = spec_.method.value_or(forwards ? MoeMethod::kByNode : MoeMethod::kDirect)};
  layer.forward.push_back(call(exchange));

  const auto tokens = static_cast<double>(own_tokens());
  const double common = model.common_weights(shape);
  const double routed = static_cast<double>(ceil_div<std::uint64_t>(model.experts, spec_.ep)) *
                        model.network_weights(model.expert_size);
  const double tokens_per_expert =
      tokens * spec_.ep * static_cast<double>(model.top_k) / static_cast<double>(model.experts);
  layer.forward.push_back(
      compute("experts", 2 * ((common * tokens) + (routed * tokens_per_expert)),
              (common + (routed * chosen_share(own_tokens() * spec_.ep))) * spec_.weight_bytes()));

  exchange.tokens->dispatches = false;
  exchange.bytes = model.hidden * std::max<std::uint64_t>(kElementBytes, spec_.dispatch_bytes());
  layer.forward.push_back(call(exchange));
  if (!trains()) add_tensor_call(layer, CollectiveKind::kAllGather);
  add_weights(layer, routed, {spec_.stage_gpus() / spec_.ep, spec_.ep});
}

void StepPlan::add_layer(const ModelShape::Layer& shape) {
  const ModelShape& model = spec_.model;
  Layer& layer = layers_.emplace_back();
  double split = model.attention_weights() + model.common_weights(shape);
  if (layers_.size() == 1) {
    split += model.embedding_weights();
    add_tensor_call(layer, trains() ? CollectiveKind::kReduceScatter : CollectiveKind::kAllReduce);
  }
  add_attention(layer, shape);
  if (shape.has_experts && spec_.ep > 1) {
    add_experts(layer, shape);
  } else {
    const double expert = shape.has_experts ? model.network_weights(model.expert_size) : 0;
    const double all_experts = static_cast<double>(model.experts) * expert;
    const double used = model.common_weights(shape) + (static_cast<double>(model.top_k) * expert);
    const double read = model.common_weights(shape) +
                        (shape.has_experts ? all_experts * chosen_share(spec_.micro_tokens()) : 0);
    add_split(layer,
              compute(shape.has_experts ? "experts" : "dense",
                      2 * used * static_cast<double>(spec_.micro_tokens()) / spec_.tp,
                      read * spec_.weight_bytes() / spec_.tp),
              true);
    split += all_experts;
  }
  add_weights(layer, split / spec_.tp, {spec_.dp, spec_.tp});
}

void StepPlan::add_head() {
  Layer& layer = layers_.emplace_back();
  const double weights = spec_.model.embedding_weights() / spec_.tp;
  if (trains()) add_tensor_call(layer, CollectiveKind::kAllGather);
  layer.forward.push_back(compute("head",
                                  2 * weights * head_share() * static_cast<double>(spec_.micro_tokens()),
                                  weights * spec_.weight_bytes()));
  if (!spec_.model.ties_embedding || spec_.pp > 1) add_weights(layer, weights, {spec_.dp, spec_.tp});
}

// The gradient of a gather is a reduction, that of a dispatch a combine, and the other way round.
void StepPlan::add_backward(Layer& layer) {
  for (auto piece = layer.forward.rbegin(); piece != layer.forward.rend(); ++piece) {
    if (!piece->call) {
      layer.backward.push_back({piece->name, 2 * piece->duration});
      continue;
    }
    StepCall back = calls_[*piece->call];
    if (back.tokens) {
      const auto is_other = [&](const StepCall& other) {
        return other.tokens && other.tokens != back.tokens;
      };
      back = *std::ranges::find_if(calls_, is_other);
    } else {
      back.kind = back.kind == CollectiveKind::kAllGather ? CollectiveKind::kReduceScatter
                                                          : CollectiveKind::kAllGather;
    }
    layer.backward.push_back(call(std::move(back)));
  }
}

// The optimiser is spread over the replicas. Gradients are reduced inside a node and then along each rail,
// and the new weights come back the same way.
void StepPlan::add_weights(Layer& layer, double weights, Tiling replicas) {
  layer.weights += weights;
  if (!trains()) return;
  unsigned together = replicas.size;
  for (unsigned gpu = 0; gpu < spec_.gpus(); ++gpu) {
    if (!replicas.begins_a_group(gpu) && topology_->node_of(gpu) != topology_->node_of(gpu - replicas.stride))
      together = std::gcd(together, gpu / replicas.stride % replicas.size);
  }
  std::uint64_t bytes = padded(static_cast<std::uint64_t>(weights) * kElementBytes, replicas.size);
  for (const Tiling groups :
       {Tiling{together, replicas.stride}, Tiling{replicas.size / together, replicas.stride * together}}) {
    if (groups.size == 1) continue;
    layer.reduce_gradients.push_back(call({StepPart::kData, CollectiveKind::kReduceScatter, bytes, groups}));
    layer.gather_weights.insert(layer.gather_weights.begin(),
                                call({StepPart::kData, CollectiveKind::kAllGather, bytes, groups}));
    bytes /= groups.size;
  }
}

// The busiest stage computes as little as it can.
void StepPlan::choose_stages() {
  const auto fits = [&](double most) {
    unsigned stage = 0;
    double time = 0;
    for (std::size_t left = layers_.size(); Layer & layer : layers_) {
      if (time != 0 && (time + compute_time(layer) > most || left < spec_.pp - stage)) {
        ++stage;
        time = 0;
      }
      time += 1 + compute_time(layer);
      layer.stage = stage;
      --left;
    }
    return stage < spec_.pp;
  };
  double low = 0;
  double high = 0;
  for (const Layer& layer : layers_) high += 2 + compute_time(layer);
  for (int halvings = 0; halvings < 24; ++halvings) {
    const double middle = (low + high) / 2;
    (fits(middle) ? high : low) = middle;
  }
  fits(high);
}

}  // namespace flitwise
