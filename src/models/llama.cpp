// Llama 1 to 3, Mistral, SmolLM and TinyLlama.

#include "blocks/decoder.hpp"
#include "models/architecture.hpp"

namespace burro::architectures {
namespace {

ValueId build(const Scope& model) {
  Settings& settings = model.settings;
  const Heads heads = read_heads(settings);
  const Bias bias = read_bias(settings, keys::attention_bias);
  const AttentionBlock attention{
      .heads = heads,
      .rotation = read_rotation(model, heads.size, Pairing::adjacent),
      .input_bias = bias,
      .output_bias = bias,
  };
  limit_context_to_window(settings);
  const NormBlock norm = read_rms_norm(settings);
  const FeedForwardBlock feed_forward = read_swiglu(settings);

  const ValueId embedded = embed_tokens(model);
  return output_head(model, pre_norm_layers(model, embedded, norm, attention, feed_forward));
}

}  // namespace

Architecture llama() {
  return {
      .name = "llama",
      .model_types = {"llama", "mistral"},
      .usual_context_length = 2048,
      .build = build,
  };
}

}  // namespace burro::architectures
