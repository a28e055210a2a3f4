#pragma once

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

const TypeTraits& traits(ElementType type);
std::span<const TypeTraits> all_element_types();

// Ignores case.
std::optional<ElementType> find_element_type(std::string_view name);

bool is_quantized(ElementType type);

// F32, F16 or BF16.
bool is_float(ElementType type);

// `elements` is a whole number of blocks.
int64_t byte_size(ElementType type, int64_t elements);

}  // namespace burro
