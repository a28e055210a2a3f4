#include "text/tokenizer/models/bpe.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <string>

#include "base/error.hpp"
#include "base/utf8.hpp"

namespace burro::tokenizer {
namespace {

constexpr int32_t none = HashIndex::absent;
constexpr int half_bits = 32;

uint64_t pack(uint32_t high, uint32_t low) {
  return uint64_t{high} << half_bits | low;
}

uint32_t hash_of(Token left, Token right) {
  constexpr uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  return pack(left, right) * golden_ratio >> half_bits;
}

auto joins(const std::vector<Merge>& merges, Token left, Token right) {
  return [&merges, left, right](int32_t index) {
    return merges[index].left == left && merges[index].right == right;
  };
}

}  // namespace

Bpe::Bpe(const Vocabulary& vocabulary, const BpeSettings& settings)
    : vocabulary_(vocabulary),
      settings_(settings),
      merge_index_(settings.merges.size()),
      byte_fallback_(vocabulary, settings.byte_fallback) {
  for (int32_t index = 0; index < std::ssize(settings.merges); ++index) {
    const auto [left, right, result, rank] = settings.merges[index];
    merge_index_.set(hash_of(left, right), joins(settings.merges, left, right), index);
  }
  for (char32_t code = 0; code < character_tokens_.size(); ++code) {
    std::string character;
    utf8::append(character, code);
    character_tokens_[code] = vocabulary.find(character);
  }
}

void Bpe::encode(std::string_view word, Workspace& workspace, std::vector<Token>& tokens) const {
  if (settings_.whole_words) {
    const std::optional<Token> token = vocabulary_.find(word);
    if (token && vocabulary_.kind(*token) == TokenKind::normal) {
      tokens.push_back(*token);
      return;
    }
  }
  if (word.size() > std::numeric_limits<int32_t>::max()) {
    fail("the text has a word of {} bytes, which is too long to tokenize", word.size());
  }
  const size_t start = tokens.size();
  append_characters(word, tokens);
  const auto count = static_cast<int32_t>(tokens.size() - start);
  if (count < 2) {
    return;
  }
  auto& symbols = workspace.symbols_;
  symbols.resize(count);
  for (int32_t index = 0; index < count; ++index) {
    symbols[index] = {tokens[start + index], index - 1, index + 1 < count ? index + 1 : none, none};
  }
  merge_all(workspace);
  tokens.resize(start);
  for (int32_t index = 0; index != none; index = symbols[index].next) {
    tokens.push_back(symbols[index].token);
  }
}

void Bpe::append_characters(std::string_view word, std::vector<Token>& tokens) const {
  bool after_unknown = false;
  while (!word.empty()) {
    const utf8::Character decoded = utf8::first_character(word);
    const std::string_view character = word.substr(0, decoded.length);
    word.remove_prefix(decoded.length);
    const std::optional<Token> token = decoded.code < character_tokens_.size()
                                           ? character_tokens_[decoded.code]
                                           : vocabulary_.find(character);
    if (token) {
      tokens.push_back(*token);
    }
    const bool is_unknown = !token && !byte_fallback_.append(character, tokens);
    if (is_unknown && settings_.unknown && !(after_unknown && settings_.fuse_unknown)) {
      tokens.push_back(*settings_.unknown);
    }
    after_unknown = is_unknown;
  }
}

void Bpe::queue_pair(int32_t left, Workspace& workspace) const {
  if (left == none) {
    return;
  }
  Workspace::Symbol& symbol = workspace.symbols_[left];
  symbol.merge = none;
  if (symbol.next != none) {
    const Token right = workspace.symbols_[symbol.next].token;
    symbol.merge = merge_index_.find(hash_of(symbol.token, right),
                                     joins(settings_.merges, symbol.token, right));
  }
  if (symbol.merge != none) {
    workspace.queue_.push_back(pack(settings_.merges[symbol.merge].rank, left));
    std::push_heap(workspace.queue_.begin(), workspace.queue_.end(), std::greater());
  }
}

void Bpe::merge_all(Workspace& workspace) const {
  auto& symbols = workspace.symbols_;
  auto& queue = workspace.queue_;
  for (int32_t index = 0; index < std::ssize(symbols); ++index) {
    queue_pair(index, workspace);
  }
  while (!queue.empty()) {
    std::pop_heap(queue.begin(), queue.end(), std::greater());
    const auto rank = static_cast<uint32_t>(queue.back() >> half_bits);
    const auto index = static_cast<int32_t>(queue.back());
    queue.pop_back();
    Workspace::Symbol& left = symbols[index];
    if (left.merge == none || settings_.merges[left.merge].rank != rank) {
      continue;  // one of the two has been merged since the pair was queued
    }
    Workspace::Symbol& right = symbols[left.next];
    left.token = settings_.merges[left.merge].result;
    left.next = right.next;
    right.merge = none;
    if (left.next != none) {
      symbols[left.next].previous = index;
    }
    queue_pair(left.previous, workspace);
    queue_pair(index, workspace);
  }
}

}  // namespace burro::tokenizer
