#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/token.hpp"
#include "blocks/tensors.hpp"
#include "formats/checkpoint.hpp"
#include "graph/graph.hpp"
#include "models/architecture.hpp"
#include "models/class_scores.hpp"
#include "models/sentence.hpp"

namespace burro {

// What the graph gives.
enum class ModelOutput {
  tokens,     // for each token its logits, or an encoder's hidden state
  embedding,  // at a text's last token
  classes,    // the same: a score for each
};

struct ModelDescription {
  std::string architecture;
  ModelKind kind;
  Graph graph;
  int64_t context_length;
  int64_t vocabulary_size;
  std::optional<Token> decoder_start;  // of an encoder-decoder's answer
  bool reads_whole_inputs;
  bool is_for_short_context;  // a longer one would give another graph

  // For embeddings and classes.
  SentenceInputs inputs;
  std::vector<std::string> labels;
  ClassScores class_scores;

  // The same model as GGUF spells it, if it can.
  bool fits_gguf;
  Metadata gguf_settings;
  NamedWeights gguf_tensors;
  std::set<std::string> unrounded_tensors;
};

// Finds the checkpoint's architecture, checks every setting and shape, and builds the graph.
// It reads no matrix, except to compare two that are said to be tied. `context` is the one
// that the model is loaded for, or 0 for its own. Only adapters need `folder_matrices`.
ModelDescription describe_model(const Checkpoint& checkpoint,
                                ModelOutput output = ModelOutput::tokens, int64_t context = 0,
                                FolderMatrices* folder_matrices = nullptr);

// The same for an ONNX model, whose graph is only what follows the network: it takes row numbers
// for tokens, and looks the network's output up in `states`.
ModelDescription describe_network_head(const Checkpoint& checkpoint, ModelOutput output,
                                       ModelKind kind, const Weight& states);

}  // namespace burro
