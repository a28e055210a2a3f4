#pragma once

#include <cstdint>
#include <optional>

#include "tensor/weight.hpp"

namespace burro {

// The part of a matrix that shares one scale. The last ones of a row or column may be cut short.
struct ScaleBlock {
  int64_t rows;
  int64_t columns;
};

// A lazy F32 view of F8_E4M3 `codes`, a matrix or a stack of them, times their `scales`. The shape
// of `scales` tells whether there is one for each `block`, row or matrix, or one in all.
Weight scaled_fp8(const Weight& codes, const Weight& scales, std::optional<ScaleBlock> block);

}  // namespace burro
