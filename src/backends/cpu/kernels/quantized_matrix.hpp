#pragma once

#include "backends/cpu/kernels/byte_tile.hpp"
#include "backends/cpu/kernels/float_matrix.hpp"
#include "backends/cpu/kernels/integer_tile.hpp"
#include "backends/cpu/kernels/product_parts.hpp"
#include "backends/cpu/kernels/word_tile.hpp"

// The kernels for one layout of quantized weights.
namespace burro::cpu::BURRO_ISA {

template <PanelLayout Layout, class Codes>
class QuantizedMatrix {
 public:
  static void multiply(const Product& product) {
    __builtin_memset(product.sums, 0, bundle_panels * sums_of(product, 0).stride);
    const int64_t most_streamed = Codes::is_slow ? 0 : product.tuning.streamed_tokens;
    if (product.token_count <= larger<int64_t>(streamed_tile_tokens, most_streamed)) {
      multiply_streamed(product);
    } else {
      multiply_opened(product);
    }
  }

  static void expand(const std::byte* panel, int64_t first_column, int64_t columns, float* floats) {
    const Packed* blocks = reinterpret_cast<const Packed*>(panel);
    for (int64_t column = 0; column < columns; column += Layout.group_columns) {
      const Packed& block = blocks[(first_column + column) / Layout.block_columns];
      const int group = column % Layout.block_columns / Layout.group_columns;
      for (int vector = 0; vector < panel_vectors; ++vector) {
        expand_group(block, group, vector, floats + column * panel_rows + vector * lanes);
      }
    }
  }

 private:
  using Input = InputBlock<Layout>;
  using Packed = PackedBlock<Layout, Codes>;

  static constexpr bool has_words = Dot<Layout>::opens_to_words;
  static constexpr bool has_bytes = Dot<Layout>::opens_to_bytes;
  using Open =
      std::conditional_t<has_words, WordBlock<Layout>,
                         std::conditional_t<has_bytes, ByteBlock<Layout>, OpenBlock<Layout>>>;

  static constexpr int opened_tile_tokens =
      has_words ? word_tile_tokens : Dot<Layout>::opened_tile_tokens;
  static constexpr int most_slow_tokens = 4;  // beyond, opening slow codes once is quicker
  static constexpr int streamed_tile_tokens =
      Codes::is_slow ? smaller(most_slow_tokens, Dot<Layout>::streamed_tile_tokens)
                     : Dot<Layout>::streamed_tile_tokens;
  static constexpr int64_t slice_blocks = product_scratch_bytes / tile_panels / sizeof(Open);
  static_assert(slice_blocks > 0);

  static Strided<const Packed> panels_of(const Product& product) {
    return {reinterpret_cast<const Packed*>(product.panels), product.panel_stride};
  }

  // Few tokens: memory is the limit, so weights go straight from it into registers.
  static void multiply_streamed(const Product& product) {
    for_each_tile<streamed_tile_tokens>(product.token_count, [&]<int Tokens>(int token) {
      IntegerTile<Layout, Tokens>::template multiply<bundle_panels>(
          panels_of(product), inputs_of<Input>(product, token, 0),
          product.columns / Layout.block_columns, sums_of(product, token),
          product.tuning.prefetch_bytes);
    });
  }

  // Many tokens: arithmetic is the limit, so each slice of a panel is unpacked once for them all.
  static void multiply_opened(const Product& product) {
    const int64_t blocks = product.columns / Layout.block_columns;
    for (int64_t first = 0; first < blocks; first += slice_blocks) {
      for (int panel = 0; panel < bundle_panels; panel += tile_panels) {
        multiply_slice(product, panel, first, smaller(slice_blocks, blocks - first));
      }
    }
  }

  static void multiply_slice(const Product& product, int panel, int64_t first_block,
                             int64_t block_count) {
    auto* opened = reinterpret_cast<Open*>(product.scratch);
    const Strided<const Packed> packed{&panels_of(product)[panel] + first_block,
                                       product.panel_stride};
    for (int side = 0; side < tile_panels; ++side) {
      for (int64_t block = 0; block < block_count; ++block) {
        opened[side * slice_blocks + block].open((&packed[side])[block]);
      }
    }
    // Each tile asks memory for its share of the slice that is opened next.
    const int64_t bytes = block_count * sizeof(Packed);
    const int64_t next = panel + tile_panels < bundle_panels ? tile_panels * product.panel_stride
                                                             : bytes - panel * product.panel_stride;
    const int64_t share = bytes / product.token_count + 1;
    int64_t fetched = 0;
    for_each_tile<opened_tile_tokens, streamed_tile_tokens + 1>(
        product.token_count, [&]<int Tokens>(int token) {
          for (; fetched < (token + Tokens) * share; fetched += line_bytes) {
            for (int side = 0; side < tile_panels; ++side) {
              prefetch(&packed[side], next + fetched);
            }
          }
          multiply_tile<Tokens>(opened, inputs_of<Input>(product, token, first_block), block_count,
                                sums_of(product, token).from(panel));
        });
  }

  template <int Tokens>
  ALWAYS_INLINE static void multiply_tile(const Open* opened, Strided<const Input> inputs,
                                          int64_t block_count, Strided<float> sums) {
    const Strided<const Open> panels{opened, slice_blocks * sizeof(Open)};
    if constexpr (has_words) {
      WordTile<Layout, Tokens>::multiply(opened, inputs, block_count, sums.first);
    } else if constexpr (has_bytes) {
      ByteTile<Layout, Tokens>::multiply(panels, inputs, block_count, sums);
    } else {
      IntegerTile<Layout, Tokens>::template multiply<tile_panels>(panels, inputs, block_count,
                                                                  sums);
    }
  }

  static void expand_group(const Packed& block, int group, int vector, float* floats) {
    Floats scales = block.scales(vector);
    Floats offsets = Layout.has_offsets ? block.offsets(vector) : Floats{};
    if constexpr (Layout.groups > 1) {
      scales *= to_floats(block.group_scales(group, vector));
    }
    if constexpr (Layout.groups > 1 && Layout.has_offsets) {
      const Ints pair = block.group_offset_pair(group / 2, vector);
      offsets *= to_floats((group % 2 == 0 ? pair << 16 : pair) >> 16);
    }
    for (int column = 0; column < Layout.group_columns; column += quad_columns) {
      const int in_block = group * Layout.group_columns + column;
      const Ints quad =
          block.quad_codes(in_block / chunk_columns, in_block / quad_columns % chunk_quads, vector);
      UNROLLED
      for (int byte = 0; byte < quad_columns; ++byte) {
        const Floats codes = to_floats((quad >> (8 * byte) & 0xFF) - Layout.zero_code);
        store(floats + (column + byte) * panel_rows, codes * scales + offsets);
      }
    }
  }
};

template <PanelLayout Layout, class Codes, class Matrix = QuantizedMatrix<Layout, Codes>>
constexpr MatrixKernels quantized_matrix_kernels{
    .fast = {quantized_input_bytes<Layout>, quantize_row<Layout>, Matrix::multiply},
    .precise = expanding_kernel<Matrix::expand>,
    .expand = Matrix::expand,
};

}  // namespace burro::cpu::BURRO_ISA
