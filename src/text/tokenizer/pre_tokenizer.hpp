#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "base/function_ref.hpp"
#include "text/tokenizer/description.hpp"
#include "text/tokenizer/regex.hpp"

namespace burro::tokenizer {

struct Piece {
  std::string_view text;
  bool starts_text;  // nothing, not even an added token, comes before it
};

// Runs pre-tokenizer steps in order, each on the pieces that the one before it made.
class PreTokenizer {
 public:
  struct CompiledSplit {
    Split settings;
    Regex regex;
  };

  explicit PreTokenizer(std::span<const PreTokenizerStep> steps);

  // No word is empty.
  void for_each_word(Piece piece, FunctionRef<void(std::string_view)> visit) const {
    run_from(0, piece, visit);
  }

 private:
  void run_from(size_t step, Piece piece, FunctionRef<void(std::string_view)> visit) const;

  std::vector<std::variant<CompiledSplit, MarkSpaces, SpellBytes, BertWords>> steps_;
};

}  // namespace burro::tokenizer
