#include "backends/cpu/kernels/entry_points.hpp"
#include "backends/cpu/kernels/float_matrix.hpp"
#include "backends/cpu/kernels/quantized_matrix.hpp"

namespace burro::cpu::BURRO_ISA {

// A type that is listed here runs in models, and is tested on every instruction set.
MatrixKernels matrix(ElementType type) {
  using enum ElementType;
  switch (type) {
    case f32:
      return float_matrix_kernels<float>;
    case f16:
      return float_matrix_kernels<Half>;
    case bf16:
      return float_matrix_kernels<Bfloat>;
    case q4_0:
      return quantized_matrix_kernels<q4_0>;
    case q4_1:
      return quantized_matrix_kernels<q4_1>;
    case q5_0:
      return quantized_matrix_kernels<q5_0>;
    case q5_1:
      return quantized_matrix_kernels<q5_1>;
    case q8_0:
      return quantized_matrix_kernels<q8_0>;
    case q4_k:
      return quantized_matrix_kernels<q4_k>;
    case q5_k:
      return quantized_matrix_kernels<q5_k>;
    case q6_k:
      return quantized_matrix_kernels<q6_k>;
    default:
      return {};
  }
}

}  // namespace burro::cpu::BURRO_ISA
