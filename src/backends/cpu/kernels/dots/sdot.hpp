#pragma once

#include "backends/cpu/kernels/dots/signed_codes.hpp"

// For Arm's dot product, which adds four products of bytes to each 32-bit lane, and for its matrix
// product, which does twice that for two tokens at once. See dot.hpp.
namespace burro::cpu::BURRO_ISA {

template <PanelLayout Layout>
struct LaneDot : SignedCodesDot<Layout> {
  // One load serves four steps, since the instruction picks a word of its inputs.
  struct Word {
    int8x16_t words;
    int number;
  };

  ALWAYS_INLINE static Word step_inputs(const int8_t* chunk, int step) {
    return {vld1q_s8(chunk + step / lanes * sizeof(Ints)), step % lanes};
  }

  ALWAYS_INLINE static Ints multiply(Ints codes, Word inputs) {
    return accumulate(Ints{}, codes, inputs);
  }
  ALWAYS_INLINE static Ints accumulate(Ints sum, Ints codes, Word inputs) {
    switch (inputs.number) {
      case 0:
        return vdotq_laneq_s32(sum, int8x16_t(codes), inputs.words, 0);
      case 1:
        return vdotq_laneq_s32(sum, int8x16_t(codes), inputs.words, 1);
      case 2:
        return vdotq_laneq_s32(sum, int8x16_t(codes), inputs.words, 2);
      default:
        return vdotq_laneq_s32(sum, int8x16_t(codes), inputs.words, 3);
    }
  }
};

#if defined(__ARM_FEATURE_MATMUL_INT8)

// A square is [token][row] for two tokens and two rows, and takes two steps at once.
template <PanelLayout Layout>
struct Dot : LaneDot<Layout> {
  static constexpr bool pairs_tokens = true;
  static constexpr int opened_tile_tokens = 6;

  // Two steps' codes for the first or the second half of a vector's rows.
  static Ints square_codes(Ints first_step, Ints second_step, int half) {
    return half == 0 ? vzip1q_s32(first_step, second_step) : vzip2q_s32(first_step, second_step);
  }

  static Ints square_inputs(const int8_t* first_token, const int8_t* second_token, int step) {
    return Ints(vcombine_s8(vld1_s8(first_token + step * quad_columns),
                            vld1_s8(second_token + step * quad_columns)));
  }

  static Ints accumulate_square(Ints square, Ints codes, Ints inputs) {
    return vmmlaq_s32(square, int8x16_t(inputs), int8x16_t(codes));
  }

  static Ints token_sums(const Ints (&squares)[2], int token) {
    const auto first = int64x2_t(squares[0]);
    const auto second = int64x2_t(squares[1]);
    return Ints(token == 0 ? vzip1q_s64(first, second) : vzip2q_s64(first, second));
  }
};

#else

template <PanelLayout Layout>
using Dot = LaneDot<Layout>;

#endif

}  // namespace burro::cpu::BURRO_ISA
