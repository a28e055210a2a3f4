#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace burro {

enum class ElementType : uint8_t {
  f32,
  f16,
  bf16,
  // Quantized, with codes.
  q4_0,
  q4_1,
  q5_0,
  q5_1,
  q8_0,
  q4_k,
  q5_k,
  q6_k,
  q2_k,
  q3_k,
  iq4_nl,
  iq4_xs,
  mxfp4,
  tq2_0,
  q2_0,
  iq2_xxs,
  iq2_xs,
  iq2_s,
  iq3_xxs,
  iq3_s,
  // Quantized, without codes.
  iq1_s,
  iq1_m,
  tq1_0,
  q1_0,
  nvfp4,
  f8_e4m3,
  // Plain data: never a weight of a product.
  f64,
  boolean,
  u8,
  i8,
  i16,
  i32,
  i64,
};

struct TypeTraits {
  ElementType type;
  std::string_view name;  // as GGUF spells it: "F16", "Q4_K"
  int block_elements;     // 1 for F8_E4M3 and for the types that are not quantized
  int block_bytes;
};

// In the order of ElementType.
inline constexpr auto type_table = std::to_array<TypeTraits>({
    {ElementType::f32, "F32", 1, 4},
    {ElementType::f16, "F16", 1, 2},
    {ElementType::bf16, "BF16", 1, 2},
    {ElementType::q4_0, "Q4_0", 32, 18},
    {ElementType::q4_1, "Q4_1", 32, 20},
    {ElementType::q5_0, "Q5_0", 32, 22},
    {ElementType::q5_1, "Q5_1", 32, 24},
    {ElementType::q8_0, "Q8_0", 32, 34},
    {ElementType::q4_k, "Q4_K", 256, 144},
    {ElementType::q5_k, "Q5_K", 256, 176},
    {ElementType::q6_k, "Q6_K", 256, 210},
    {ElementType::q2_k, "Q2_K", 256, 84},
    {ElementType::q3_k, "Q3_K", 256, 110},
    {ElementType::iq4_nl, "IQ4_NL", 32, 18},
    {ElementType::iq4_xs, "IQ4_XS", 256, 136},
    {ElementType::mxfp4, "MXFP4", 32, 17},
    {ElementType::tq2_0, "TQ2_0", 256, 66},
    {ElementType::q2_0, "Q2_0", 64, 18},
    {ElementType::iq2_xxs, "IQ2_XXS", 256, 66},
    {ElementType::iq2_xs, "IQ2_XS", 256, 74},
    {ElementType::iq2_s, "IQ2_S", 256, 82},
    {ElementType::iq3_xxs, "IQ3_XXS", 256, 98},
    {ElementType::iq3_s, "IQ3_S", 256, 110},
    {ElementType::iq1_s, "IQ1_S", 256, 50},
    {ElementType::iq1_m, "IQ1_M", 256, 56},
    {ElementType::tq1_0, "TQ1_0", 256, 54},
    {ElementType::q1_0, "Q1_0", 128, 18},
    {ElementType::nvfp4, "NVFP4", 64, 36},
    {ElementType::f8_e4m3, "F8_E4M3", 1, 1},
    {ElementType::f64, "F64", 1, 8},
    {ElementType::boolean, "BOOL", 1, 1},
    {ElementType::u8, "U8", 1, 1},
    {ElementType::i8, "I8", 1, 1},
    {ElementType::i16, "I16", 1, 2},
    {ElementType::i32, "I32", 1, 4},
    {ElementType::i64, "I64", 1, 8},
});

constexpr const TypeTraits& traits(ElementType type) {
  return type_table[static_cast<size_t>(type)];
}

constexpr std::span<const TypeTraits> all_element_types() {
  return type_table;
}

// Ignores case.
std::optional<ElementType> find_element_type(std::string_view name);

constexpr bool is_quantized(ElementType type) {
  return type >= ElementType::q4_0 && type <= ElementType::f8_e4m3;
}

// Whether a block unpacks to integers (codec.hpp). The other quantized types only decode.
constexpr bool has_codes(ElementType type) {
  return type >= ElementType::q4_0 && type <= ElementType::iq3_s;
}

// F32, F16 or BF16.
constexpr bool is_float(ElementType type) {
  return type == ElementType::f32 || type == ElementType::f16 || type == ElementType::bf16;
}

constexpr bool can_encode(ElementType type) {
  return is_float(type) || has_codes(type);
}

// `elements` is a whole number of blocks.
constexpr int64_t byte_size(ElementType type, int64_t elements) {
  return elements / traits(type).block_elements * traits(type).block_bytes;
}

}  // namespace burro
