#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "engine/engine.hpp"
#include "formats/checkpoint.hpp"
#include "models/registry.hpp"
#include "tensor/element_type.hpp"
#include "text/tokenizer/tokenizer.hpp"

namespace burro {

// Whatever a model's files claim, no context is longer than this.
constexpr int64_t max_context = int64_t{1} << 24;

struct ModelOptions {
  ModelOutput output = ModelOutput::tokens;
  std::optional<int> threads;
  std::optional<int64_t> memory_bytes;

  // Quantizes a float model while it loads.
  std::optional<ElementType> quantization;

  // Keeps activations and attention state in float32.
  bool precise = false;

  // F16 or I8.
  ElementType cache_type = ElementType::f16;

  // The longest sequence, or 0 for the model's own limit, and how many of them there are at once.
  int64_t context = 0;
  int64_t sequences = 1;
};

// `name` is a GGUF file, a Hugging Face folder or a hub name, which is downloaded if need be.
Checkpoint open_model_files(std::string_view name,
                            CheckpointParts parts = CheckpointParts::everything);

// A language model with all its parts. Opening one reads and checks headers only; each part loads
// when it is first asked for, so that mistakes show before the weights are read.
class Model {
 public:
  Model(std::string_view name, const ModelOptions& options);
  ~Model();

  const Checkpoint& checkpoint() const { return checkpoint_; }

  const ModelDescription& description() const { return description_; }

  // The context that the engine will have, memory allowing.
  int64_t wanted_context() const { return limits_.wanted_context; }

  const Tokenizer& tokenizer();

  // Both load the weights.
  Engine& engine();
  int threads();

 private:
  struct Runtime;

  ModelOptions options_;
  Checkpoint checkpoint_;
  ModelDescription description_;
  EngineLimits limits_;
  std::optional<Tokenizer> tokenizer_;
  std::unique_ptr<Runtime> runtime_;
};

}  // namespace burro
