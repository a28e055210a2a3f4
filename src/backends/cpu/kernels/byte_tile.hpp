#pragma once

#include "backends/cpu/kernels/integer_tile.hpp"

// Many tokens times codes that still fit in a byte once their groups' scales are multiplied in. A
// whole block is then one run, with the same exact totals.
namespace burro::cpu::BURRO_ISA {

// One block of a panel, with its codes centred, scaled, and then raised by `scaled_zero_code`.
template <PanelLayout Layout>
class ByteBlock : public OpenScales<Layout> {
 public:
  template <class Packed>
  void open(const Packed& packed) {
    for (int vector = 0; vector < panel_vectors; ++vector) {
      for (int chunk = 0; chunk < Layout.chunks; ++chunk) {
        open_chunk(packed, chunk, vector);
      }
      this->open_scales(packed, vector);
    }
  }

  Ints quad_codes(int quad, int vector) const { return codes_[quad][vector]; }

 private:
  // Four codes are multiplied as one number. Every result is a byte, so the carries cancel.
  template <class Packed>
  ALWAYS_INLINE void open_chunk(const Packed& packed, int chunk, int vector) {
    constexpr uint32_t zeros = each_byte(Layout.zero_code);
    constexpr uint32_t scaled_zeros = each_byte(scaled_zero_code(Layout));
    UNROLLED
    for (int quad = 0; quad < chunk_quads; ++quad) {
      const int group = (chunk * chunk_columns + quad * quad_columns) / Layout.group_columns;
      const auto scales = WrappingInts(packed.group_scales(group, vector));
      const auto codes = WrappingInts(packed.quad_codes(chunk, quad, vector));
      codes_[chunk * chunk_quads + quad][vector] = Ints((codes - zeros) * scales + scaled_zeros);
    }
  }

  Ints codes_[Layout.block_columns / quad_columns][panel_vectors];
};

template <PanelLayout Layout, int Tokens>
class ByteTile {
 public:
  using Blocks = Strided<const ByteBlock<Layout>>;
  using Inputs = Strided<const InputBlock<Layout>>;

  // Adds to the `sums` of each of a tile's panels, which are [token][panel_rows].
  [[gnu::noinline]] static void multiply(Blocks panels, Inputs inputs, int64_t block_count,
                                         Strided<float> sums) {
    for (int64_t block = 0; block < block_count; ++block, ++panels.first, ++inputs.first) {
      Totals totals;
      start(inputs, totals);
      ROLLED
      for (int chunk = 0; chunk < Layout.chunks; ++chunk) {
        prefetch_next_tile<Tokens, Layout.chunks>(inputs, chunk);
        UNROLLED
        for (int quad = 0; quad < chunk_quads; ++quad) {
          add_quad(panels, chunk * chunk_quads + quad, inputs, totals);
        }
      }
      UNROLLED
      for (int panel = 0; panel < tile_panels; ++panel) {
        IntegerTile<Layout, Tokens>::add_block(panels[panel], inputs, totals[panel], &sums[panel]);
      }
      keep_in_memory(sums.first);
    }
  }

 private:
  using Totals = Ints[tile_panels][Tokens][panel_vectors];

  ALWAYS_INLINE static void start(Inputs inputs, Totals& totals) {
    UNROLLED
    for (int token = 0; token < Tokens; ++token) {
      UNROLLED
      for (int vector = 0; vector < tile_vectors; ++vector) {
        totals[vector / panel_vectors][token][vector % panel_vectors] =
            broadcast(inputs[token].block_start);
      }
    }
  }

  ALWAYS_INLINE static void add_quad(Blocks panels, int quad, Inputs inputs, Totals& totals) {
    Ints codes[tile_vectors];
    UNROLLED
    for (int vector = 0; vector < tile_vectors; ++vector) {
      codes[vector] = panels[vector / panel_vectors].quad_codes(quad, vector % panel_vectors);
      keep_in_register(codes[vector]);
    }
    UNROLLED
    for (int token = 0; token < Tokens; ++token) {
      const Ints values = Dot<Layout>::step_inputs(inputs[token].values, quad);
      UNROLLED
      for (int vector = 0; vector < tile_vectors; ++vector) {
        Ints& total = totals[vector / panel_vectors][token][vector % panel_vectors];
        Ints sum = Dot<Layout>::accumulate(total, codes[vector], values);
        keep_in_register(sum);
        total = sum;
      }
    }
  }
};

}  // namespace burro::cpu::BURRO_ISA
