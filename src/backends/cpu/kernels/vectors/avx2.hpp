#pragma once

#include <immintrin.h>

#include <cstdint>

namespace burro::cpu::BURRO_ISA {

constexpr int lanes = 8;

// The vector registers that a tile may fill with sums.
constexpr int float_accumulators = 12;
constexpr int integer_accumulators = 10;
constexpr int streamed_accumulators = 8;  // unpacking needs registers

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
  // One shuffle, where widening and shifting would take two of the units that the products need.
  constexpr char zero = -1;
  const __m256i places =
      _mm256_setr_epi8(zero, zero, 0, 1, zero, zero, 2, 3, zero, zero, 4, 5, zero, zero, 6, 7, zero,
                       zero, 8, 9, zero, zero, 10, 11, zero, zero, 12, 13, zero, zero, 14, 15);
  const __m128i numbers = _mm_loadu_si128(static_cast<const __m128i*>(source));
  return Floats(_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(numbers), places));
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

// The gather instruction is slower than this on AMD's processors and on many of Intel's.
inline Ints look_up_words(const int32_t* table, const uint8_t* indices) {
  const auto four_words = [table](const uint8_t* four) {
    __m128i words = _mm_cvtsi32_si128(table[four[0]]);
    words = _mm_insert_epi32(words, table[four[1]], 1);
    words = _mm_insert_epi32(words, table[four[2]], 2);
    return _mm_insert_epi32(words, table[four[3]], 3);
  };
  return Ints(_mm256_set_m128i(four_words(indices + 4), four_words(indices)));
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

// Multiplies bytes and adds four neighbouring products to each lane. It needs VNNI.
inline Ints add_byte_quads(Ints sum, Ints unsigned_bytes, Ints signed_bytes) {
  return Ints(_mm256_dpbusd_epi32(__m256i(sum), __m256i(unsigned_bytes), __m256i(signed_bytes)));
}

// Stops the compiler from reordering sums, which would make it spill them.
inline void keep_in_register(Ints& vector) {
  asm volatile("" : "+x"(vector));
}

}  // namespace burro::cpu::BURRO_ISA
