#pragma once

#include "backends/cpu/kernels/integer_tile.hpp"

// Many tokens times codes that are too large for products of bytes. Winograd's inner product halves
// the multiplications, which only some of a core's units can do:
//
//   x0 w0 + x1 w1 = (x0 + w1) (x1 + w0) - x0 x1 - w0 w1
//
// The last two terms belong to the token and to the row alone. All of it is exact, in 16-bit words.
namespace burro::cpu::BURRO_ISA {

// One block of a panel, with its codes centred and multiplied by their groups' scales.
template <PanelLayout Layout>
struct WordBlock : OpenScales<Layout> {
  static constexpr int quads = Layout.block_columns / quad_columns;

  Ints even_codes[quads][panel_vectors];
  Ints odd_codes[quads][panel_vectors];
  WrappingInts starts[panel_vectors];

  template <class Packed>
  void open(const Packed& packed) {
    for (int vector = 0; vector < panel_vectors; ++vector) {
      WrappingInts start{};
      for (int chunk = 0; chunk < Layout.chunks; ++chunk) {
        start -= open_chunk(packed, chunk, vector);
      }
      starts[vector] = start;
      this->open_scales(packed, vector);
    }
  }

 private:
  static_assert(Layout.group_columns == chunk_columns && !Layout.has_offsets);

  // Returns the sum of each even column times the next.
  template <class Packed>
  ALWAYS_INLINE WrappingInts open_chunk(const Packed& packed, int chunk, int vector) {
    const auto factors = Words(repeat_low_words(packed.group_scales(chunk, vector)));
    const auto scaled = [&](int step) INLINED {
      return Ints((Words(packed.step_codes(chunk, step, vector)) - int16_t{Layout.zero_code}) *
                  factors);
    };
    WrappingInts sum{};
    UNROLLED
    for (int quad = 0; quad < chunk_quads; ++quad) {
      const Ints even = scaled(2 * quad);
      const Ints odd = scaled(2 * quad + 1);
      even_codes[chunk * chunk_quads + quad][vector] = even;
      odd_codes[chunk * chunk_quads + quad][vector] = odd;
      sum += WrappingInts(Dot<Layout>::multiply(even, odd));
    }
    return sum;
  }
};

// Two more vectors of codes than the integer tile are in registers.
constexpr int word_tile_tokens = integer_accumulators / panel_vectors - 1;

template <PanelLayout Layout, int Tokens>
class WordTile {
 public:
  using Inputs = Strided<const InputBlock<Layout>>;

  // Adds to one panel's `sums`, which are [token][panel_rows].
  [[gnu::noinline]] static void multiply(const WordBlock<Layout>* blocks, Inputs inputs,
                                         int64_t block_count, float* sums) {
    for (int64_t block = 0; block < block_count; ++block, ++inputs.first) {
      Sums totals;
      start(blocks[block], inputs, totals);
      ROLLED
      for (int chunk = 0; chunk < Layout.chunks; ++chunk) {
        prefetch_next_tile<Tokens, Layout.chunks>(values_of(inputs), chunk);
        UNROLLED
        for (int quad = 0; quad < chunk_quads; ++quad) {
          add_quad(blocks[block], chunk * chunk_quads + quad, inputs, totals);
        }
      }
      IntegerTile<Layout, Tokens>::add_block(blocks[block], inputs, totals, sums);
      keep_in_memory(sums);
    }
  }

 private:
  using Sums = Ints[Tokens][panel_vectors];

  // They are one line a chunk, where the whole block would take two requests.
  static Strided<const int16_t[Layout.block_columns]> values_of(Inputs inputs) {
    return {&inputs.first->values, inputs.stride};
  }

  ALWAYS_INLINE static void start(const WordBlock<Layout>& block, Inputs inputs, Sums& totals) {
    UNROLLED
    for (int token = 0; token < Tokens; ++token) {
      const auto token_start = WrappingInts(broadcast(inputs[token].block_start));
      UNROLLED
      for (int vector = 0; vector < panel_vectors; ++vector) {
        totals[token][vector] = Ints(block.starts[vector] + token_start);
      }
    }
  }

  ALWAYS_INLINE static void add_quad(const WordBlock<Layout>& block, int quad, Inputs inputs,
                                     Sums& totals) {
    Ints even_codes[panel_vectors];
    Ints odd_codes[panel_vectors];
    UNROLLED
    for (int vector = 0; vector < panel_vectors; ++vector) {
      even_codes[vector] = block.even_codes[quad][vector];
      odd_codes[vector] = block.odd_codes[quad][vector];
      keep_in_register(even_codes[vector]);
      keep_in_register(odd_codes[vector]);
    }
    UNROLLED
    for (int token = 0; token < Tokens; ++token) {
      const int16_t* values = inputs[token].values + quad * quad_columns;
      const Ints even = broadcast(load<int32_t>(values));
      const Ints odd = broadcast(load<int32_t>(values + 2));
      UNROLLED
      for (int vector = 0; vector < panel_vectors; ++vector) {
        const Ints products = Dot<Layout>::multiply(Ints(Words(even) + Words(odd_codes[vector])),
                                                    Ints(Words(odd) + Words(even_codes[vector])));
        totals[token][vector] = Ints(WrappingInts(totals[token][vector]) + WrappingInts(products));
        keep_in_register(totals[token][vector]);
      }
    }
  }
};

}  // namespace burro::cpu::BURRO_ISA
