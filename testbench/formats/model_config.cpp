// Reads a config.json of Hugging Face's transformers, whose families name the same sizes in several ways.
#include <fmt/format.h>

#include <algorithm>

#include "testbench/formats/expert_load.h"
#include "testbench/formats/json_file.h"
#include "testbench/formats/model_shape.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

class ModelConfig {
 public:
  ModelConfig(const boost::json::object& top, std::vector<std::string>& notes)
      : top_(&top), config_(&top), notes_(&notes) {
    if (const auto* const inner = top.if_contains("text_config"); inner != nullptr && inner->is_object()) {
      config_ = &inner->get_object();
      notes.emplace_back("only its text_config is modelled");
    }
    type_ = text_in(*config_, "model_type");
    // A text_config is saved without what equals the defaults of its class.
    if (type_ == "gemma3_text")
      defaults_ = {{"vocab_size", 262208},
                   {"num_attention_heads", 8},
                   {"num_key_value_heads", 4},
                   {"head_dim", 256},
                   {"sliding_window", 4096}};
  }

  ModelShape read() {
    for (const char* key :
         {"hybrid_override_pattern", "attn_layer_period", "full_attention_interval", "linear_attn_config",
          "block_configs", "mamba_d_state", "state_size", "attn_type_list", "type_vocab_size", "index_topk",
          "num_decoder_layers", "decoder_layers"}) {
      if (find(key) != nullptr)
        throw InputError(fmt::format("has {}, so its layers are of a kind that is not modelled", key));
    }
    model_.hidden = needed({"hidden_size", "n_embd"}, kLargestSize);
    model_.layers.resize(needed({"num_hidden_layers", "n_layer", "num_layers"}, kMostLayers));
    model_.vocabulary = needed({"vocab_size", "padded_vocab_size"}, 16 * kLargestSize);
    const boost::json::value* tied = find("tie_word_embeddings");
    if (tied == nullptr) tied = top_->if_contains("tie_word_embeddings");
    model_.ties_embedding = tied != nullptr
                                ? *tied == true
                                : type_.starts_with("gemma") ||
                                      is_one_of({"gpt2", "gpt_neo", "gpt_bigcode", "opt", "starcoder2"});
    read_quantisation();
    read_attention();
    read_windows();
    read_experts();
    read_dense();
    return std::move(model_);
  }

 private:
  using Keys = std::initializer_list<std::string_view>;
  static constexpr std::uint64_t kLargestSize = 1 << 20;
  static constexpr std::uint64_t kMostHeads = 1 << 12;
  static constexpr std::uint64_t kMostLayers = 1024;

  static std::string text_in(const boost::json::object& object, std::string_view key) {
    const boost::json::value* const value = object.if_contains(key);
    return value != nullptr && value->is_string() ? std::string(value->get_string()) : "";
  }
  const boost::json::value* find(std::string_view key) const {
    const boost::json::value* const value = config_->if_contains(key);
    return value == nullptr ? defaults_.if_contains(key) : value->is_null() ? nullptr : value;
  }
  bool is_one_of(Keys types) const { return std::ranges::count(types, type_) != 0; }
  // That of the first key that has one.
  std::optional<std::uint64_t> number(Keys keys, std::uint64_t least, std::uint64_t most) const {
    for (const std::string_view key : keys) {
      if (find(key) == nullptr) continue;
      boost::system::error_code error;
      const auto value = find(key)->to_number<std::uint64_t>(error);
      if (error || value < least || value > most)
        throw InputError(fmt::format("{} must be a whole number from {} to {}", key, least, most));
      return value;
    }
    return std::nullopt;
  }
  std::uint64_t needed(Keys keys, std::uint64_t most) const {
    if (const auto value = number(keys, 1, most)) return *value;
    throw InputError(
        fmt::format("has no {}; it should be the config.json of a decoder-only transformer", *keys.begin()));
  }
  // Null if there is none.
  const boost::json::array* list(std::string_view key) const {
    if (find(key) != nullptr && !find(key)->is_array())
      throw InputError(fmt::format("{} must be a list", key));
    return find(key) != nullptr ? &find(key)->get_array() : nullptr;
  }

