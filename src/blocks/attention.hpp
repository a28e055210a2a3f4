#pragma once

#include <cstdint>
#include <optional>

#include "blocks/linear.hpp"
#include "blocks/norm.hpp"
#include "blocks/rotation.hpp"

namespace burro {

struct Heads {
  int64_t queries;
  int64_t key_values;
  int64_t size;
  double scale;  // of the scores
};

// What a folder means where its settings are silent.
struct UsualHeads {
  std::optional<int64_t> queries;
  std::optional<int64_t> key_values;  // by default, as many as the queries
  std::optional<int64_t> size;        // by default, the width over the heads
};

Heads read_heads(Settings& settings, const UsualHeads& usual = {});

struct AttentionNames {
  TensorName query = tensors::query;
  TensorName key = tensors::key;
  TensorName value = tensors::value;
  TensorName output = tensors::attention_output;
};

// Attention with grouped heads.
struct AttentionBlock {
  Heads heads;
  std::optional<Rotation> rotation;
  std::optional<NormBlock> head_norm;  // on queries and keys, before the rotation
  Bias input_bias = Bias::absent;
  Bias output_bias = Bias::absent;
  // One matrix holds queries, keys and values. Any GGUF file may have that form.
  bool always_fused = false;
  int64_t window = 0;
  Reach reach = Reach::earlier;
  double score_cap = 0;
  ValueId distance_biases = no_value;
  bool has_sinks = false;
  // Each query head is followed by as many rows again, whose sigmoid scales the head's result.
  bool has_gate = false;
  bool normalises_values = false;  // as `head_norm` does, without a weight
  bool values_are_keys = false;    // before their norm and rotation
  AttentionNames names;

  // Self-attention with a cache of its own.
  ValueId operator()(const Scope& layer, ValueId input) const;

  // The same in parts, for a layer that reads what another has stored.
  CacheId new_cache(const Scope& scope) const;
  void store(const Scope& layer, ValueId input, CacheId cache) const;
  ValueId attend(const Scope& layer, ValueId input, CacheId cache) const;
};

}  // namespace burro
