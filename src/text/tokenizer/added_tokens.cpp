#include "text/tokenizer/added_tokens.hpp"

#include "text/tokenizer/characters.hpp"

namespace burro::tokenizer {
namespace {

uint64_t edge_key(uint64_t node, char byte) {
  return node << 8 | static_cast<uint8_t>(byte);
}

bool touches_word(std::string_view before, std::string_view after) {
  return (!before.empty() && is_word_character(last_character(before).code)) ||
         (!after.empty() && is_word_character(utf8::first_character(after).code));
}

std::string_view without_leading_space(std::string_view text) {
  while (!text.empty() && is_space(utf8::first_character(text).code)) {
    text.remove_prefix(utf8::first_character(text).length);
  }
  return text;
}

std::string_view without_trailing_space(std::string_view text) {
  while (!text.empty() && is_space(last_character(text).code)) {
    text.remove_suffix(last_character(text).length);
  }
  return text;
}

}  // namespace

void AddedTokenFinder::add(std::string_view spelling, const AddedToken& token, bool is_control) {
  if (spelling.empty()) {
    return;
  }
  uint32_t node = 0;
  for (const char byte : spelling) {
    const auto [edge, is_new] = edges_.try_emplace(edge_key(node, byte), nodes_.size());
    if (is_new) {
      nodes_.emplace_back();
    }
    node = edge->second;
  }
  nodes_[node] = Entry{token, spelling.size(), is_control};
  starts_token_[static_cast<uint8_t>(spelling.front())] = true;
}

const AddedTokenFinder::Entry* AddedTokenFinder::longest_at(std::string_view text) const {
  if (!starts_token_[static_cast<uint8_t>(text.front())]) {
    return nullptr;
  }
  const Entry* longest = nullptr;
  uint32_t node = 0;
  for (const char byte : text) {
    const auto edge = edges_.find(edge_key(node, byte));
    if (edge == edges_.end()) {
      break;
    }
    node = edge->second;
    longest = nodes_[node] ? &*nodes_[node] : longest;
  }
  return longest;
}

void AddedTokenFinder::split(Piece piece, bool with_control, std::vector<Token>& tokens,
                             FunctionRef<void(Piece)> between) const {
  const std::string_view text = piece.text;
  size_t done = 0;
  for (size_t position = 0; position < text.size();) {
    const Entry* entry = longest_at(text.substr(position));
    if (entry == nullptr) {
      ++position;
      continue;
    }
    const AddedToken& added = entry->added;
    const std::string_view after = text.substr(position + entry->length);
    if ((entry->is_control && !with_control) ||
        (added.single_word && touches_word(text.substr(0, position), after))) {
      position += entry->length;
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
