#pragma once

#include "harness.hpp"
#include "text/tokenizer/tokenizer.hpp"

namespace burro::fuzz {

inline void use_tokenizer(const Tokenizer& tokenizer, std::string_view text) {
  constexpr int64_t max_length = 8;
  std::vector<Token> tokens = tokenizer.encode(text);
  for (const Token token : tokens) {
    require(token >= 0 && token < tokenizer.size(), "a token is in the vocabulary");
  }
  for (Token token = -1; token <= tokenizer.size(); ++token) {
    tokens.push_back(token);
  }
  Detokenizer detokenizer(tokenizer, {.show_control = text.size() % 2 == 0, .starts_text = true});
  for (const Token token : tokens) {
    require(utf8::is_valid(detokenizer.push(token)), "decoded text is UTF-8");
  }
  detokenizer.finish();
  tokenizer.encode(tokenizer.guard(text), {.add_special = false, .has_guards = true});
  succeeds([&] { tokenizer.encode_input(text, "a b", max_length); });
}

}  // namespace burro::fuzz
