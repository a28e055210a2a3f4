#include "backends/cpu/kernels/float_matrix.hpp"

// BF16 weights times inputs that are rounded to BF16 too. AVX-512 BF16 multiplies two columns at
// once, so the float tile takes each pair of them for one.
namespace burro::cpu::BURRO_ISA {
namespace {

constexpr int pair_columns = 2;

struct BfloatPair {
  Bfloat columns[pair_columns];
};

// Two columns of a panel follow each other, and a lane needs its row's part of both.
ALWAYS_INLINE Floats load_floats(const BfloatPair* source) {
  const auto columns = load<Words>(source);
  return [=]<int... Places>(std::integer_sequence<int, Places...>) INLINED {
    return Floats(__builtin_shufflevector(columns, columns, (Places / 2 + Places % 2 * lanes)...));
  }
  (std::make_integer_sequence<int, pair_columns * lanes>());
}

ALWAYS_INLINE Floats add_product(const BfloatPair* /*kind*/, Floats weights, const float* input,
                                 Floats sum) {
  return _mm512_dpbf16_ps(sum, __m512bh(weights), __m512bh(broadcast(load<int32_t>(input))));
}

// As float_to_bfloat, which a kernel may not call (see vectors.hpp). A test keeps them equal.
ALWAYS_INLINE Bfloat rounded(float value) {
  constexpr uint32_t quiet_nan = 0x7FC0;
  constexpr uint32_t nearly_half = 0x7FFF;
  const auto bits = __builtin_bit_cast(uint32_t, value);
  const uint32_t nearest = (bits + nearly_half + (bits >> 16 & 1)) >> 16;
  return {static_cast<uint16_t>(__builtin_isnan(value) ? quiet_nan : nearest)};
}

// A matrix with a column left over keeps float inputs.
bool is_paired(int64_t columns) {
  return columns % pair_columns == 0;
}

int64_t input_bytes(int64_t columns) {
  return float_input_bytes(is_paired(columns) ? columns / pair_columns : columns);
}

void prepare(const float* row, int64_t columns, std::byte* input) {
  if (!is_paired(columns)) {
    prepare_floats(row, columns, input);
    return;
  }
  auto* numbers = reinterpret_cast<uint16_t*>(input);
  for (int64_t column = 0; column < columns; ++column) {
    numbers[column] = rounded(row[column]).bits;
  }
}

void multiply(const Product& product) {
  if (!is_paired(product.columns)) {
    multiply_float_matrix<Bfloat>(product);
    return;
  }
  Product paired = product;
  paired.columns /= pair_columns;
  multiply_float_matrix<BfloatPair>(paired);
}

}  // namespace

extern const ProductKernel bfloat_pair_kernel{input_bytes, prepare, multiply};

}  // namespace burro::cpu::BURRO_ISA
