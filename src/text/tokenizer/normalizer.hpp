#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/tokenizer/description.hpp"

namespace burro::tokenizer {

// Runs normalizer steps in order. Bytes that are not UTF-8 pass through.
class Normalizer {
 public:
  explicit Normalizer(std::span<const NormalizerStep> steps);

  std::string apply(std::string_view text) const;

 private:
  std::vector<std::function<std::string(std::string_view)>> steps_;
};

}  // namespace burro::tokenizer
