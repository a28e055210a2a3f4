#include "backends/cpu/kernels/entry_points.hpp"
#include "backends/cpu/kernels/math.hpp"
#include "tensor/float16.hpp"

namespace burro::cpu::BURRO_ISA {
namespace {

float copy_floats(const float* input, int64_t count, std::byte* output) {
  __builtin_memcpy(output, input, count * sizeof(float));
  return 1;
}

// Saturates: one infinite key or value would turn every later token into NaN.
float round_to_halves(const float* input, int64_t count, std::byte* output) {
  for (int64_t index = 0; index < count; index += lanes) {
    const Floats capped = minimum(broadcast(largest_half), load_floats(input + index));
    store_halves(output + index * sizeof(Half), maximum(broadcast(-largest_half), capped));
  }
  return 1;
}

float round_to_bytes(const float* input, int64_t count, std::byte* output) {
  using Bytes [[gnu::vector_size(lanes)]] = int8_t;
  const ByteScale scale = byte_scale(input, count);
  for (int64_t index = 0; index < count; index += lanes) {
    const Ints numbers = round_to_ints(load_floats(input + index) * scale.inverse);
    store(output + index, __builtin_convertvector(numbers, Bytes));
  }
  return scale.step;
}

// The odd multiples of 8, which the high nibble of a byte tells.
Floats nearest_levels(Floats values) {
  constexpr float step = 16;
  constexpr float largest_level = 120;
  const Floats inside =
      maximum(broadcast(-largest_level), minimum(broadcast(largest_level), values));
  return (to_floats(round_to_ints(inside * (1 / step) - 0.5F)) + 0.5F) * step;
}

// With only sixteen levels it pays to clip the largest values, so a few scales are tried.
float round_to_nibbles(const float* input, int64_t count, std::byte* output) {
  using Bytes [[gnu::vector_size(lanes)]] = int8_t;
  constexpr float stretches[] = {0.94F, 1, 1.07F, 1.15F, 1.25F};
  const ByteScale widest = byte_scale(input, count);
  float best_stretch = 1;
  float least_error = __builtin_inff();
  for (const float stretch : stretches) {
    Floats errors{};
    for (int64_t index = 0; index + lanes <= count; index += lanes) {
      const Floats values = load_floats(input + index) * (widest.inverse * stretch);
      const Floats misses = values - nearest_levels(values);
      errors += misses * misses;
    }
    const float error = sum_of_lanes(errors) / (stretch * stretch);
    best_stretch = error < least_error ? stretch : best_stretch;
    least_error = smaller(error, least_error);
  }
  for (int64_t index = 0; index < count; index += lanes) {
    const Floats values = load_floats(input + index) * (widest.inverse * best_stretch);
    store(output + index, __builtin_convertvector(round_to_ints(nearest_levels(values)), Bytes));
  }
  return widest.step / best_stretch;
}

}  // namespace

CacheEncoder cache_encoder(CacheType type) {
  constexpr CacheEncoder by_type[] = {copy_floats, round_to_halves, round_to_bytes,
                                      round_to_nibbles};
  return by_type[static_cast<int>(type)];
}

}  // namespace burro::cpu::BURRO_ISA
