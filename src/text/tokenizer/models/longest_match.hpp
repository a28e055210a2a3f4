#pragma once

#include <string_view>
#include <vector>

#include "text/tokenizer/description.hpp"
#include "text/tokenizer/trie.hpp"

namespace burro::tokenizer {

// RWKV's model: the longest token at each point. A byte that starts no token is dropped.
class LongestMatch {
 public:
  struct Workspace {};

  explicit LongestMatch(const Vocabulary& vocabulary) : pieces_(vocabulary.text_tokens()) {}

  void encode(std::string_view text, Workspace& /*workspace*/, std::vector<Token>& tokens) const {
    while (!text.empty()) {
      const std::optional<Trie::Match> match = pieces_.longest_prefix(text);
      if (match) {
        tokens.push_back(match->value);
      }
      text.remove_prefix(match ? match->length : 1);
    }
  }

 private:
  Trie pieces_;
};

}  // namespace burro::tokenizer
