#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace burro::tokenizer {

// SentencePiece's normalization rules in their precompiled form: the size of a double-array trie,
// the trie, and the replacements that its leaves point to, each ending with NUL.
class CharacterMap {
 public:
  explicit CharacterMap(std::string_view precompiled);

  // Goes by grapheme, as Hugging Face's tokenizers do, where SentencePiece takes the longest rule.
  std::string apply(std::string_view text) const;

 private:
  void append_grapheme(std::string_view grapheme, std::string& output) const;

  // What the shortest rule that `text` starts with gives.
  std::optional<std::string_view> replacement_for(std::string_view text) const;

  uint32_t unit(size_t index) const { return index < units_.size() ? units_[index] : 0; }

  std::vector<uint32_t> units_;
  std::string replacements_;
};

}  // namespace burro::tokenizer
