#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tensor/element_type.hpp"

// What GGUF's reader and writer both know.
namespace burro::gguf {

constexpr std::string_view magic = "GGUF";
constexpr uint32_t oldest_version = 2;
constexpr uint32_t newest_version = 3;
constexpr int64_t default_alignment = 32;
constexpr size_t max_dimensions = 4;

constexpr std::string_view alignment_key = "general.alignment";

enum class ValueType : uint32_t {
  u8,
  i8,
  u16,
  i16,
  u32,
  i32,
  f32,
  boolean,
  string,
  array,
  u64,
  i64,
  f64
};

// Both are empty where the other side has no such type.
std::optional<ElementType> element_type_of(uint32_t type_id);
std::optional<uint32_t> type_id_of(ElementType type);

// Names a type that ElementType lacks: "Q4_0_4_4", "IQ4_K (private to ik_llama.cpp)".
std::string describe_foreign_type(uint32_t type_id);

}  // namespace burro::gguf
