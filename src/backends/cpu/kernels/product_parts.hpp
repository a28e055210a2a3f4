#pragma once

#include "backends/cpu/kernels.hpp"
#include "backends/cpu/kernels/vectors.hpp"

// A product's inputs and sums as the tiles take them.
namespace burro::cpu::BURRO_ISA {

// For each token from `token` on, its inputs from `block` on.
template <class Input>
ALWAYS_INLINE Strided<const Input> inputs_of(const Product& product, int token, int64_t block) {
  const auto* first = reinterpret_cast<const Input*>(product.inputs) + block;
  return Strided<const Input>{first, product.input_stride}.from(token);
}

// For each panel, its sums from `token` on.
ALWAYS_INLINE Strided<float> sums_of(const Product& product, int token) {
  return {product.sums + token * panel_rows,
          product.token_count * panel_rows * static_cast<int64_t>(sizeof(float))};
}

}  // namespace burro::cpu::BURRO_ISA
