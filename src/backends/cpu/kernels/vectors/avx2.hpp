#pragma once

#include <immintrin.h>

#include <cstdint>

namespace burro::cpu::avx2 {

constexpr int lanes = 8;

// The vector registers that a tile may fill with sums.
constexpr int float_accumulators = 12;
constexpr int integer_accumulators = 10;

using Floats = float __attribute__((vector_size(32)));
using Ints = int32_t __attribute__((vector_size(32)));

inline Floats multiply_add(Floats left, Floats right, Floats addend) {
  return _mm256_fmadd_ps(left, right, addend);
}

inline Floats maximum(Floats left, Floats right) {
  return _mm256_max_ps(left, right);
}

inline Floats minimum(Floats left, Floats right) {
  return _mm256_min_ps(left, right);
}

inline Floats load_halves(const void* source) {
  return _mm256_cvtph_ps(_mm_loadu_si128(static_cast<const __m128i*>(source)));
}

inline void store_halves(void* destination, Floats values) {
  _mm_storeu_si128(static_cast<__m128i*>(destination),
                   _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
}

inline Floats load_bfloats(const void* source) {
  const __m256i bits = _mm256_cvtepu16_epi32(_mm_loadu_si128(static_cast<const __m128i*>(source)));
  return Floats(_mm256_slli_epi32(bits, 16));
}

// Signed bytes, widened.
inline Ints load_bytes_as_ints(const void* source) {
  return Ints(_mm256_cvtepi8_epi32(_mm_loadl_epi64(static_cast<const __m128i*>(source))));
}

inline Ints load_bytes_as_shorts(const void* source) {
  return Ints(_mm256_cvtepi8_epi16(_mm_loadu_si128(static_cast<const __m128i*>(source))));
}

// Replaces each byte, which is below 16, by that entry of `table`.
inline Ints look_up_bytes(const uint8_t* table, Ints indices) {
  const __m128i entries = _mm_loadu_si128(reinterpret_cast<const __m128i*>(table));
  return Ints(_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(entries), __m256i(indices)));
}

inline Ints gather_words(const uint32_t* table, Ints indices) {
  return Ints(
      _mm256_i32gather_epi32(reinterpret_cast<const int*>(table), __m256i(indices), sizeof *table));
}

// Wraps around.
inline Ints add_shorts(Ints left, Ints right) {
  return Ints(_mm256_add_epi16(__m256i(left), __m256i(right)));
}

// Multiplies bytes and adds neighbouring products, into 16 bits.
inline Ints dot_byte_pairs(Ints unsigned_bytes, Ints signed_bytes) {
  return Ints(_mm256_maddubs_epi16(__m256i(unsigned_bytes), __m256i(signed_bytes)));
}

// Multiplies signed 16-bit numbers and adds neighbouring products, into 32 bits.
inline Ints dot_short_pairs(Ints left, Ints right) {
  return Ints(_mm256_madd_epi16(__m256i(left), __m256i(right)));
}

// Stops the compiler from reordering sums, which would make it spill them.
inline void keep_in_register(Ints& vector) {
  asm volatile("" : "+x"(vector));
}

}  // namespace burro::cpu::avx2
