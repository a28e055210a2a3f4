#pragma once

#include <cstdint>
#include <string>

#include "blocks/tensors.hpp"
#include "formats/checkpoint.hpp"
#include "graph/graph.hpp"

namespace burro {

struct ModelDescription {
  std::string architecture;
  Graph graph;
  int64_t context_length;
  int64_t vocabulary_size;

  // The same model as GGUF spells it.
  Metadata gguf_settings;
  NamedWeights gguf_tensors;
};

// Finds the checkpoint's architecture, checks every setting and shape, and builds the graph.
// It reads no matrix, except to compare two that are said to be tied.
ModelDescription describe_model(const Checkpoint& checkpoint);

}  // namespace burro
