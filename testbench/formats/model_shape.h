#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "testbench/formats/line_reader.h"

namespace flitwise {

// The sizes of a decoder-only transformer. Weights are those of its matrices, without norms and biases.
struct ModelShape {
  struct Layer {
    bool has_experts = false;
    std::uint64_t window = 0;  // of its attention, in tokens; 0 for the whole sequence
  };
  // Multi-head latent attention.
  struct Latent {
    std::uint64_t query_rank = 0;  // 0 for queries that are not compressed
    std::uint64_t kv_rank = 0;
    std::uint64_t rope_size = 0;
  };

  double attention_weights() const;
  // Of a feed-forward network with that inner size.
  double network_weights(std::uint64_t size) const { return static_cast<double>(matrices * hidden * size); }
  // Of a layer's feed-forward part, but for its routed experts.
  double common_weights(const Layer& layer) const;
  double embedding_weights() const { return static_cast<double>(vocabulary * hidden); }
  double parameters() const;

  std::uint64_t hidden = 0;
  std::uint64_t vocabulary = 0;
  bool ties_embedding = false;  // to the output head
  std::vector<Layer> layers;

  std::uint64_t heads = 0;
  std::uint64_t kv_heads = 0;
  std::uint64_t key_size = 0;  // of a head
  std::uint64_t value_size = 0;
  std::optional<Latent> latent;

  std::uint64_t matrices = 3;  // of a network; 2 without a gate
  std::uint64_t dense_size = 0;
  std::uint64_t expert_size = 0;
  std::uint64_t shared_size = 0;  // of all shared experts together
  std::uint64_t experts = 0;
  std::uint64_t top_k = 0;
  std::uint64_t expert_groups = 1;
  std::uint64_t groups_per_token = 1;

  unsigned weight_bits = 16;
};

std::vector<std::string_view> built_in_model_names();
std::optional<ModelShape> built_in_model(std::string_view name);
// From a config.json of Hugging Face's transformers. Throws an InputError.
ModelShape read_model_config(LineReader& input, std::vector<std::string>& notes);

}  // namespace flitwise
