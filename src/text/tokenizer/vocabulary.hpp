#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/token.hpp"
#include "text/tokenizer/hash_index.hpp"
#include "text/tokenizer/trie.hpp"

namespace burro::tokenizer {

// The largest published vocabularies have about 2^19 tokens, and their longest about 2^10 bytes.
constexpr int64_t max_tokens = int64_t{1} << 22;
constexpr size_t max_token_bytes = size_t{1} << 12;

// Numbered as in GGUF.
enum class TokenKind : uint8_t { normal = 1, unknown, control, user_defined, unused, byte };

// Whether a token of this kind stands for a piece of text.
constexpr bool is_text(TokenKind kind) {
  return kind == TokenKind::normal || kind == TokenKind::user_defined;
}

// The tokens, by id and by spelling.
class Vocabulary {
 public:
  Vocabulary() = default;

  // Takes one kind for each spelling. Errors name `origin`.
  Vocabulary(std::vector<std::string> spellings, std::vector<TokenKind> kinds,
             std::string_view origin);

  int64_t size() const { return std::ssize(spellings_); }
  bool contains(int64_t id) const { return id >= 0 && id < size(); }

  const std::string& spelling(Token token) const { return spellings_[token]; }
  TokenKind kind(Token token) const { return kinds_[token]; }
  void set_kind(Token token, TokenKind kind) { kinds_[token] = kind; }

  bool is_control(Token token) const {
    return kind(token) == TokenKind::control || kind(token) == TokenKind::unknown;
  }

  // Of two tokens with one spelling, finds the first.
  std::optional<Token> find(std::string_view spelling) const;

  // The tokens that a model may form from text and that start with `prefix`, keyed by the rest.
  std::vector<Trie::Entry> text_tokens(std::string_view prefix = {}) const;

 private:
  std::vector<std::string> spellings_;
  std::vector<TokenKind> kinds_;
  HashIndex index_;
};

// Text from a file as an error message shows it: in quotes, short and on one line.
std::string excerpt(std::string_view text);

}  // namespace burro::tokenizer
