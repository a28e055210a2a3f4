#pragma once

#include <cstdint>

#include "formats/checkpoint.hpp"
#include "support/random.hpp"

namespace burro::testing {

struct TinyShape {
  int64_t vocabulary = 260;
  int64_t width = 64;
  int64_t inner_width = 96;
  int64_t layers = 2;
  int64_t heads = 4;
  int64_t key_value_heads = 2;
  int64_t context = 32768;
  int64_t experts = 0;
  int64_t chosen_experts = 2;
};

// A Llama with random weights as GGUF spells it, in memory and without a tokenizer.
Checkpoint tiny_llama(const TinyShape& shape = {});

}  // namespace burro::testing
