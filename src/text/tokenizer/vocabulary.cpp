#include "text/tokenizer/vocabulary.hpp"

#include <functional>
#include <utility>

#include "base/error.hpp"
#include "base/utf8.hpp"

namespace burro::tokenizer {
namespace {

uint32_t hash_of(std::string_view spelling) {
  return static_cast<uint32_t>(std::hash<std::string_view>{}(spelling));
}

}  // namespace

Vocabulary::Vocabulary(std::vector<std::string> spellings, std::vector<TokenKind> kinds,
                       std::string_view origin)
    : spellings_(std::move(spellings)), kinds_(std::move(kinds)) {
  if (size() == 0 || size() > max_tokens) {
    fail("{}: the vocabulary has {} tokens; it must have 1 to {}", origin, size(), max_tokens);
  }
  index_ = HashIndex(spellings_.size());
  for (auto token = static_cast<Token>(size() - 1); token >= 0; --token) {
    const std::string& text = spellings_[token];
    if (text.size() > max_token_bytes) {
      fail("{}: token {} is longer than the limit of {} bytes", origin, token, max_token_bytes);
    }
    const auto same = [&](Token other) { return spellings_[other] == text; };
    if (!text.empty()) {
      index_.set(hash_of(text), same, token);
    }
  }
}

std::optional<Token> Vocabulary::find(std::string_view spelling) const {
  const auto same = [&](Token other) { return spellings_[other] == spelling; };
  const Token token = index_.find(hash_of(spelling), same);
  return token == HashIndex::absent ? std::nullopt : std::optional(token);
}

std::vector<Trie::Entry> Vocabulary::text_tokens(std::string_view prefix) const {
  std::vector<Trie::Entry> entries;
  for (Token token = 0; token < size(); ++token) {
    const std::string_view text = spellings_[token];
    if (is_text(kinds_[token]) && text.starts_with(prefix)) {
      entries.push_back({text.substr(prefix.size()), token});
    }
  }
  return entries;
}

std::string excerpt(std::string_view text) {
  constexpr size_t shown_bytes = 60;
  std::string shown;
  for (const char byte : utf8::repaired(text.substr(0, shown_bytes))) {
    const auto code = static_cast<uint8_t>(byte);
    shown += code < ' ' ? fmt::format("\\x{:02x}", code) : std::string(1, byte);
  }
  return fmt::format("\"{}{}\"", shown, text.size() > shown_bytes ? "..." : "");
}

}  // namespace burro::tokenizer
