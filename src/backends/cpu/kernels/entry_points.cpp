#include "backends/cpu/kernels/entry_points.hpp"

namespace burro::cpu::BURRO_ISA {

extern const Kernels kernels{
    .matrix = matrix,
    .finish = finish,
    .attention = attention,
    .cache_encoder = cache_encoder,
    .normalize = normalize,
    .rotate = rotate,
    .activate = activate,
};

}  // namespace burro::cpu::BURRO_ISA
