#pragma once

#include <cstdint>

#include "backends/cpu/panel_layout.hpp"
#include "tensor/element_type.hpp"

namespace burro::cpu {

// An IQ2 or IQ3 grid, arranged so that the low byte of an index is all that an address needs. A
// word is an entry of grid_codes(), and beside each magnitude that of the index with bit 8 set. Bit
// 9 picks the half of the table.
struct GridTable {
  static constexpr int half_entries = 256;

  explicit GridTable(ElementType type);

  alignas(line_bytes) int32_t words[2][half_entries] = {};  // AVX-512 reads whole lines
};

// The grid types are neighbours in ElementType.
constexpr int grid_number(ElementType type) {
  return static_cast<int>(type) - static_cast<int>(ElementType::iq2_xxs);
}

extern const GridTable grid_tables[grid_number(ElementType::iq3_s) + 1];

}  // namespace burro::cpu
