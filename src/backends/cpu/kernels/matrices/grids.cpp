#include "backends/cpu/kernels/matrix_families.hpp"

namespace burro::cpu::BURRO_ISA {

template MatrixKernels matrix_in<MatrixFamily::grids>(ElementType type);

}  // namespace burro::cpu::BURRO_ISA
