#include "backends/cpu/kernels/entry_points.hpp"

namespace burro::cpu::BURRO_ISA {
namespace {

MatrixKernels matrix(ElementType type) {
  using enum MatrixFamily;
  constexpr decltype(Kernels::matrix) families[] = {matrix_in<floats>, matrix_in<short_blocks>,
                                                    matrix_in<long_blocks>, matrix_in<grids>};
  for (const auto family : families) {
    if (const MatrixKernels found = family(type); found.expand != nullptr) {
      return found;
    }
  }
  return {};
}

}  // namespace

extern const Kernels kernels{
    .matrix = matrix,
    .finish = finish,
    .attention = attention,
    .cache_encoder = cache_encoder,
    .normalize = normalize,
    .rotate = rotate,
    .activate = activate,
    .read_streams = read_streams,
    .repeat_float_products = repeat_float_products,
    .repeat_integer_products = repeat_integer_products,
};

}  // namespace burro::cpu::BURRO_ISA
