#include "backends/cpu/kernels/dot.hpp"
#include "backends/cpu/kernels/entry_points.hpp"

// Loops that do one thing only, to find the most that the machine can do.
namespace burro::cpu::BURRO_ISA {

void read_streams(const std::byte* memory, int64_t stream_bytes, int64_t prefetch_bytes) {
  Ints seen{};
  for (int64_t offset = 0; offset < stream_bytes; offset += line_bytes) {
    UNROLLED
    for (int stream = 0; stream < bundle_panels; ++stream) {
      const std::byte* line = memory + stream * stream_bytes + offset;
      prefetch(line, prefetch_bytes);
      seen ^= load<Ints>(line);
    }
  }
  keep_in_memory(&seen);
}

int64_t repeat_float_products(int64_t rounds) {
  Floats operands[float_accumulators + 1] = {};
  keep_in_memory(operands);
  for (int64_t round = 0; round < rounds; ++round) {
    UNROLLED
    for (int index = 1; index <= float_accumulators; ++index) {
      operands[index] = multiply_add(operands[0], operands[0], operands[index]);
    }
  }
  keep_in_memory(operands);
  return rounds * float_accumulators * lanes;
}

int64_t repeat_integer_products(int64_t rounds) {
  using Product = Dot<panel_layout(ElementType::q4_k)>;
  constexpr int sum_count = Product::opened_tile_tokens * tile_vectors;
  Product::Input inputs[chunk_columns] = {};
  Product::Sum sums[sum_count] = {};
  keep_in_memory(inputs);
  const auto values = Product::step_inputs(inputs, 0);
  Ints codes{};
  for (int64_t round = 0; round < rounds; ++round) {
    UNROLLED
    for (Product::Sum& sum : sums) {
      keep_in_register(codes);  // so that the product is not reused
#if defined(__ARM_FEATURE_MATMUL_INT8)
      sum = Product::accumulate_square(sum, codes, Ints(values.words));
#else
      sum = Product::accumulate(sum, codes, values);
#endif
    }
    UNROLLED
    for (Product::Sum& sum : sums) {
      keep_in_register(sum);
    }
  }
  return rounds * sum_count * lanes * Product::step_columns * (Product::pairs_tokens ? 2 : 1);
}

}  // namespace burro::cpu::BURRO_ISA
