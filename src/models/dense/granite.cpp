// Granite, dense and with experts: Llama with a multiplier on the embedding, the scores, the
// branches and the logits.

#include "models/dense/granite.hpp"

#include <string>

#include "models/architecture.hpp"

namespace burro::architectures {
namespace granites {
namespace {

constexpr Key embedding_scale_key{"embedding_scale", {"embedding_multiplier"}};
constexpr Key branch_scale_key{"residual_scale", {"residual_multiplier"}};
constexpr Key logit_divisor_key{"logit_scale", {"logits_scaling"}};
constexpr Key position_kind_key{"", {"position_embedding_type"}};
constexpr Key rotates_key{"rope.scaling.finetuned", {}};

constexpr TensorName shared_inputs{"", "layers.{}.shared_mlp.input_linear"};
constexpr std::string_view shared_output = "layers.{}.shared_mlp.output_linear";

// A hybrid's folder calls its dense FFN shared even where there are no experts.
Branch read_feed_forward(Settings& settings) {
  FeedForwardBlock dense = read_swiglu(settings);
  if (settings.size_or_zero(keys::experts) == 0) {
    if (settings.is_type("granitemoehybrid")) {
      dense.inner_width = settings.size(keys::shared_expert_width);
      dense.names.gate_and_up = shared_inputs;
      settings.keep(keys::feed_forward_width, dense.inner_width);
    }
    return dense;
  }
  ExpertsBlock experts = read_experts(settings, dense.inner_width, /*renormalizes=*/true);
  experts.add_shared(settings.size_or_zero(keys::shared_expert_width));
  if (experts.shared) {
    experts.shared->names.gate_and_up = shared_inputs;
  }
  return experts;
}

ValueId build_granite(const Scope& model) {
  return build_with(model, read_rms_norm(model.settings), read_scaled_attention(model));
}

}  // namespace

AttentionBlock read_scaled_attention(const Scope& model) {
  Settings& settings = model.settings;
  const bool is_bamba = settings.is_type("bamba");
  AttentionBlock block =
      read_attention(model, {.gguf_pairing = Pairing::adjacent, .fraction = is_bamba ? 0.5 : 1});
  if (!settings.is_gguf() && !is_bamba) {
    block.heads.scale = settings.number(keys::attention_scale, 1.0);
  }
  const bool rotates = !settings.is_type("granitemoehybrid") ||
                       settings.find<std::string>(position_kind_key) == "rope";
  return settings.flag(rotates_key, rotates) ? block : block.without_rotation();
}

ValueId build_with(const Scope& model, const NormBlock& norm, const Branch& mixer) {
  Settings& settings = model.settings;
  const Branch feed_forward = read_feed_forward(settings);
  const double logit_divisor = settings.number_unless_zero(logit_divisor_key, 1);
  settings.keep(logit_divisor_key, logit_divisor);

  ValueId stream =
      model.graph.scale(embed_tokens(model), settings.number_unless_zero(embedding_scale_key, 1));
  stream = pre_norm_layers(model, stream, norm, mixer, feed_forward,
                           {.branch_scale = settings.number_unless_zero(branch_scale_key, 1)});
  return output_head(model, stream, {.scale = 1 / logit_divisor});
}

TensorSpelling tensor_spelling() {
  using namespace tensors;
  return {
      .renamed =
          {
              {output_norm.gguf, "final_layernorm"},
              {feed_forward_norm.gguf, "layers.{}.pre_ff_layernorm"},
              {down.gguf, shared_output},
              {shared_down.gguf, shared_output},
              {router.gguf, "layers.{}.block_sparse_moe.router.layer"},
              {router.gguf, "layers.{}.block_sparse_moe.router"},
              {expert_gates_and_ups.gguf, "layers.{}.block_sparse_moe.input_linear"},
              {expert_downs.gguf, "layers.{}.block_sparse_moe.output_linear"},
          },
      .respelled_parts = {{".mixer.", ".mamba."},
                          {".mlp.", ".feed_forward."},
                          {".mlp.experts.", ".block_sparse_moe.experts."}},
  };
}

}  // namespace granites

Architecture granite() {
  return {
      .name = "granite",
      .model_types = {"granite"},
      .examples = "Granite 3, Granite 4.0 Micro",
      .usual_context_length = 2048,
      .build = granites::build_granite,
  };
}

Architecture granitemoe() {
  return {
      .name = "granitemoe",
      .model_types = {"granitemoe", "granitemoeshared"},
      .examples = "Granite 3 MoE",
      .usual_context_length = 2048,
      .tensor_spelling = granites::tensor_spelling(),
      .build = granites::build_granite,
  };
}

}  // namespace burro::architectures
