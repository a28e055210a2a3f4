#pragma once

#include <cstdint>
#include <cstring>

#include "tensor/float16.hpp"

// The operations of avx2.hpp in the compiler's generic vectors, for any little-endian processor.
namespace burro::cpu::BURRO_ISA {

constexpr int lanes = 4;
constexpr int float_accumulators = 12;
constexpr int integer_accumulators = 8;
constexpr int streamed_accumulators = 4;

using Floats = float __attribute__((vector_size(16)));
using Ints = int32_t __attribute__((vector_size(16)));
using Shorts = int16_t __attribute__((vector_size(16)));
using UnsignedShorts = uint16_t __attribute__((vector_size(16)));

// Two roundings: where there is no such instruction, a fused one is far too slow.
inline Floats multiply_add(Floats left, Floats right, Floats addend) {
  return left * right + addend;
}

inline Floats maximum(Floats left, Floats right) {
  return left > right ? left : right;
}

inline Floats minimum(Floats left, Floats right) {
  return left < right ? left : right;
}

template <class Element, int Count, class Vector>
Vector load_widened(const void* source) {
  Element elements[Count];
  std::memcpy(elements, source, sizeof elements);
  Vector vector{};
  for (int lane = 0; lane < Count; ++lane) {
    vector[lane] = +elements[lane];
  }
  return vector;
}

inline Floats load_halves(const void* source) {
  constexpr int32_t exponent_bias_difference = (127 - 15) << 23;
  constexpr int32_t smallest_normal = 0x0400;
  constexpr int32_t infinity = 0x7C00;
  constexpr int32_t float_infinity = 0x7F800000;
  const Ints halves = load_widened<uint16_t, lanes, Ints>(source);
  const Ints magnitude = halves & (half_sign_bit - 1);
  const Ints normal = (magnitude << 13) + exponent_bias_difference;
  const Ints subnormal = Ints(__builtin_convertvector(magnitude, Floats) * 0x1p-24F);
  const Ints finite = magnitude < smallest_normal ? subnormal : normal;
  return Floats(finite | ((magnitude >= infinity) & float_infinity) | (halves ^ magnitude) << 16);
}

inline void store_halves(void* destination, Floats values) {
  uint16_t halves[lanes];
  for (int lane = 0; lane < lanes; ++lane) {
    halves[lane] = float_to_half(values[lane]);
  }
  std::memcpy(destination, halves, sizeof halves);
}

inline Floats load_bfloats(const void* source) {
  return Floats(load_widened<uint16_t, lanes, Ints>(source) << 16);
}

inline Ints load_bytes_as_ints(const void* source) {
  return load_widened<int8_t, lanes, Ints>(source);
}

inline Ints load_bytes_as_shorts(const void* source) {
  return Ints(load_widened<int8_t, 2 * lanes, Shorts>(source));
}

[[gnu::noinline]] inline Ints look_up_bytes(const uint8_t* table, Ints indices) {
  using Bytes = uint8_t __attribute__((vector_size(16)));
  auto bytes = Bytes(indices);
  for (unsigned lane = 0; lane < sizeof bytes; ++lane) {
    bytes[lane] = table[bytes[lane]];
  }
  return Ints(bytes);
}

inline Ints add_shorts(Ints left, Ints right) {
  return Ints(UnsignedShorts(left) + UnsignedShorts(right));
}

inline Ints dot_byte_pairs(Ints unsigned_bytes, Ints signed_bytes) {
  const auto left = UnsignedShorts(unsigned_bytes);
  const auto right = Shorts(signed_bytes);
  return Ints(Shorts(left & 0xFF) * (right << 8 >> 8) + Shorts(left >> 8) * (right >> 8));
}

inline Ints dot_short_pairs(Ints left, Ints right) {
  return (left << 16 >> 16) * (right << 16 >> 16) + (left >> 16) * (right >> 16);
}

inline void keep_in_register(Ints& vector) {
#if defined(__x86_64__)
  asm volatile("" : "+x"(vector));
#else
  asm volatile("" : "+m"(vector));
#endif
}

}  // namespace burro::cpu::BURRO_ISA
