#pragma once

#include <string>

#include "tensor/weight.hpp"

namespace burro {

// A lazy MXFP4 view, [..., 32 * N], of the two tensors of bytes in which safetensors files keep
// such a weight: `codes` [..., N, 16] and `exponents` [..., N].
Weight joined_mxfp4(std::string name, const Weight& codes, const Weight& exponents);

}  // namespace burro
