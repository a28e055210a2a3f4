#pragma once

#include <utility>

#include "backends/cpu/kernels/decoded_matrix.hpp"
#include "backends/cpu/kernels/entry_points.hpp"
#include "backends/cpu/kernels/fixed_point_matrix.hpp"
#include "backends/cpu/kernels/float_matrix.hpp"
#include "backends/cpu/kernels/grid_codes.hpp"
#include "backends/cpu/kernels/plane_codes.hpp"
#include "backends/cpu/kernels/quantized_matrix.hpp"

// A new element type gets kernels from its CodeFormat, and tests on every instruction set.
namespace burro::cpu::BURRO_ISA {

// The fixed-point tile needs a whole column of a panel in one vector.
template <class Element>
constexpr MatrixKernels narrow_float_kernels() {
  MatrixKernels kernels = float_matrix_kernels<Element>;
  if constexpr (panel_vectors == 1) {
    kernels.fast = fixed_point_kernel<Element>;
  }
  return kernels;
}

template <MatrixFamily Family, ElementType Type>
constexpr MatrixKernels kernels_of() {
  if constexpr (family_of(Type) != Family || !(is_float(Type) || is_quantized(Type))) {
    return {};
  } else if constexpr (Type == ElementType::f32) {
    return float_matrix_kernels<float>;
  } else if constexpr (Type == ElementType::f16) {
    return narrow_float_kernels<Half>();
  } else if constexpr (Type == ElementType::bf16) {
    return narrow_float_kernels<Bfloat>();
  } else if constexpr (has_grid(Type)) {
    return quantized_matrix_kernels<panel_layout(Type), GridCodes<Type>>;
  } else if constexpr (has_codes(Type)) {
    return quantized_matrix_kernels<panel_layout(Type), PlaneCodes<panel_layout(Type)>>;
  } else {
    return decoded_matrix_kernels<Type>;
  }
}

template <MatrixFamily Family, int... Numbers>
MatrixKernels look_up(ElementType type, std::integer_sequence<int, Numbers...> /*types*/) {
  static constexpr MatrixKernels table[] = {
      kernels_of<Family, static_cast<ElementType>(Numbers)>()...};
  return table[static_cast<int>(type)];
}

template <MatrixFamily Family>
MatrixKernels matrix_in(ElementType type) {
  return look_up<Family>(type, std::make_integer_sequence<int, all_element_types().size()>());
}

}  // namespace burro::cpu::BURRO_ISA
