#include "backends/cpu/kernels/matrix_families.hpp"

namespace burro::cpu::BURRO_ISA {

template MatrixKernels matrix_in<MatrixFamily::long_blocks>(ElementType type);

}  // namespace burro::cpu::BURRO_ISA
