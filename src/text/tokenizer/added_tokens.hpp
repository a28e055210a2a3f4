#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/function_ref.hpp"
#include "text/tokenizer/description.hpp"
#include "text/tokenizer/pre_tokenizer.hpp"

namespace burro::tokenizer {

// Finds added tokens in a text: the leftmost first, and of those the longest.
class AddedTokenFinder {
 public:
  void add(std::string_view spelling, const AddedToken& token, bool is_control);

  // Appends the added tokens of `piece` to `tokens`, and calls `between` for the text around them,
  // in order. Control tokens are left in the text unless `with_control`.
  void split(Piece piece, bool with_control, std::vector<Token>& tokens,
             FunctionRef<void(Piece)> between) const;

 private:
  struct Entry {
    AddedToken added;
    size_t length;
    bool is_control;
  };

  const Entry* longest_at(std::string_view text) const;

  // A trie. Node 0 is its root; an edge's key is its node and its byte.
  std::unordered_map<uint64_t, uint32_t> edges_;
  std::vector<std::optional<Entry>> nodes_{std::nullopt};

  // Spares nearly every byte of a text the look-up of an edge.
  std::array<bool, 256> starts_token_{};
};

}  // namespace burro::tokenizer
