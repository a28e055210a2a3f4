#pragma once

#include "engine/engine.hpp"
#include "models/description.hpp"

namespace burro {

// The model's own, for tokens. `graph` is its graph, or one that a pass has made of that.
inline EngineLimits limits_of(const ModelDescription& model, const Graph& graph) {
  const bool is_encoder = model.kind == ModelKind::encoder;
  return {.vocabulary_size = model.vocabulary_size,
          .model_context = model.context_length,
          .wanted_context = model.context_length,
          .row_size = is_encoder ? std::optional(graph.width(graph.output)) : std::nullopt,
          .reads_whole_inputs = model.reads_whole_inputs,
          .decoder_start = model.decoder_start};
}

}  // namespace burro
