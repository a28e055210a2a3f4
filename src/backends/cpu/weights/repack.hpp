#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "backends/cpu/column_layout.hpp"
#include "tensor/element_type.hpp"

namespace burro::cpu {

// Rearranges up to 16 rows, as a file stores them, into one panel (see panel_layout.hpp). Nothing
// is rounded. `panel` starts zeroed, so that missing rows are zero.
void repack_panel(ElementType type, int64_t columns, std::span<const std::byte> rows,
                  std::byte* panel);

struct BandPlace {
  ColumnLayout layout;
  int64_t band;
  std::byte* matrix;
};

// The same for up to 64 rows, and one band of a matrix that lies by column.
void repack_band(ElementType type, int64_t columns, std::span<const std::byte> rows,
                 const BandPlace& place);

// Decodes one strip of a panel whose type has no codes, as [row][strip_columns].
void decode_strip(ElementType type, const std::byte* strip, float* rows);

}  // namespace burro::cpu