  // Each library has keys of its own. All weights are taken to be as narrow as those that it packs.
  void read_quantisation() {
    const boost::json::value* const all = top_->if_contains("quantization_config");
    if (all == nullptr || !all->is_object()) return;
    const auto has = [&](std::string_view pointer, const boost::json::value& wanted) {
      boost::system::error_code missing;
      const boost::json::value* const value = all->find_pointer(pointer, missing);
      return value != nullptr && *value == wanted;
    };
    const std::string names =
        lowered(text_in(all->get_object(), "quant_method") + text_in(all->get_object(), "quant_algo"));
    for (const int bits : {4, 8}) {
      if (names.find(fmt::format("fp{}", bits)) != std::string::npos || has("/bits", bits) ||
          has("/w_bit", bits) || has("/config_groups/group_0/weights/num_bits", bits) ||
          has(fmt::format("/load_in_{}bit", bits), true)) {
        model_.weight_bits = bits;
        return;
      }
    }
    notes_->emplace_back(
        "its quantization_config is unknown, so weights have 16 bits unless --dtype says otherwise");
  }

  void read_attention() {
    model_.heads = needed({"num_attention_heads", "n_head", "num_heads"}, kMostHeads);
    model_.kv_heads =
        number({"num_key_value_heads", "multi_query_group_num"}, 1, model_.heads)
            .value_or(find("multi_query") != nullptr && *find("multi_query") == true ? 1 : model_.heads);
    if (const auto kv_rank = number({"kv_lora_rank"}, 1, kLargestSize)) {
      model_.latent = {number({"q_lora_rank"}, 0, kLargestSize).value_or(0), *kv_rank,
                       needed({"qk_rope_head_dim"}, kMostHeads)};
      model_.key_size = needed({"qk_nope_head_dim"}, kMostHeads) + model_.latent->rope_size;
    } else {
      model_.key_size = number({"head_dim"}, 1, kLargestSize).value_or(model_.hidden / model_.heads);
    }
    model_.value_size = number({"v_head_dim"}, 1, kLargestSize).value_or(model_.key_size);
  }

  void read_windows() {
    const boost::json::value* const slides = find("use_sliding_window");
    const std::uint64_t window =
        slides != nullptr && *slides == false
            ? 0
            : number({"sliding_window", "attention_chunk_size"}, 0, UINT32_MAX).value_or(0);
    const boost::json::array* const types = list("layer_types");
    if (types != nullptr && types->size() < model_.layers.size())
      throw InputError("layer_types has fewer entries than there are layers");
    // Without that list, the last layer of each such run sees the whole sequence.
    const std::uint64_t usual_run = type_ == "gemma2"        ? 2
                                    : type_ == "llama4_text" ? 4
                                    : type_ == "gemma3_text" ? 6
                                                             : kMostLayers + 1;
    const std::uint64_t run =
        types != nullptr ? 1 : number({"sliding_window_pattern"}, 1, kMostLayers).value_or(usual_run);
    for (std::size_t index = 0; ModelShape::Layer & layer : model_.layers) {
      const boost::json::value usual((index + 1) % run == 0 ? "full_attention" : "sliding_attention");
      const boost::json::value& type = types != nullptr ? (*types)[index] : usual;
      if (type != "full_attention" && type != "sliding_attention" && type != "chunked_attention")
        throw InputError(fmt::format("layer_types: layer {} is of a kind that is not modelled", index));
      layer.window = type == "full_attention" ? 0 : window;
      ++index;
    }
  }

