#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "text/tokenizer/description.hpp"
#include "text/tokenizer/models/byte_fallback.hpp"
#include "text/tokenizer/trie.hpp"

namespace burro::tokenizer {

// SentencePiece's unigram model: of all ways to cut a word into tokens, the best sum of scores.
class Unigram {
 public:
  // The memory that one caller uses again for each word.
  class Workspace {
    friend Unigram;

    // The best cut of the word's first bytes: its score, and its last token with that one's length.
    struct Cut {
      double score = 0;
      Token token = 0;
      uint32_t length = 0;  // 0 until a cut is found
    };

    std::vector<Cut> cuts_;       // by the number of bytes
    std::vector<size_t> chosen_;  // where the best cut's tokens end, from the last to the first
  };

  // The settings must outlive this object.
  Unigram(const Vocabulary& vocabulary, const UnigramSettings& settings);

  // Appends the tokens of `word`, in linear time.
  void encode(std::string_view word, Workspace& workspace, std::vector<Token>& tokens) const;

 private:
  void find_best_cuts(std::string_view word, std::vector<Workspace::Cut>& cuts) const;

  const UnigramSettings& settings_;
  Trie pieces_;
  ByteFallback byte_fallback_;
  double unknown_score_;
};

}  // namespace burro::tokenizer
