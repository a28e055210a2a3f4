#pragma once

#include <cstdint>

#include "blocks/scope.hpp"

namespace burro {

// Rotary position embedding, with its table computed once for all layers.
struct Rotation {
  ValueId table;
  Pairing pairing;

  // GGUF files of some families order each head's rows for adjacent pairs. Their weights are used
  // as they are, under the other pairing; only writing GGUF reorders anything.
  Pairing gguf_pairing;
};

// Reads the base and any scaling: linear, YaRN or Llama 3's.
Rotation read_rotation(const Scope& model, int64_t head_size, Pairing gguf_pairing);

}  // namespace burro
