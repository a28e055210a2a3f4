#pragma once

#include "backends/cpu/kernels/prefetching.hpp"
#include "backends/cpu/kernels/row_factors.hpp"
#include "backends/cpu/kernels/run_sums.hpp"

// Quantized panels times 8-bit inputs: one template for every layout and count of tokens. Sums are
// exact integers within a block; the blocks' results are added as floats, from left to right.
namespace burro::cpu::BURRO_ISA {

template <PanelLayout Layout, int Tokens>
class IntegerTile {
 public:
  using Inputs = Strided<const InputBlock<Layout>>;
  using Sums = Ints[Tokens][panel_vectors];

  // Adds to each panel's `sums`, which are [token][panel_rows]. The panels take turns chunk by
  // chunk, so that memory sees them as streams side by side.
  template <int Panels, class Block>
  [[gnu::noinline]] static void multiply(Strided<const Block> panels, Inputs inputs,
                                         int64_t block_count, Strided<float> sums,
                                         int64_t prefetch_bytes = 0) {
    for (int64_t block = 0; block < block_count; ++block, ++panels.first, ++inputs.first) {
      if constexpr (Layout.chunks == 1) {
        ROLLED
        for (int first = 0; first < Panels; first += width) {
          Sums totals[width] = {};
          prefetch_share<Panels>(panels, inputs, first / width, prefetch_bytes);
          add_chunk(panels.from(first), 0, inputs, totals);
          UNROLLED
          for (int panel = 0; panel < width; ++panel) {
            add_block(panels[first + panel], inputs, totals[panel], &sums[first + panel]);
          }
        }
      } else {
        multiply_long_blocks<Panels>(panels, inputs, sums, prefetch_bytes);
      }
      keep_in_memory(sums.first);
    }
  }

  // Scales a block's integer totals, and adds them to one panel's sums.
  template <class Block>
  ALWAYS_INLINE static void add_block(const Block& block, Inputs inputs, const Sums& totals,
                                      float* sums) {
    const RowFactors<Layout> factors(block);
    UNROLLED
    for (int token = 0; token < Tokens; ++token) {
      const Floats input_scale = broadcast(inputs[token].scale);
      Floats results[panel_vectors];
      UNROLLED
      for (int vector = 0; vector < panel_vectors; ++vector) {
        results[vector] = factors.apply(totals[token][vector], inputs[token], vector);
      }
      UNROLLED
      for (int vector = 0; vector < panel_vectors; ++vector) {
        float* sum = sums + token * panel_rows + vector * lanes;
        store(sum, multiply_add(results[vector], input_scale, load_floats(sum)));
      }
    }
  }

 private:
  using Product = Dot<Layout>;

  static constexpr int width = RunSums<Layout, Tokens>::panels;
  static constexpr int chunk_runs = RunSums<Layout, Tokens>::chunk_runs;

  template <int Panels, class Block>
  ALWAYS_INLINE static void multiply_long_blocks(Strided<const Block> panels, Inputs inputs,
                                                 Strided<float> sums, int64_t prefetch_bytes) {
    Sums totals[Panels];
    UNROLLED
    for (int index = 0; index < Panels * Tokens; ++index) {
      UNROLLED
      for (Ints& total : totals[index / Tokens][index % Tokens]) {
        total = Ints{};
      }
    }
    keep_in_memory(totals);
    ROLLED
    for (int chunk = 0; chunk < Layout.chunks; ++chunk) {
      ROLLED
      for (int first = 0; first < Panels; first += width) {
        const int turn = (chunk * Panels + first) / width;
        prefetch_share<Panels>(panels, inputs, turn, prefetch_bytes);
        add_chunk(panels.from(first), chunk, inputs, totals + first);
        keep_in_memory(totals);
      }
    }
    ROLLED
    for (int panel = 0; panel < Panels; ++panel) {
      add_block(panels[panel], inputs, totals[panel], &sums[panel]);
    }
  }

  template <class Block>
  ALWAYS_INLINE static void add_chunk(Strided<const Block> panels, int chunk, Inputs inputs,
                                      Sums* totals) {
    UNROLLED
    for (int run = 0; run < chunk_runs; ++run) {
      const RunSums<Layout, Tokens> sums(panels, chunk, run, inputs);
      const int group = (chunk * chunk_runs + run) / (Layout.group_columns / Product::run_columns);
      UNROLLED
      for (int index = 0; index < width * panel_vectors; ++index) {
        const int panel = index / panel_vectors;
        const int vector = index % panel_vectors;
        const Ints scale = Layout.groups > 1 ? panels[panel].scale_operand(group, vector) : Ints{};
        UNROLLED
        for (int token = 0; token < Tokens; ++token) {
          const auto sum = sums.at(token, index);
          totals[panel][token][vector] +=
              Layout.groups > 1 ? Product::scaled(sum, scale) : Product::unscaled(sum);
        }
      }
    }
  }

  // Each turn of a block asks for its share of what is read later: the streams' weights, or else
  // the next tile's inputs.
  template <int Panels, class Block>
  ALWAYS_INLINE static void prefetch_share(Strided<const Block> panels, Inputs inputs, int turn,
                                           int64_t prefetch_bytes) {
    if constexpr (Block::is_streamed) {
      prefetch_part<Panels, Layout.chunks * Panels / width>(panels, turn, prefetch_bytes);
    } else {
      prefetch_next_tile<Tokens, Layout.chunks>(inputs, turn);
    }
  }
};

}  // namespace burro::cpu::BURRO_ISA
