#pragma once

#include "backends/cpu/kernels.hpp"

namespace burro::cpu {

// The fastest product that leaves the inputs of float weights in float32.
inline ProductKernel unrounded_kernel(const Kernels& kernels, ElementType type) {
  const MatrixKernels matrix = kernels.matrix(type);
  return is_float(type) ? matrix.precise : matrix.fast;
}

}  // namespace burro::cpu
