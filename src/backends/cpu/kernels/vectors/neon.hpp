#pragma once

#include <arm_neon.h>

#include <cstdint>

// The operations of avx2.hpp for 64-bit Arm.
namespace burro::cpu::BURRO_ISA {

constexpr int lanes = 4;
constexpr int float_accumulators = 20;
constexpr int integer_accumulators = 20;
constexpr bool has_signed_products = true;

using Floats = float __attribute__((vector_size(16)));
using Ints = int32_t __attribute__((vector_size(16)));

inline Floats multiply_add(Floats left, Floats right, Floats addend) {
  return vfmaq_f32(addend, left, right);
}

inline Floats maximum(Floats left, Floats right) {
  return vmaxq_f32(left, right);
}

inline Floats minimum(Floats left, Floats right) {
  return vminq_f32(left, right);
}

inline Floats load_halves(const void* source) {
  return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(static_cast<const uint16_t*>(source))));
}

inline void store_halves(void* destination, Floats values) {
  vst1_u16(static_cast<uint16_t*>(destination), vreinterpret_u16_f16(vcvt_f16_f32(values)));
}

inline Floats load_bfloats(const void* source) {
  return Floats(vshll_n_u16(vld1_u16(static_cast<const uint16_t*>(source)), 16));
}

inline Ints load_bytes_as_ints(const void* source) {
  int32_t word = 0;
  __builtin_memcpy(&word, source, sizeof word);
  return vmovl_s16(vget_low_s16(vmovl_s8(vreinterpret_s8_s32(vdup_n_s32(word)))));
}

inline Ints load_bytes_as_shorts(const void* source) {
  return Ints(vmovl_s8(vld1_s8(static_cast<const int8_t*>(source))));
}

inline Ints look_up_bytes(const uint8_t* table, Ints indices) {
  return Ints(vqtbl1q_u8(vld1q_u8(table), uint8x16_t(indices)));
}

inline Ints look_up_words(const int32_t* table, const uint8_t* indices) {
  return Ints{table[indices[0]], table[indices[1]], table[indices[2]], table[indices[3]]};
}

inline Ints pair_operand(Ints pairs) {
  const auto shorts = int16x8_t(pairs);
  return Ints(vcombine_s16(vget_low_s16(vuzp1q_s16(shorts, shorts)),
                           vget_low_s16(vuzp2q_s16(shorts, shorts))));
}

inline Ints add_short_pairs(Ints sum, Ints operand, const int16_t* pair) {
  int32_t word = 0;
  __builtin_memcpy(&word, pair, sizeof word);
  const auto factors = vreinterpret_s16_s32(vdup_n_s32(word));
  sum = vmlal_lane_s16(sum, vget_low_s16(int16x8_t(operand)), factors, 0);
  return vmlal_high_lane_s16(sum, int16x8_t(operand), factors, 1);
}

inline void keep_in_register(Ints& vector) {
  asm volatile("" : "+w"(vector));
}

}  // namespace burro::cpu::BURRO_ISA
