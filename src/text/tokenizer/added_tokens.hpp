#pragma once

#include <string>
#include <vector>

#include "base/function_ref.hpp"
#include "text/tokenizer/description.hpp"
#include "text/tokenizer/pre_tokenizer.hpp"
#include "text/tokenizer/trie.hpp"

namespace burro::tokenizer {

// Finds added tokens in a text: the leftmost first, and of those the longest.
class AddedTokenFinder {
 public:
  struct Entry {
    std::string spelling;
    AddedToken added;
    bool is_control;
  };

  explicit AddedTokenFinder(std::vector<Entry> entries);

  // Appends the added tokens of `piece` to `tokens`, and calls `between` for the text around them,
  // in order. Control tokens are left in the text unless `with_control`.
  void split(Piece piece, bool with_control, std::vector<Token>& tokens,
             FunctionRef<void(Piece)> between) const;

 private:
  std::vector<Entry> entries_;
  Trie spellings_;
};

}  // namespace burro::tokenizer