  void read_experts() {
    model_.experts =
        number({"n_routed_experts", "num_experts", "num_local_experts", "moe_num_experts"}, 0, kMaxExperts)
            .value_or(0);
    if (model_.experts < 2) {
      if (number({"num_experts_per_tok"}, 0, kMaxExperts).value_or(0) > 1)
        throw InputError("has num_experts_per_tok, but no num_experts");
      model_.experts = 0;
      return;
    }
    model_.top_k = needed({"num_experts_per_tok", "experts_per_token", "moe_k"}, model_.experts);
    model_.expert_size = needed({"moe_intermediate_size", "intermediate_size"}, kLargestSize);
    const std::uint64_t shared =
        number({"n_shared_experts", "num_shared_experts", "moe_num_shared_experts"}, 0, 64)
            .value_or(type_ == "llama4_text" ? 1 : 0);
    model_.shared_size =
        number({"shared_expert_intermediate_size", "shared_intermediate_size"}, 0, kLargestSize)
            .value_or(shared * model_.expert_size);
    model_.expert_groups = number({"n_group"}, 1, model_.experts).value_or(1);
    model_.groups_per_token = number({"topk_group"}, 1, model_.expert_groups).value_or(model_.expert_groups);

    const std::uint64_t first =
        number({"first_k_dense_replace", "moe_layer_start_index"}, 0, kMostLayers).value_or(0);
    const std::uint64_t every = number({"moe_layer_freq"}, 1, kMostLayers).value_or(1);
    const std::uint64_t step =
        number({"decoder_sparse_step", "interleave_moe_layer_step"}, 1, kMostLayers).value_or(1);
    const boost::json::array* const dense = list("mlp_only_layers");
    const boost::json::array* const sparse = list("moe_layers");
    for (std::uint64_t index = 0; ModelShape::Layer & layer : model_.layers) {
      const auto has = [&](const boost::json::array& layers) {
        return std::ranges::count(layers, boost::json::value(index)) != 0;
      };
      layer.has_experts = sparse != nullptr
                              ? has(*sparse)
                              : index >= first && index % every == 0 && (index + 1) % step == 0 &&
                                    (dense == nullptr || !has(*dense));
      ++index;
    }
  }

  void read_dense() {
    static constexpr auto kGated = std::to_array<std::string_view>(
        {"llama", "mistral", "mixtral", "qwen", "deepseek", "kimi", "gemma", "phi3", "phimoe", "glm",
         "chatglm", "gpt_oss", "olmo", "granite", "ernie"});
    if (is_one_of(
            {"gpt2", "gptj", "gpt_neo", "gpt_neox", "gpt_bigcode", "opt", "phi", "starcoder2", "nemotron"})) {
      model_.matrices = 2;
    } else if (std::ranges::none_of(kGated,
                                    [&](std::string_view family) { return type_.starts_with(family); })) {
      notes_->push_back(
          fmt::format("the model_type {} is unknown, and is taken to be built as Llama and Mixtral are",
                      in_quotes(type_)));
    }
    if (std::ranges::all_of(model_.layers, &ModelShape::Layer::has_experts)) return;
    const Keys keys{"intermediate_size_mlp", "intermediate_size", "ffn_hidden_size", "ffn_dim", "n_inner"};
    const std::optional<std::uint64_t> size = number(keys, 1, kLargestSize);
    model_.dense_size = size                   ? *size
                        : model_.matrices == 2 ? 4 * model_.hidden
                                               : needed({"intermediate_size"}, kLargestSize);
    // It counts the gate too.
    if (type_ == "qwen") model_.dense_size /= 2;
  }

  const boost::json::object* top_;
  const boost::json::object* config_;
  std::vector<std::string>* notes_;
  std::string type_;
  boost::json::object defaults_;
  ModelShape model_;
};

}  // namespace

ModelShape read_model_config(LineReader& input, std::vector<std::string>& notes) {
  const boost::json::value config = read_json_file(input);
  try {
    if (!config.is_object()) throw InputError("is not a JSON object, as a config.json is");
    std::vector<std::string> own;
    ModelShape model = ModelConfig(config.get_object(), own).read();
    for (const std::string& note : own) notes.push_back(fmt::format("{}: {}", input.name(), note));
    return model;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", input.name(), error.what()));
  }
}

}  // namespace flitwise
