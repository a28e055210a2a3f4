#include "backends/cpu/grid_table.hpp"

#include "backends/cpu/panel_layout.hpp"
#include "tensor/grids.hpp"

namespace burro::cpu {

GridTable::GridTable(ElementType type) {
  const GridLayout layout = grid_layout(type);
  for (int index = 0; index < half_entries << layout.index_high_bits; ++index) {
    const int high_bits = index / half_entries;
    words[high_bits / 2][index % half_entries] |=
        static_cast<int32_t>(grid_codes(type)[index] << (high_bits % 2 * layout.magnitude_bits));
  }
}

const GridTable grid_tables[] = {
    GridTable(ElementType::iq2_xxs), GridTable(ElementType::iq2_xs), GridTable(ElementType::iq2_s),
    GridTable(ElementType::iq3_xxs), GridTable(ElementType::iq3_s),
};

}  // namespace burro::cpu
