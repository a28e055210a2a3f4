#include "text/tokenizer/models/word_piece.hpp"

#include <algorithm>
#include <array>

#include "text/tokenizer/characters.hpp"

namespace burro::tokenizer {
namespace {

// What a tidy decoder puts no space before.
constexpr auto attached =
    std::to_array<std::string_view>({".", "?", "!", ",", "n't", "'m", "'s", "'ve", "'re"});

size_t count_characters(std::string_view word) {
  size_t count = 0;
  for_each_character(word, [&](char32_t /*code*/, std::string_view /*bytes*/) { ++count; });
  return count;
}

}  // namespace

WordPiece::WordPiece(const Vocabulary& vocabulary, const WordPieceSettings& settings)
    : settings_(settings),
      starts_(vocabulary.text_tokens()),
      continuations_(vocabulary.text_tokens(settings.prefix)) {}

void WordPiece::encode(std::string_view word, Workspace& /*workspace*/,
                       std::vector<Token>& tokens) const {
  const size_t start = tokens.size();
  const size_t limit = settings_.max_word_characters;
  const bool is_too_long = word.size() > limit && count_characters(word) > limit;
  if (is_too_long || !append_pieces(word, tokens)) {
    tokens.resize(start);
    tokens.push_back(settings_.unknown);
  }
}

bool WordPiece::append_pieces(std::string_view word, std::vector<Token>& tokens) const {
  for (const Trie* pieces = &starts_; !word.empty(); pieces = &continuations_) {
    const std::optional<Trie::Match> match = pieces->longest_prefix(word);
    if (!match) {
      return false;
    }
    tokens.push_back(match->value);
    word.remove_prefix(match->length);
  }
  return true;
}

std::string WordPiece::text_of(std::string_view spelling) const {
  if (spelling.starts_with(settings_.prefix)) {
    return std::string(spelling.substr(settings_.prefix.size()));
  }
  const auto starts_spelling = [&](std::string_view start) { return spelling.starts_with(start); };
  const bool attaches =
      settings_.tidies_spaces && std::any_of(attached.begin(), attached.end(), starts_spelling);
  return std::string(attaches ? "" : " ").append(spelling);
}

}  // namespace burro::tokenizer
