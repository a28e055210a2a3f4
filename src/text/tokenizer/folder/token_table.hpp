#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/tokenizer/description.hpp"
#include "text/tokenizer/folder/settings.hpp"

namespace burro::tokenizer {

// Collects tokens that arrive in any order.
class TokenTable {
 public:
  // `count` is about how many will come. Errors name `origin`.
  TokenTable(int64_t count, std::string origin);

  void put(int64_t id, std::string_view spelling, TokenKind kind);

  // A description with the vocabulary and the added tokens. Of two with one id, the last counts.
  Description finish(std::span<const ListedToken> listed);

 private:
  int64_t id_limit_;
  std::string origin_;
  std::vector<std::string> spellings_;
  std::vector<TokenKind> kinds_;
};

}  // namespace burro::tokenizer
