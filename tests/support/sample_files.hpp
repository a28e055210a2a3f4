#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

// Files spelled out byte by byte from their specifications, without the writers under test.
namespace burro::testing {

// Numbers in their own width; strings as they are.
template <class... Parts>
std::string bytes_of(const Parts&... parts) {
  std::string bytes;
  const auto append = [&]<class Part>(const Part& part) {
    if constexpr (std::is_arithmetic_v<Part>) {
      bytes.append(reinterpret_cast<const char*>(&part), sizeof(part));
    } else {
      bytes += part;
    }
  };
  (append(parts), ...);
  return bytes;
}

// A GGUF string, or the header of a safetensors file.
inline std::string with_length(std::string_view text) {
  return bytes_of(uint64_t{text.size()}, text);
}

namespace type_id {

constexpr uint32_t u8 = 0;
constexpr uint32_t i8 = 1;
constexpr uint32_t u16 = 2;
constexpr uint32_t i16 = 3;
constexpr uint32_t u32 = 4;
constexpr uint32_t i32 = 5;
constexpr uint32_t f32 = 6;
constexpr uint32_t boolean = 7;
constexpr uint32_t string = 8;
constexpr uint32_t array = 9;
constexpr uint32_t u64 = 10;
constexpr uint32_t i64 = 11;
constexpr uint32_t f64 = 12;

}  // namespace type_id

template <class... Parts>
std::string setting(std::string_view key, uint32_t type, const Parts&... value) {
  return bytes_of(with_length(key), type, value...);
}

// `sizes` are innermost first, as in the file. Type 0 is F32.
inline std::string tensor(std::string_view name, const std::vector<uint64_t>& sizes,
                          uint32_t type = 0, uint64_t offset = 0) {
  std::string bytes = bytes_of(with_length(name), static_cast<uint32_t>(sizes.size()));
  for (const uint64_t size : sizes) {
    bytes += bytes_of(size);
  }
  return bytes + bytes_of(type, offset);
}

struct GgufSample {
  std::vector<std::string> settings;
  std::vector<std::string> tensors;
  std::string data;
  uint32_t version = 3;
  size_t alignment = 32;

  std::string bytes() const {
    std::string file =
        bytes_of("GGUF", version, uint64_t{tensors.size()}, uint64_t{settings.size()});
    for (const auto* entries : {&settings, &tensors}) {
      for (const std::string& entry : *entries) {
        file += entry;
      }
    }
    file.append((alignment - file.size() % alignment) % alignment, '\0');
    return file + data;
  }
};

// Holds a vector of one float.
inline std::string safetensors_sample(std::string_view name, float value) {
  constexpr std::string_view entry = R"(":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}})";
  return bytes_of(with_length(bytes_of("{\"", name, entry)), value);
}

}  // namespace burro::testing
