#pragma once

#include <arm_neon.h>

#include <cstdint>

// The operations of avx2.hpp for 64-bit Arm.
namespace burro::cpu::BURRO_ISA {

constexpr int lanes = 4;
constexpr int float_accumulators = 20;
constexpr int integer_accumulators = 20;
constexpr int streamed_accumulators = 16;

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

inline void keep_in_register(Ints& vector) {
  asm volatile("" : "+w"(vector));
}

}  // namespace burro::cpu::BURRO_ISA
