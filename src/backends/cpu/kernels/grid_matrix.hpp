#pragma once

#include "backends/cpu/kernels/quantized_matrix.hpp"

// The kernels for IQ2 and IQ3 weights. A slice of grid indices is turned into 4-bit codes in the
// cache, and the ordinary tiles take it from there.
namespace burro::cpu::BURRO_ISA {

template <ElementType Type>
class GridMatrix {
 public:
  static constexpr PanelLayout layout = panel_layout(Type);
  using Plain = QuantizedMatrix<layout>;

  static void multiply(const Product& product) {
    // With few tokens the slice is read once, so it had best stay in the first cache.
    const int64_t slice_blocks =
        product.token_count <= Plain::most_streamed_tokens ? 1 : most_slice_blocks;
    const int64_t blocks = product.columns / layout.block_columns;
    const uint32_t* grid_words = grid_codes(Type);
    std::byte* codes = product.scratch + opened_scratch_bytes;
    Product slice = product;
    slice.panels = codes;
    slice.panel_stride = slice_blocks * layout.block_bytes;
    clear_sums(product);
    for (int64_t first = 0; first < blocks; first += slice_blocks) {
      const int64_t count = smaller(slice_blocks, blocks - first);
      for (int index = 0; index < bundle_panels * count; ++index) {
        const int64_t panel = index / count;
        const int64_t block = index % count;
        decode_block(
            product.panels + panel * product.panel_stride + (first + block) * grid.block_bytes,
            grid_words, codes + panel * slice.panel_stride + block * layout.block_bytes);
      }
      slice.columns = count * layout.block_columns;
      slice.inputs = product.inputs + Plain::input_bytes(first * layout.block_columns);
      Plain::accumulate(slice);
    }
  }

  static void expand(const std::byte* panel, int64_t first_column, int64_t columns, float* floats) {
    alignas(line_bytes) std::byte codes[layout.block_bytes];
    for (int64_t column = 0; column < columns; column += layout.block_columns) {
      const int64_t block = (first_column + column) / layout.block_columns;
      decode_block(panel + block * grid.block_bytes, grid_codes(Type), codes);
      Plain::expand(codes, 0, layout.block_columns, floats + column * panel_rows);
    }
  }

 private:
  static constexpr GridLayout grid = grid_layout(Type);
  static constexpr int most_slice_blocks = 4;
  static constexpr int word_bits = 32;
  static_assert(opened_scratch_bytes + bundle_panels * most_slice_blocks * layout.block_bytes <=
                product_scratch_bytes);

  // The magnitudes behind index number `index` of a chunk.
  ALWAYS_INLINE static Ints magnitudes(const std::byte* low_bytes, Ints high_bits, int index,
                                       const uint32_t* grid_words) {
    const Ints line = load<Ints>(low_bytes + index / quad_columns * line_bytes);
    Ints indices = line >> (index % quad_columns * 8) & 0xFF;
    if constexpr (grid.index_high_bits > 0) {
      constexpr int mask = ((1 << grid.index_high_bits) - 1) << 8;
      indices |= high_bits << (8 - index * grid.index_high_bits) & mask;
    }
    return gather_words(grid_words, indices);
  }

  ALWAYS_INLINE static void decode_chunk(const std::byte* block, int chunk, int vector,
                                         const uint32_t* grid_words, std::byte* codes) {
    constexpr auto sign_bits = static_cast<int32_t>(0x88888888);
    const std::byte* rows = block + vector * sizeof(Ints);
    const std::byte* low_bytes = rows + grid.chunks_at + chunk * grid.chunk_bytes;
    const int first_bit = chunk * grid.chunk_indices * grid.index_high_bits;
    const Ints high_bits =
        load<Ints>(rows + grid.high_bits_at + first_bit / word_bits * line_bytes) >>
        (first_bit % word_bits);
    const Ints signs = load<Ints>(low_bytes + grid.chunk_bytes - line_bytes);
    UNROLLED
    for (int line = 0; line < layout.code_bits; ++line) {
      Ints nibbles = signs << (3 - line) & sign_bits;
      if constexpr (grid.index_columns == quad_columns) {
        nibbles |= magnitudes(low_bytes, high_bits, 2 * line, grid_words) |
                   magnitudes(low_bytes, high_bits, 2 * line + 1, grid_words) << 4;
      } else {
        nibbles |= magnitudes(low_bytes, high_bits, line, grid_words);
      }
      store(codes + (chunk * layout.code_bits + line) * line_bytes + vector * sizeof(Ints),
            nibbles);
    }
  }

  [[gnu::noinline]] static void decode_block(const std::byte* block, const uint32_t* grid_words,
                                             std::byte* plain) {
    constexpr int chunk_share = grid.block_bytes / layout.chunks;
    __builtin_memcpy(plain, block, layout.codes_at);
    ROLLED
    for (int chunk = 0; chunk < layout.chunks; ++chunk) {
      UNROLLED
      for (int line = 0; line < chunk_share; line += line_bytes) {
        prefetch(block, grid.block_bytes + chunk * chunk_share + line);
      }
      ROLLED
      for (int vector = 0; vector < panel_vectors; ++vector) {
        decode_chunk(block, chunk, vector, grid_words, plain + layout.codes_at);
      }
    }
  }
};

template <ElementType Type, class Matrix = GridMatrix<Type>>
constexpr MatrixKernels grid_matrix_kernels{
    .fast = {Matrix::Plain::input_bytes, Matrix::Plain::prepare, Matrix::multiply},
    .precise = expanding_kernel<Matrix::expand>,
    .expand = Matrix::expand,
};

}  // namespace burro::cpu::BURRO_ISA
