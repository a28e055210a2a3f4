#pragma once

// GCC 12 warns about the unused operand inside its own intrinsics.
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <immintrin.h>

#include <cstdint>

// The operations of avx2.hpp on vectors twice as wide.
namespace burro::cpu::BURRO_ISA {

constexpr int lanes = 16;

// There are registers for more sums, but not for the addresses of more tokens.
constexpr int float_accumulators = 16;
constexpr int integer_accumulators = 12;
constexpr int streamed_accumulators = 16;

using Floats = float __attribute__((vector_size(64)));
using Ints = int32_t __attribute__((vector_size(64)));

inline __m128i load_quarter(const void* source) {
  return _mm_loadu_si128(static_cast<const __m128i*>(source));
}

inline __m256i load_half(const void* source) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(source));
}

inline Floats multiply_add(Floats left, Floats right, Floats addend) {
  return _mm512_fmadd_ps(left, right, addend);
}

inline Floats maximum(Floats left, Floats right) {
  return _mm512_max_ps(left, right);
}

inline Floats minimum(Floats left, Floats right) {
  return _mm512_min_ps(left, right);
}

inline Floats load_halves(const void* source) {
  return _mm512_cvtph_ps(load_half(source));
}

inline void store_halves(void* destination, Floats values) {
  _mm256_storeu_si256(static_cast<__m256i*>(destination),
                      _mm512_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
}

inline Floats load_bfloats(const void* source) {
  return Floats(Ints(_mm512_cvtepu16_epi32(load_half(source))) << 16);
}

inline Ints load_bytes_as_ints(const void* source) {
  return Ints(_mm512_cvtepi8_epi32(load_quarter(source)));
}

inline Ints load_bytes_as_shorts(const void* source) {
  return Ints(_mm512_cvtepi8_epi16(load_half(source)));
}

inline Ints look_up_bytes(const uint8_t* table, Ints indices) {
  return Ints(_mm512_shuffle_epi8(_mm512_broadcast_i32x4(load_quarter(table)), __m512i(indices)));
}

// A permutation picks from two vectors, and each further bit of an index between two results.
template <int Count>
[[gnu::always_inline]] inline Ints pick_words(const int32_t* table, Ints indices) {
  if constexpr (Count == 2 * lanes) {
    return Ints(_mm512_permutex2var_epi32(_mm512_loadu_si512(table), __m512i(indices),
                                          _mm512_loadu_si512(table + lanes)));
  } else {
    constexpr int half = Count / 2;
    const Ints lower = pick_words<half>(table, indices);
    const Ints upper = pick_words<half>(table + half, indices);
    return (indices & half) == 0 ? lower : upper;
  }
}

inline Ints look_up_words(const int32_t* table, const uint8_t* indices) {
  return pick_words<UINT8_MAX + 1>(table, load_bytes_as_ints(indices));
}

inline Ints dot_short_pairs(Ints left, Ints right) {
  return Ints(_mm512_madd_epi16(__m512i(left), __m512i(right)));
}

inline Ints add_short_pairs(Ints sum, Ints left, Ints right) {
  return Ints(_mm512_dpwssd_epi32(__m512i(sum), __m512i(left), __m512i(right)));
}

inline Ints add_byte_quads(Ints sum, Ints unsigned_bytes, Ints signed_bytes) {
  return Ints(_mm512_dpbusd_epi32(__m512i(sum), __m512i(unsigned_bytes), __m512i(signed_bytes)));
}

inline void keep_in_register([[maybe_unused]] Ints& vector) {
#if defined(__AVX512F__)  // not when emulated
  asm volatile("" : "+v"(vector));
#endif
}

}  // namespace burro::cpu::BURRO_ISA
