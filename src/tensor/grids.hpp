#pragma once

#include <array>
#include <cstdint>

#include "tensor/element_type.hpp"

// The tables that define the IQ types. They have no formula: their values, here and in grids.cpp,
// are those of ggml (MIT licence, copyright the ggml authors).
namespace burro {

constexpr std::array<int8_t, 16> iq4_levels{-127, -104, -83, -65, -49, -35, -22, -10,
                                            1,    13,   25,  38,  53,  69,  89,  113};

constexpr std::array<int8_t, 8> iq2_magnitudes{8, 25, 43};
constexpr std::array<int8_t, 8> iq3_xxs_magnitudes{4, 12, 20, 28, 36, 44, 52, 62};
constexpr std::array<int8_t, 8> iq3_s_magnitudes{1, 3, 5, 7, 9, 11, 13, 15};

// A word of magnitude numbers for each grid index of an IQ2 or IQ3 type. Byte j holds element j in
// its low nibble, and element j + 4, if there is one, in its high nibble.
// IQ1_S and IQ1_M have 2048 such words, whose numbers 0, 1 and 2 mean -1, 0 and 1.
const uint32_t* grid_codes(ElementType type);

}  // namespace burro
