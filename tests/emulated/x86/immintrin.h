#pragma once

// Stands in for the compiler's header, and adds the instructions beyond AVX2 that the kernels use.
#include_next <immintrin.h>
#include <simde/x86/avx512.h>

namespace emulated {

// Calls, since a copy at every use would take minutes to compile.
template <auto Function, class... Operands>
[[gnu::noinline]] auto call(Operands... operands) {
  return Function(operands...);
}

// SIMDe 0.7 lacks the ones below, which are an AVX2 instruction on each half.
template <class Whole, class Half>
Whole join(Half low, Half high) {
  const Half halves[] = {low, high};
  return __builtin_bit_cast(Whole, halves);
}

template <class Half, class Whole>
Half half(Whole whole, int index) {
  Half halves[2];
  __builtin_memcpy(halves, &whole, sizeof halves);
  return halves[index];
}

inline __m512 cvtph_ps(__m256i halves) {
  return join<__m512>(_mm256_cvtph_ps(half<__m128i>(halves, 0)),
                      _mm256_cvtph_ps(half<__m128i>(halves, 1)));
}

template <int Rounding>
__m256i cvtps_ph(__m512 floats) {
  return join<__m256i>(_mm256_cvtps_ph(half<__m256>(floats, 0), Rounding),
                       _mm256_cvtps_ph(half<__m256>(floats, 1), Rounding));
}

inline __m512i cvtepu16_epi32(__m256i shorts) {
  return join<__m512i>(_mm256_cvtepu16_epi32(half<__m128i>(shorts, 0)),
                       _mm256_cvtepu16_epi32(half<__m128i>(shorts, 1)));
}

inline __m512i cvtepi8_epi32(__m128i bytes) {
  return join<__m512i>(_mm256_cvtepi8_epi32(bytes), _mm256_cvtepi8_epi32(_mm_srli_si128(bytes, 8)));
}

}  // namespace emulated

#define _mm256_dpbusd_epi32 emulated::call<simde_mm256_dpbusd_epi32>
#define _mm512_broadcast_i32x4 emulated::call<simde_mm512_broadcast_i32x4>
#define _mm512_cvtepi8_epi16 emulated::call<simde_mm512_cvtepi8_epi16>
#define _mm512_dpbusd_epi32 emulated::call<simde_mm512_dpbusd_epi32>
#define _mm512_dpwssd_epi32 emulated::call<simde_mm512_dpwssd_epi32>
#define _mm512_fmadd_ps emulated::call<simde_mm512_fmadd_ps>
#define _mm512_loadu_si512 emulated::call<simde_mm512_loadu_si512>
#define _mm512_madd_epi16 emulated::call<simde_mm512_madd_epi16>
#define _mm512_max_ps emulated::call<simde_mm512_max_ps>
#define _mm512_min_ps emulated::call<simde_mm512_min_ps>
#define _mm512_permutex2var_epi32 emulated::call<simde_mm512_permutex2var_epi32>
#define _mm512_shuffle_epi8 emulated::call<simde_mm512_shuffle_epi8>

#define _mm512_cvtepi8_epi32 emulated::cvtepi8_epi32
#define _mm512_cvtepu16_epi32 emulated::cvtepu16_epi32
#define _mm512_cvtph_ps emulated::cvtph_ps
#define _mm512_cvtps_ph(floats, rounding) emulated::cvtps_ph<rounding>(floats)
