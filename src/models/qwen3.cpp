// Qwen 3, dense and with experts: Llama with an RMS norm on each head of the queries and keys.

#include "blocks/decoder.hpp"
#include "models/architecture.hpp"

namespace burro::architectures {
namespace {

constexpr int64_t usual_head_size = 128;

ValueId build(const Scope& model, const Heads& heads, const Branch& feed_forward) {
  Settings& settings = model.settings;
  const NormBlock norm = read_rms_norm(settings);
  const Bias bias = read_bias(settings, keys::attention_bias);
  const AttentionBlock attention{
      .heads = heads,
      .rotation = read_rotation(model, heads.size),
      .head_norm = norm,
      .input_bias = bias,
      .output_bias = bias,
  };
  settings.require(keys::uses_window, false);

  const ValueId embedded = embed_tokens(model);
  return output_head(model, pre_norm_layers(model, embedded, norm, attention, feed_forward));
}

ValueId build_dense(const Scope& model) {
  const Heads heads = read_heads(model.settings, {.size = usual_head_size});
  return build(model, heads, read_swiglu(model.settings));
}

ValueId build_with_experts(const Scope& model) {
  const Heads heads = read_heads(model.settings);
  return build(model, heads, read_qwen_experts(model.settings, /*gguf_renormalizes=*/true));
}

}  // namespace

Architecture qwen3() {
  return {
      .name = "qwen3",
      .model_types = {"qwen3"},
      .usual_context_length = 32768,
      .build = build_dense,
  };
}

Architecture qwen3moe() {
  return {
      .name = "qwen3moe",
      .model_types = {"qwen3_moe"},
      .usual_context_length = 32768,
      .build = build_with_experts,
  };
}

}  // namespace burro::architectures
