#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/token.hpp"
#include "tensor/weight.hpp"

namespace burro::testing {

// Uniform in [-1, 1), and the same for the same `seed` on every machine.
std::vector<float> random_floats(const std::string& seed, int64_t count);

std::vector<Token> random_tokens(const std::string& seed, int64_t count, int64_t vocabulary);

// F32 values of the size that a trained model's have, seeded by the name: norm weights near 1,
// small biases, and matrices that keep the scale of their input. tiny_models.py makes the same.
Weight random_weight(const std::string& name, const Shape& shape);

}  // namespace burro::testing
