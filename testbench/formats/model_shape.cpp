#include "testbench/formats/model_shape.h"

#include <algorithm>

#include "testbench/formats/text.h"

namespace flitwise {
namespace {

// arXiv 2412.19437, section 4.2, and its config.json.
ModelShape deepseek_v3() {
  ModelShape model{.hidden = 7168,
                   .vocabulary = 129280,
                   .layers = std::vector(61, ModelShape::Layer{true}),
                   .heads = 128,
                   .kv_heads = 128,
                   .key_size = 128 + 64,
                   .value_size = 128,
                   .latent = ModelShape::Latent{1536, 512, 64},
                   .dense_size = 18432,
                   .expert_size = 2048,
                   .shared_size = 2048,
                   .experts = 256,
                   .top_k = 8,
                   .expert_groups = 8,
                   .groups_per_token = 4,
                   .weight_bits = 8};
  std::fill_n(model.layers.begin(), 3, ModelShape::Layer());
  return model;
}

// arXiv 2505.09388, table 2, and its config.json.
ModelShape qwen3_235b() {
  return {.hidden = 4096,
          .vocabulary = 151936,
          .layers = std::vector(94, ModelShape::Layer{true}),
          .heads = 64,
          .kv_heads = 4,
          .key_size = 128,
          .value_size = 128,
          .latent = {},
          .expert_size = 1536,
          .experts = 128,
          .top_k = 8};
}

// arXiv 2407.21783, table 3, and its config.json.
ModelShape llama3_70b() {
  return {.hidden = 8192,
          .vocabulary = 128256,
          .layers = std::vector<ModelShape::Layer>(80),
          .heads = 64,
          .kv_heads = 8,
          .key_size = 128,
          .value_size = 128,
          .latent = {},
          .dense_size = 28672};
}

constexpr auto kBuiltInModels = std::to_array<std::pair<std::string_view, ModelShape (*)()>>(
    {{"deepseek-v3", deepseek_v3}, {"qwen3-235b", qwen3_235b}, {"llama3-70b", llama3_70b}});

}  // namespace

std::vector<std::string_view> built_in_model_names() {
  std::vector<std::string_view> names;
  for (const auto& [name, make] : kBuiltInModels) names.push_back(name);
  return names;
}

std::optional<ModelShape> built_in_model(std::string_view name) {
  for (const auto& [own, make] : kBuiltInModels) {
    if (own == lowered(name)) return make();
  }
  return std::nullopt;
}

double ModelShape::attention_weights() const {
  const std::uint64_t output = heads * value_size * hidden;
  if (!latent)
    return static_cast<double>((hidden * ((heads * key_size) + (kv_heads * (key_size + value_size)))) +
                               output);
  const auto [query_rank, kv_rank, rope_size] = *latent;
  const std::uint64_t queries =
      query_rank == 0 ? hidden * heads * key_size : query_rank * (hidden + (heads * key_size));
  const std::uint64_t keys_and_values =
      (hidden * (kv_rank + rope_size)) + (kv_rank * heads * (key_size - rope_size + value_size));
  return static_cast<double>(queries + keys_and_values + output);
}

double ModelShape::common_weights(const Layer& layer) const {
  return layer.has_experts ? network_weights(shared_size) + static_cast<double>(hidden * experts)
                           : network_weights(dense_size);
}

double ModelShape::parameters() const {
  double count = (ties_embedding ? 1 : 2) * embedding_weights();
  for (const Layer& layer : layers)
    count += attention_weights() + common_weights(layer) +
             (layer.has_experts ? static_cast<double>(experts) * network_weights(expert_size) : 0);
  return count;
}

}  // namespace flitwise
