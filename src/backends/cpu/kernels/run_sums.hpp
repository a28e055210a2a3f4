#pragma once

#include "backends/cpu/kernels/input_block.hpp"
#include "backends/cpu/kernels/weight_block.hpp"

namespace burro::cpu::BURRO_ISA {

// One run (see dot.hpp) of a tile's panels times some tokens, in registers. This is the innermost
// loop.
template <PanelLayout Layout, int Tokens>
class RunSums {
 public:
  using Product = Dot<Layout>;
  using Inputs = Strided<const InputBlock<Layout>>;
  using Sum = typename Product::Sum;

  // A single token has no use for a wider tile, and narrow turns ask memory more evenly.
  static constexpr int panels = Tokens > 1 ? tile_panels : 1;
  static constexpr int vectors = panels * panel_vectors;
  static constexpr int chunk_runs = chunk_columns / Product::run_columns;

  template <class Block>
  ALWAYS_INLINE RunSums(Strided<const Block> blocks, int chunk, int run, Inputs inputs) {
    if constexpr (Product::pairs_tokens && Tokens > 1) {
      sum_in_squares(blocks[0], chunk, run, inputs);
    } else {
      static_assert(Block::is_streamed || !Product::pairs_tokens, "opened codes are squares");
      sum_in_steps(blocks, chunk, run, inputs);
    }
  }

  ALWAYS_INLINE Sum at(int token, int vector) const { return sums_[token][vector]; }

 private:
  using TokenSums = Sum[vectors];

  static constexpr int run_steps = Product::run_columns / Product::step_columns;
  static constexpr int token_pairs = (Tokens + 1) / 2;

  template <class Block>
  ALWAYS_INLINE void sum_in_steps(Strided<const Block> blocks, int chunk, int run, Inputs inputs) {
    UNROLLED
    for (int done = 0; done < run_steps; ++done) {
      const int step = run * run_steps + done;
      Ints codes[vectors];
      UNROLLED
      for (int vector = 0; vector < vectors; ++vector) {
        codes[vector] =
            blocks[vector / panel_vectors].step_codes(chunk, step, vector % panel_vectors);
        keep_in_register(codes[vector]);
      }
      UNROLLED
      for (int token = 0; token < Tokens; ++token) {
        if (done == 0) {
          start(inputs[token], chunk * chunk_runs + run, sums_[token]);
        }
        add_step(codes, Product::step_inputs(inputs[token].chunk(chunk), step),
                 done == 0 && !Product::has_start, sums_[token]);
      }
    }
  }

  ALWAYS_INLINE static void start(const InputBlock<Layout>& input, int run, TokenSums& sums) {
    UNROLLED
    for (Sum& sum : sums) {
      if constexpr (Product::has_start) {
        sum = broadcast(input.run_starts[run]);
      } else {
        sum = Sum{};
      }
    }
  }

  // Where adding is an instruction of its own, a token's products come before their sums. Zen 3
  // then spreads them over its units better, and is about 5% faster.
  ALWAYS_INLINE static void add_step(const Ints (&codes)[vectors], auto values, bool is_first,
                                     TokenSums& sums) {
    Sum results[vectors];
    UNROLLED
    for (int vector = 0; vector < vectors; ++vector) {
      results[vector] = is_first || Product::adds_apart
                            ? Product::multiply(codes[vector], values)
                            : Product::accumulate(sums[vector], codes[vector], values);
      keep_in_register(results[vector]);
    }
    UNROLLED
    for (int vector = 0; vector < vectors; ++vector) {
      if constexpr (Product::adds_apart) {
        results[vector] = is_first ? results[vector] : Product::add(sums[vector], results[vector]);
        keep_in_register(results[vector]);
      }
      sums[vector] = results[vector];
    }
  }

  // An odd last token is paired with itself.
  template <class Block>
  ALWAYS_INLINE void sum_in_squares(const Block& block, int chunk, int run, Inputs inputs) {
    Ints squares[token_pairs][panel_vectors][2] = {};
    UNROLLED
    for (int step = run * run_steps; step < (run + 1) * run_steps; step += 2) {
      Ints values[token_pairs];
      UNROLLED
      for (int pair = 0; pair < token_pairs; ++pair) {
        const int second = smaller(2 * pair + 1, Tokens - 1);
        values[pair] = Product::square_inputs(inputs[2 * pair].chunk(chunk),
                                              inputs[second].chunk(chunk), step);
      }
      UNROLLED
      for (int part = 0; part < 2 * panel_vectors; ++part) {
        const Ints codes = block.square_codes(chunk, step + part % 2, part / 2);
        UNROLLED
        for (int pair = 0; pair < token_pairs; ++pair) {
          Ints square =
              Product::accumulate_square(squares[pair][part / 2][part % 2], codes, values[pair]);
          keep_in_register(square);
          squares[pair][part / 2][part % 2] = square;
        }
      }
    }
    UNROLLED
    for (int index = 0; index < Tokens * panel_vectors; ++index) {
      const int token = index / panel_vectors;
      const int vector = index % panel_vectors;
      sums_[token][vector] = Product::token_sums(squares[token / 2][vector], token % 2);
    }
  }

  TokenSums sums_[Tokens];
};

}  // namespace burro::cpu::BURRO_ISA
