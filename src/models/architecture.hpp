#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "blocks/scope.hpp"

namespace burro {

// One family of models, for both formats.
struct Architecture {
  std::string_view name;                      // GGUF's general.architecture
  std::vector<std::string_view> model_types;  // Hugging Face's model_type
  int64_t usual_context_length;               // where the settings give none
  std::vector<Key> respelled_keys;
  TensorSpelling tensor_spelling;

  // Builds the forward pass and returns the logits.
  ValueId (*build)(const Scope& model);
};

namespace architectures {

Architecture gpt2();
Architecture llama();
Architecture qwen2();
Architecture qwen2moe();
Architecture qwen3();
Architecture qwen3moe();

}  // namespace architectures

}  // namespace burro
