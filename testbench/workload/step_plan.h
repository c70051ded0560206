#pragma once

#include "models/fabric/topology.h"
#include "testbench/formats/model_shape.h"
#include "testbench/formats/schedule.h"

namespace flitwise {

enum class StepPhase : std::uint8_t { kTrain, kPrefill, kDecode };
inline constexpr std::array<std::string_view, 3> kStepPhaseNames{"train", "prefill", "decode"};

// What a GPU's time goes to. Where several are under way, it counts for the first.
enum class StepPart : std::uint8_t { kCompute, kTensor, kExpert, kData, kPipeline, kIdle };
inline constexpr std::array<std::string_view, 6> kStepPartNames{"compute", "tensor",   "expert",
                                                                "data",    "pipeline", "idle"};

// GPUs are numbered by stage, then by replica, and then by their part of a tensor.
struct StepSpec {
  unsigned stage_gpus() const { return tp * dp; }
  unsigned gpus() const { return stage_gpus() * pp; }
  std::uint64_t micro_tokens() const { return ceil_div<std::uint64_t>(tokens, micro_batches); }
  double weight_bytes() const { return model.weight_bits / 8.0; }
  // Of an element of a token.
  std::uint64_t dispatch_bytes() const { return ceil_div(model.weight_bits, 8U); }

  ModelShape model;
  StepPhase phase = StepPhase::kTrain;
  std::uint64_t tokens = 0;  // of a replica
  std::uint64_t sequence = 0;
  unsigned micro_batches = 1;
  bool overlaps = true;
  unsigned tp = 1;
  unsigned ep = 1;
  unsigned pp = 1;
  unsigned dp = 1;
  std::optional<MoeMethod> method{};
  double tflops = 0;
  double memory_gbyte_per_s = 0;
};

// Groups of `size` GPUs, each `stride` from the next, that cover all.
struct Tiling {
  bool begins_a_group(unsigned gpu) const { return gpu / stride % size == 0; }
  std::vector<GpuId> group_from(unsigned first) const;
  bool operator==(const Tiling&) const = default;

  unsigned size = 1;
  unsigned stride = 1;
};

// A communication that all GPUs of a stage make, in groups. Between stages, it is a sendrecv of pairs.
struct StepCall {
  std::string_view name() const { return tokens ? tokens->name() : name_of(kind); }
  bool operator==(const StepCall&) const = default;

  StepPart part = StepPart::kTensor;
  CollectiveKind kind = CollectiveKind::kAlltoallv;
  std::uint64_t bytes = 0;  // as in a CollectiveCall
  Tiling groups{};
  std::optional<TokenCall> tokens{};
  std::vector<GpuId> widest{};  // the first of the groups that lie on the most nodes
};

// What a GPU does for one micro-batch in each layer, and where the layers lie.
class StepPlan {
 public:
  // A computation, or one of the calls.
  struct Piece {
    std::string_view name;
    Time duration = 0;
    std::optional<unsigned> call{};
  };
  // The first one has the embedding too, and the output head is one of its own.
  struct Layer {
    unsigned stage = 0;
    std::vector<Piece> forward{};
    // In training.
    std::vector<Piece> backward{};
    std::vector<Piece> gather_weights{};
    std::vector<Piece> reduce_gradients{};
    // On a GPU.
    double weights = 0;
    double cache_bytes = 0;  // that a micro-batch reads
  };

  // Throws an InputError for a computation past the limit of a run.
  StepPlan(StepSpec spec, const Topology& topology);

  const StepSpec& spec() const { return spec_; }
  const std::vector<StepCall>& calls() const { return calls_; }
  const std::vector<Layer>& layers() const { return layers_; }
  // From one stage to the next, or back.
  const Piece& hand_over() const { return hand_over_; }
  double operations_per_token() const;
  // On the fullest GPU.
  double weight_bytes() const { return spec_.weight_bytes() * most_of_a_stage(&Layer::weights); }
  double cache_bytes() const { return spec_.micro_batches * most_of_a_stage(&Layer::cache_bytes); }
  // Of all layers and micro-batches, forward.
  double compute_ns() const;

 private:
  double most_of_a_stage(double Layer::* amount) const;
  bool trains() const { return spec_.phase == StepPhase::kTrain; }
  // Of one GPU's share of a micro-batch.
  std::uint64_t own_tokens() const { return ceil_div<std::uint64_t>(spec_.micro_tokens(), spec_.tp); }
  // For each token of a forward pass.
  double score_operations(const ModelShape::Layer& layer) const;
  double head_share() const;
  double context(const ModelShape::Layer& layer) const;
  // Of the routed experts of a layer that some token chooses.
  double chosen_share(std::uint64_t tokens) const;

  Piece compute(std::string_view name, double operations, double bytes) const;
  Piece call(StepCall call);
  std::vector<GpuId> widest_of(const StepCall& call) const;
  void add_tensor_call(Layer& layer, CollectiveKind kind);
  void add_split(Layer& layer, const Piece& piece, bool is_needed_whole);
  void add_attention(Layer& layer, const ModelShape::Layer& shape);
  void add_experts(Layer& layer, const ModelShape::Layer& shape);
  void add_layer(const ModelShape::Layer& shape);
  void add_head();
  void add_backward(Layer& layer);
  void add_weights(Layer& layer, double weights, Tiling replicas);
  void choose_stages();

  StepSpec spec_;
  const Topology* topology_;
  std::vector<StepCall> calls_;
  std::vector<Layer> layers_;
  Piece hand_over_;
};

}  // namespace flitwise
