#include "support/tiny_model.hpp"

#include <fmt/core.h>

namespace burro::testing {

Checkpoint tiny_llama(const TinyShape& shape) {
  Checkpoint checkpoint{CheckpointFormat::gguf, "tiny.gguf", Metadata("tiny.gguf")};
  Metadata& settings = checkpoint.settings;
  settings.set("general.architecture", std::string("llama"));
  settings.set("llama.context_length", shape.context);
  settings.set("llama.embedding_length", shape.width);
  settings.set("llama.feed_forward_length", shape.inner_width);
  settings.set("llama.block_count", shape.layers);
  settings.set("llama.attention.head_count", shape.heads);
  settings.set("llama.attention.head_count_kv", shape.key_value_heads);
  settings.set("llama.attention.layer_norm_rms_epsilon", 1e-5);
  if (shape.experts > 0) {
    settings.set("llama.expert_count", shape.experts);
    settings.set("llama.expert_used_count", shape.chosen_experts);
  }

  const auto add = [&](const std::string& name, const Shape& dimensions) {
    checkpoint.tensors.emplace(name + ".weight", random_weight(name + ".weight", dimensions));
  };
  const int64_t key_width = shape.width / shape.heads * shape.key_value_heads;
  add("token_embd", {shape.vocabulary, shape.width});
  add("output_norm", {shape.width});
  add("output", {shape.vocabulary, shape.width});
  for (int64_t layer = 0; layer < shape.layers; ++layer) {
    const std::string block = fmt::format("blk.{}.", layer);
    add(block + "attn_norm", {shape.width});
    add(block + "attn_q", {shape.width, shape.width});
    add(block + "attn_k", {key_width, shape.width});
    add(block + "attn_v", {key_width, shape.width});
    add(block + "attn_output", {shape.width, shape.width});
    add(block + "ffn_norm", {shape.width});
    if (shape.experts > 0) {
      add(block + "ffn_gate_inp", {shape.experts, shape.width});
      add(block + "ffn_gate_exps", {shape.experts, shape.inner_width, shape.width});
      add(block + "ffn_up_exps", {shape.experts, shape.inner_width, shape.width});
      add(block + "ffn_down_exps", {shape.experts, shape.width, shape.inner_width});
    } else {
      add(block + "ffn_gate", {shape.inner_width, shape.width});
      add(block + "ffn_up", {shape.inner_width, shape.width});
      add(block + "ffn_down", {shape.width, shape.inner_width});
    }
  }
  return checkpoint;
}

}  // namespace burro::testing
