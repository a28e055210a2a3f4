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
  q4_0,
  q4_1,
  q5_0,
  q5_1,
  q8_0,
  q4_k,
  q5_k,
  q6_k,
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
  int block_elements;     // 1 unless quantized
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
  return traits(type).block_elements > 1;
}

// F32, F16 or BF16.
constexpr bool is_float(ElementType type) {
  return type == ElementType::f32 || type == ElementType::f16 || type == ElementType::bf16;
}

// `elements` is a whole number of blocks.
constexpr int64_t byte_size(ElementType type, int64_t elements) {
  return elements / traits(type).block_elements * traits(type).block_bytes;
}

}  // namespace burro
