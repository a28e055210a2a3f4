#include "backends/cpu/kernels/entry_points.hpp"

#include <utility>

namespace burro::cpu::BURRO_ISA {
namespace {

// By type. It is a table because `family_of` calls inline functions from outside this folder.
template <int... Numbers>
MatrixKernels look_up(ElementType type, std::integer_sequence<int, Numbers...> /*types*/) {
  constexpr decltype(Kernels::matrix) families[] = {
      matrix_in<family_of(static_cast<ElementType>(Numbers))>...};
  return families[static_cast<int>(type)](type);
}

MatrixKernels matrix(ElementType type) {
  return look_up(type, std::make_integer_sequence<int, all_element_types().size()>());
}

}  // namespace

extern const Kernels kernels{
    .matrix = matrix,
    .columns = columns,
    .finish = finish,
    .attention = attention,
    .cache_encoder = cache_encoder,
    .normalize = normalize,
    .rotate = rotate,
    .scan = scan,
    .activate = activate,
    .soft_cap = soft_cap,
    .convolve = convolve,
    .read_streams = read_streams,
    .repeat_float_products = repeat_float_products,
    .repeat_integer_products = repeat_integer_products,
    .tensors = &tensor_kernels,
};

}  // namespace burro::cpu::BURRO_ISA
