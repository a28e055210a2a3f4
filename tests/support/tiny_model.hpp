#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/token.hpp"
#include "formats/checkpoint.hpp"

namespace burro::testing {

// Uniform in [-1, 1), and the same for the same `seed` on every machine.
std::vector<float> random_floats(const std::string& seed, int64_t count);

std::vector<Token> random_tokens(const std::string& seed, int64_t count, int64_t vocabulary);

// F32 values of the size that a trained model's have, seeded by the name: norm weights near 1,
// small biases, and matrices that keep the scale of their input. tiny_models.py makes the same.
Weight random_weight(const std::string& name, const Shape& shape);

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
