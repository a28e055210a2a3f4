// Llama 1 to 3, Mistral, Mixtral, SmolLM and TinyLlama.

#include "blocks/decoder.hpp"
#include "models/architecture.hpp"

namespace burro::architectures {
namespace {

Branch read_feed_forward(Settings& settings) {
  if (settings.find<int64_t>(keys::experts).value_or(0) == 0) {
    return read_swiglu(settings);
  }
  require_silu(settings);
  return read_experts(settings, settings.size(keys::feed_forward_width), /*renormalizes=*/true);
}

ValueId build(const Scope& model) {
  Settings& settings = model.settings;
  const Heads heads = read_heads(settings);
  const Bias bias = read_bias(settings, keys::attention_bias);
  const AttentionBlock attention{
      .heads = heads,
      .rotation = read_rotation(model, heads.size, {.gguf_pairing = Pairing::adjacent}),
      .input_bias = bias,
      .output_bias = bias,
      .window = settings.size_or_zero(keys::window, max_context_length),
  };
  const NormBlock norm = read_rms_norm(settings);
  const Branch feed_forward = read_feed_forward(settings);

  const ValueId embedded = embed_tokens(model);
  return output_head(model, pre_norm_layers(model, embedded, norm, attention, feed_forward));
}

}  // namespace

Architecture llama() {
  return {
      .name = "llama",
      .model_types = {"llama", "mistral", "mixtral"},
      .usual_context_length = 2048,
      .tensor_spelling =
          {.renamed =
               {
                   {tensors::router.gguf, "layers.{}.block_sparse_moe.gate"},
                   {tensors::expert_gate.gguf, "layers.{}.block_sparse_moe.experts.{}.w1"},
                   {tensors::expert_down.gguf, "layers.{}.block_sparse_moe.experts.{}.w2"},
                   {tensors::expert_up.gguf, "layers.{}.block_sparse_moe.experts.{}.w3"},
               }},
      .build = build,
  };
}

}  // namespace burro::architectures
