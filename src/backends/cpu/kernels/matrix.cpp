#include <utility>

#include "backends/cpu/kernels/decoded_matrix.hpp"
#include "backends/cpu/kernels/entry_points.hpp"
#include "backends/cpu/kernels/float_matrix.hpp"
#include "backends/cpu/kernels/grid_matrix.hpp"
#include "backends/cpu/kernels/quantized_matrix.hpp"

namespace burro::cpu::BURRO_ISA {
namespace {

template <ElementType Type>
constexpr MatrixKernels kernels_of() {
  if constexpr (Type == ElementType::f32) {
    return float_matrix_kernels<float>;
  } else if constexpr (Type == ElementType::f16) {
    return float_matrix_kernels<Half>;
  } else if constexpr (Type == ElementType::bf16) {
    return float_matrix_kernels<Bfloat>;
  } else if constexpr (has_grid(Type)) {
    return grid_matrix_kernels<Type>;
  } else if constexpr (has_codes(Type)) {
    return quantized_matrix_kernels<Type>;
  } else if constexpr (is_quantized(Type)) {
    return decoded_matrix_kernels<Type>;
  } else {
    return {};
  }
}

template <int... Numbers>
MatrixKernels look_up(ElementType type, std::integer_sequence<int, Numbers...> /*types*/) {
  static constexpr MatrixKernels table[] = {kernels_of<static_cast<ElementType>(Numbers)>()...};
  return table[static_cast<int>(type)];
}

}  // namespace

// A new element type gets kernels from its CodeFormat, and tests on every instruction set.
MatrixKernels matrix(ElementType type) {
  return look_up(type, std::make_integer_sequence<int, all_element_types().size()>());
}

}  // namespace burro::cpu::BURRO_ISA
