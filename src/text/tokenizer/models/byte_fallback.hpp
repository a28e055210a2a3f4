#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "text/tokenizer/characters.hpp"
#include "text/tokenizer/vocabulary.hpp"

namespace burro::tokenizer {

// Spells text that has no token of its own with tokens such as <0xE2>.
class ByteFallback {
 public:
  ByteFallback(const Vocabulary& vocabulary, bool is_enabled) {
    for (size_t byte = 0; is_enabled && byte < tokens_.size(); ++byte) {
      tokens_[byte] = vocabulary.find(byte_token_name(byte));
    }
  }

  // Appends nothing and returns false unless every byte has a token.
  bool append(std::string_view text, std::vector<Token>& tokens) const {
    const auto has_token = [&](uint8_t byte) { return tokens_[byte].has_value(); };
    if (!std::all_of(text.begin(), text.end(), has_token)) {
      return false;
    }
    for (const char byte : text) {
      tokens.push_back(*tokens_[static_cast<uint8_t>(byte)]);
    }
    return true;
  }

 private:
  std::array<std::optional<Token>, 0x100> tokens_;
};

}  // namespace burro::tokenizer
