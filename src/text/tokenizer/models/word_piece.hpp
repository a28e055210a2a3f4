#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "text/tokenizer/description.hpp"
#include "text/tokenizer/trie.hpp"

namespace burro::tokenizer {

// WordPiece: the longest token at each point of a word. A word with a gap is unknown as a whole.
class WordPiece {
 public:
  struct Workspace {};

  // The settings must outlive this object.
  WordPiece(const Vocabulary& vocabulary, const WordPieceSettings& settings);

  void encode(std::string_view word, Workspace& workspace, std::vector<Token>& tokens) const;

  // A token that starts a word gets a space in front, and one that continues it loses its prefix.
  std::string text_of(std::string_view spelling) const;

 private:
  bool append_pieces(std::string_view word, std::vector<Token>& tokens) const;

  const WordPieceSettings& settings_;
  Trie starts_;
  Trie continuations_;
};

}  // namespace burro::tokenizer
