#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "text/tokenizer/description.hpp"
#include "text/tokenizer/hash_index.hpp"
#include "text/tokenizer/models/byte_fallback.hpp"

namespace burro::tokenizer {

// Byte-pair encoding: a word starts as characters, and neighbours merge in order of rank.
class Bpe {
 public:
  // The memory that one caller uses again for each word.
  class Workspace {
    friend Bpe;

    // A link in the word's list. One that was merged away stays behind, unlinked.
    struct Symbol {
      Token token;
      int32_t previous;
      int32_t next;
      int32_t merge;  // the index of the merge with the next symbol, if any
    };

    std::vector<Symbol> symbols_;
    std::vector<uint64_t> queue_;  // a heap of ranks, each with a symbol's index in its low half
  };

  // Both must outlive this object.
  Bpe(const Vocabulary& vocabulary, const BpeSettings& settings);

  // Appends the tokens of `word`, in time n log n.
  void encode(std::string_view word, Workspace& workspace, std::vector<Token>& tokens) const;

 private:
  void append_characters(std::string_view word, std::vector<Token>& tokens) const;
  void queue_pair(int32_t left, Workspace& workspace) const;
  void merge_all(Workspace& workspace) const;

  const Vocabulary& vocabulary_;
  const BpeSettings& settings_;
  HashIndex merge_index_;
  ByteFallback byte_fallback_;

  // By code, for a range that holds GPT-2's alphabet.
  std::array<std::optional<Token>, 0x180> character_tokens_;
};

}  // namespace burro::tokenizer
