#include <utility>

#include "backends/cpu/kernels/entry_points.hpp"
#include "backends/cpu/kernels/float_columns.hpp"
#include "backends/cpu/kernels/quantized_columns.hpp"

namespace burro::cpu::BURRO_ISA {
namespace {

template <class Columns>
constexpr ColumnKernels kernels_in{Columns::multiply, Columns::to_panels};

template <ElementType Type>
constexpr ColumnKernels kernels_of() {
  if constexpr (Type == ElementType::f32) {
    return kernels_in<FloatColumns<float>>;
  } else if constexpr (Type == ElementType::f16) {
    return kernels_in<FloatColumns<Half>>;
  } else if constexpr (Type == ElementType::bf16) {
    return kernels_in<FloatColumns<Bfloat>>;
  } else if constexpr (can_skip_columns(Type)) {
    return kernels_in<QuantizedColumns<panel_layout(Type)>>;
  } else {
    return {};
  }
}

template <int... Numbers>
ColumnKernels look_up(ElementType type, std::integer_sequence<int, Numbers...> /*types*/) {
  static constexpr ColumnKernels table[] = {kernels_of<static_cast<ElementType>(Numbers)>()...};
  return table[static_cast<int>(type)];
}

}  // namespace

ColumnKernels columns(ElementType type) {
  return look_up(type, std::make_integer_sequence<int, all_element_types().size()>());
}

}  // namespace burro::cpu::BURRO_ISA
