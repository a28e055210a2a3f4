#pragma once

#include "backends/cpu/grid_table.hpp"
#include "backends/cpu/kernels/vectors.hpp"

namespace burro::cpu::BURRO_ISA {

// Where a block of IQ2 or IQ3 weights keeps its codes: as grid indices and signs.
template <ElementType Type>
class GridCodes {
 public:
  static constexpr int block_bytes = grid_layout(Type).block_bytes;

  // Looking codes up again costs more than opening a block.
  static constexpr bool is_slow = true;

  ALWAYS_INLINE static Ints quad(const std::byte* block, int chunk, int quad, int vector) {
    constexpr int index_quads = grid.index_columns / quad_columns;
    constexpr int32_t magnitude_mask = each_byte((1 << grid.magnitude_bits) - 1);
    const std::byte* lines = block + grid.chunks_at + chunk * grid.chunk_bytes;
    const Ints magnitudes = look_up(block, lines, chunk, quad / index_quads, vector);
    const Ints signs = load<Ints>(lines + grid.chunk_bytes - line_bytes + vector * sizeof(Ints));
    return (magnitudes >> (quad % index_quads * 4) & magnitude_mask) |
           (move_bit(signs, quad, sign_position) & each_byte(code_sign_bit));
  }

 private:
  static constexpr GridLayout grid = grid_layout(Type);
  static constexpr int table_number = grid_number(Type);
  static constexpr int sign_position = 3;
  static constexpr int word_bits = 32;

  ALWAYS_INLINE static Ints look_up(const std::byte* block, const std::byte* lines, int chunk,
                                    int index, int vector) {
    const auto* low_bytes =
        reinterpret_cast<const uint8_t*>(lines + index * panel_rows + vector * lanes);
    Ints words = look_up_words(grid_tables[table_number].words[0], low_bytes);
    if constexpr (grid.index_high_bits == 0) {
      return words;
    }
    const int first_bit = chunk * grid.chunk_indices * grid.index_high_bits;
    const std::byte* line = block + grid.high_bits_at + first_bit / word_bits * line_bytes;
    const Ints high_bits = load<Ints>(line + vector * sizeof(Ints)) >> (first_bit % word_bits);
    const int bit = index * grid.index_high_bits;
    if constexpr (grid.index_high_bits == 2) {
      const Ints is_set = move_bit(high_bits, bit + 1, word_bits - 1) < 0;
      words = is_set ? look_up_words(grid_tables[table_number].words[1], low_bytes) : words;
    }
    constexpr int distance_bit = __builtin_ctz(grid.magnitude_bits);
    return words >> (move_bit(high_bits, bit, distance_bit) & grid.magnitude_bits);
  }
};

}  // namespace burro::cpu::BURRO_ISA
