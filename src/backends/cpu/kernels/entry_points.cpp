#include "backends/cpu/kernels/entry_points.hpp"

namespace burro::cpu::BURRO_ISA {

extern const Kernels kernels{
    .matrix = matrix,
    .finish = finish,
    .attend_halves = attend_halves,
    .attend_floats = attend_floats,
    .normalize = normalize,
    .rotate = rotate,
    .activate = activate,
    .to_halves = to_halves,
};

}  // namespace burro::cpu::BURRO_ISA
