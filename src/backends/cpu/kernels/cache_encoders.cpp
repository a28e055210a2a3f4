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

}  // namespace

CacheEncoder cache_encoder(ElementType type) {
  if (type == ElementType::i8) {
    return round_to_bytes;
  }
  return type == ElementType::f16 ? round_to_halves : copy_floats;
}

}  // namespace burro::cpu::BURRO_ISA
