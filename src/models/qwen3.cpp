// Qwen 3, dense: Llama with an RMS norm on each head of the queries and keys.

#include "blocks/decoder.hpp"
#include "models/architecture.hpp"

namespace burro::architectures {
namespace {

constexpr int64_t usual_head_size = 128;

ValueId build(const Scope& model) {
  Settings& settings = model.settings;
  const NormBlock norm = read_rms_norm(settings);
  const Heads heads = read_heads(settings, usual_head_size);
  const Bias bias = read_bias(settings, keys::attention_bias);
  const AttentionBlock attention{
      .heads = heads,
      .rotation = read_rotation(model, heads.size, Pairing::halves),
      .head_norm = norm,
      .input_bias = bias,
      .output_bias = bias,
  };
  if (settings.find<bool>(keys::uses_window).value_or(false)) {
    limit_context_to_window(settings);
  }
  const FeedForwardBlock feed_forward = read_swiglu(settings);

  const ValueId embedded = embed_tokens(model);
  return output_head(model, pre_norm_layers(model, embedded, norm, attention, feed_forward));
}

}  // namespace

Architecture qwen3() {
  return {
      .name = "qwen3",
      .model_types = {"qwen3"},
      .usual_context_length = 32768,
      .build = build,
  };
}

}  // namespace burro::architectures
