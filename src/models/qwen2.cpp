// Qwen 1.5, 2 and 2.5: Llama with biases on queries, keys and values.

#include "blocks/decoder.hpp"
#include "models/architecture.hpp"

namespace burro::architectures {
namespace {

ValueId build(const Scope& model) {
  Settings& settings = model.settings;
  const Heads heads = read_heads(settings);
  const AttentionBlock attention{
      .heads = heads,
      .rotation = read_rotation(model, heads.size),
      .input_bias = Bias::required,
  };
  settings.require(keys::uses_window, false);
  const NormBlock norm = read_rms_norm(settings);
  const FeedForwardBlock feed_forward = read_swiglu(settings);

  const ValueId embedded = embed_tokens(model);
  return output_head(model, pre_norm_layers(model, embedded, norm, attention, feed_forward));
}

}  // namespace

Architecture qwen2() {
  return {
      .name = "qwen2",
      .model_types = {"qwen2"},
      .usual_context_length = 32768,
      .build = build,
  };
}

}  // namespace burro::architectures
