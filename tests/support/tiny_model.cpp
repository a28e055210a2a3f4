#include "support/tiny_model.hpp"

#include <fmt/core.h>

#include <cmath>

namespace burro::testing {
namespace {

// FNV-1a
uint64_t hash_text(const std::string& text) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const char character : text) {
    hash = (hash ^ static_cast<uint8_t>(character)) * 0x100000001B3;
  }
  return hash;
}

// SplitMix64's finaliser
uint64_t mix(uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

}  // namespace

std::vector<float> random_floats(const std::string& seed, int64_t count) {
  const uint64_t first = hash_text(seed);
  std::vector<float> values(count);
  for (int64_t index = 0; index < count; ++index) {
    values[index] = static_cast<float>(mix(first + index) >> 40) * 0x1p-23F - 1;
  }
  return values;
}

std::vector<Token> random_tokens(const std::string& seed, int64_t count, int64_t vocabulary) {
  std::vector<Token> tokens;
  for (const double value : random_floats(seed, count)) {
    tokens.push_back(static_cast<Token>((value + 1) / 2 * vocabulary));
  }
  return tokens;
}

Weight random_weight(const std::string& name, const Shape& shape) {
  const bool is_vector = shape.size() == 1;
  const double centre = is_vector && name.ends_with("weight") ? 1 : 0;
  const double spread = is_vector ? 0.3 : 2 / std::sqrt(shape.back());
  std::vector<float> values = random_floats(name, element_count(shape));
  for (float& value : values) {
    value = static_cast<float>(centre + spread * value);
  }
  return Weight::from_floats(name, shape, values);
}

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
