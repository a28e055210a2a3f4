#include "text/tokenizer/added_tokens.hpp"

#include <utility>

#include "text/tokenizer/characters.hpp"

namespace burro::tokenizer {
namespace {

bool touches_word(std::string_view before, std::string_view after) {
  return (!before.empty() && is_word_character(last_character(before).code)) ||
         (!after.empty() && is_word_character(utf8::first_character(after).code));
}

Trie index_spellings(const std::vector<AddedTokenFinder::Entry>& entries) {
  std::vector<Trie::Entry> spellings;
  spellings.reserve(entries.size());
  for (int32_t index = 0; index < std::ssize(entries); ++index) {
    spellings.push_back({entries[index].spelling, index});
  }
  return Trie(std::move(spellings));
}

}  // namespace

AddedTokenFinder::AddedTokenFinder(std::vector<Entry> entries)
    : entries_(std::move(entries)), spellings_(index_spellings(entries_)) {}

void AddedTokenFinder::split(Piece piece, bool with_control, std::vector<Token>& tokens,
                             FunctionRef<void(Piece)> between) const {
  const std::string_view text = piece.text;
  size_t done = 0;
  for (size_t position = 0; position < text.size();) {
    const std::optional<Trie::Match> match = spellings_.longest_prefix(text.substr(position));
    if (!match) {
      ++position;
      continue;
    }
    const AddedToken& added = entries_[match->value].added;
    const std::string_view after = text.substr(position + match->length);
    if ((entries_[match->value].is_control && !with_control) ||
        (added.single_word && touches_word(text.substr(0, position), after))) {
      position += match->length;
      continue;
    }
    const std::string_view before = text.substr(done, position - done);
    between({added.strips_left ? without_trailing_space(before) : before,
             piece.starts_text && done == 0});
    tokens.push_back(added.token);
    done = text.size() - (added.strips_right ? without_leading_space(after) : after).size();
    position = done;
  }
  between({text.substr(done), piece.starts_text && done == 0});
}

}  // namespace burro::tokenizer
