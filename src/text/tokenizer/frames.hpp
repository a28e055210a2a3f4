#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/token.hpp"

namespace burro::tokenizer {

// A special token or the place of a text, with the token type that it gets.
struct FramePart {
  static constexpr Token first_text = -1;
  static constexpr Token second_text = -2;

  Token token;
  int32_t type = 0;

  bool is_text() const { return token < 0; }
  bool operator==(const FramePart&) const = default;
};

// Holds each of its texts once.
using Frame = std::vector<FramePart>;

// How one text, or a pair of texts, is set among special tokens.
struct Frames {
  Frame single{{FramePart::first_text, 0}};
  Frame pair{{FramePart::first_text, 0}, {FramePart::second_text, 1}};

  // A text that is too long loses its start, not its end.
  bool truncates_left = false;

  // The tokens before and after a single text.
  std::vector<Token> leading() const;
  std::vector<Token> trailing() const;

  bool operator==(const Frames&) const = default;
};

// The usual shape: "opening A closing", and for a pair "separator B closing" after that.
struct UsualFrame {
  std::optional<Token> opening;
  std::optional<Token> closing;
  std::optional<Token> separator;
  int32_t second_type = 0;

  Frames frames() const;
};

}  // namespace burro::tokenizer
