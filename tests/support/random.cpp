#include "support/random.hpp"

#include <cmath>

namespace burro::testing {
namespace {

// FNV-1a
uint64_t hash_text(const std::string& text) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const char character : text) {
    hash = (hash ^ static_cast<uint8_t>(character)) * 0x100000001B3;
  }
  return hash;
}

// SplitMix64's finaliser
uint64_t mix(uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

}  // namespace

std::vector<float> random_floats(const std::string& seed, int64_t count) {
  const uint64_t first = hash_text(seed);
  std::vector<float> values(count);
  for (int64_t index = 0; index < count; ++index) {
    values[index] = static_cast<float>(mix(first + index) >> 40) * 0x1p-23F - 1;
  }
  return values;
}

std::vector<Token> random_tokens(const std::string& seed, int64_t count, int64_t vocabulary) {
  std::vector<Token> tokens;
  for (const double value : random_floats(seed, count)) {
    tokens.push_back(static_cast<Token>((value + 1) / 2 * vocabulary));
  }
  return tokens;
}

Weight random_weight(const std::string& name, const Shape& shape) {
  const bool is_vector = shape.size() == 1;
  const double centre = is_vector && name.ends_with("weight") ? 1 : 0;
  const double spread = is_vector ? 0.3 : 2 / std::sqrt(shape.back());
  std::vector<float> values = random_floats(name, element_count(shape));
  for (float& value : values) {
    value = static_cast<float>(centre + spread * value);
  }
  return Weight::from_floats(name, shape, values);
}

}  // namespace burro::testing
