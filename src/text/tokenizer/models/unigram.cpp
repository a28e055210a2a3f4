#include "text/tokenizer/models/unigram.hpp"

#include <algorithm>

#include "text/tokenizer/characters.hpp"

namespace burro::tokenizer {
namespace {

// How much worse than the worst token a character without a token scores.
constexpr double unknown_penalty = 10;

// Added tokens beyond the model's own have no score.
Trie scored_tokens(const Vocabulary& vocabulary, const UnigramSettings& settings) {
  std::vector<Trie::Entry> entries = vocabulary.text_tokens();
  std::erase_if(entries,
                [&](Trie::Entry entry) { return entry.value >= std::ssize(settings.scores); });
  return Trie(std::move(entries));
}

double lowest_score(const Vocabulary& vocabulary, const UnigramSettings& settings) {
  double lowest = 0;
  for (Token token = 0; token < std::ssize(settings.scores); ++token) {
    if (vocabulary.kind(token) == TokenKind::normal) {
      lowest = std::min(lowest, settings.scores[token]);
    }
  }
  return lowest;
}

}  // namespace

Unigram::Unigram(const Vocabulary& vocabulary, const UnigramSettings& settings)
    : settings_(settings),
      pieces_(scored_tokens(vocabulary, settings)),
      byte_fallback_(vocabulary, settings.byte_fallback),
      unknown_score_(lowest_score(vocabulary, settings) - unknown_penalty) {}

// Of two cuts with one score, the one with the longer last token wins.
void Unigram::find_best_cuts(std::string_view word, std::vector<Workspace::Cut>& cuts) const {
  cuts.assign(word.size() + 1, {});
  for_each_character(word, [&](char32_t /*code*/, std::string_view character) {
    const size_t start = character.data() - word.data();
    const auto offer = [&](Token token, size_t length, double score) {
      Workspace::Cut& best = cuts[start + length];
      const double total = cuts[start].score + score;
      if (best.length == 0 || total > best.score) {
        best = {total, token, static_cast<uint32_t>(length)};
      }
    };
    bool has_token = false;
    pieces_.for_each_prefix(word.substr(start), [&](Trie::Match match) {
      offer(match.value, match.length, settings_.scores[match.value]);
      has_token = has_token || match.length == character.size();
    });
    if (!has_token) {
      offer(settings_.unknown, character.size(), unknown_score_);
    }
  });
}

void Unigram::encode(std::string_view word, Workspace& workspace,
                     std::vector<Token>& tokens) const {
  const std::vector<Workspace::Cut>& cuts = workspace.cuts_;
  std::vector<size_t>& chosen = workspace.chosen_;
  find_best_cuts(word, workspace.cuts_);
  for (size_t end = word.size(); end > 0; end -= cuts[end].length) {
    const bool joins_next = !chosen.empty() && cuts[end].token == settings_.unknown &&
                            cuts[chosen.back()].token == settings_.unknown;
    if (!joins_next) {
      chosen.push_back(end);
    }
  }
  for (size_t start = 0; !chosen.empty(); chosen.pop_back()) {
    const size_t end = chosen.back();
    const Token token = cuts[end].token;
    if (token != settings_.unknown ||
        !byte_fallback_.append(word.substr(start, end - start), tokens)) {
      tokens.push_back(token);
    }
    start = end;
  }
}

}  // namespace burro::tokenizer
