#include "text/tokenizer/merges.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/utf8.hpp"

namespace burro::tokenizer {
namespace {

// The score that SentencePiece itself gives the tokens that it forms last.
constexpr double lowest_score = -1e9;

bool is_join(const Vocabulary& vocabulary, Token token, std::string_view left,
             std::string_view right) {
  if (!vocabulary.contains(token)) {
    return false;
  }
  const std::string_view text = vocabulary.spelling(token);
  return text.starts_with(left) && text.substr(left.size()) == right;
}

void add_merges_that_form(Token result, uint32_t rank, const Vocabulary& vocabulary,
                          std::vector<Merge>& merges) {
  const std::string_view text = vocabulary.spelling(result);
  for (size_t cut = 0; cut < text.size();) {
    cut += utf8::first_character(text.substr(cut)).length;
    const auto left = cut < text.size() ? vocabulary.find(text.substr(0, cut)) : std::nullopt;
    const auto right = left ? vocabulary.find(text.substr(cut)) : std::nullopt;
    if (right) {
      merges.push_back({*left, *right, result, rank});
    }
  }
}

}  // namespace

void add_merge(const Description& description, std::string_view left, std::string_view right,
               std::vector<Merge>& merges) {
  const auto token_of = [&](std::string_view spelling) {
    const std::optional<Token> token = description.vocabulary.find(spelling);
    if (!token) {
      fail("{}: merge {} needs the token {}, which is not in the vocabulary", description.origin,
           merges.size(), excerpt(spelling));
    }
    return *token;
  };
  Merge merge{token_of(left), token_of(right), 0, static_cast<uint32_t>(merges.size())};
  // Tokens are mostly numbered in the order of their merges, which saves a third of the look-ups.
  const Token previous = merges.empty() ? 0 : merges.back().result;
  if (is_join(description.vocabulary, previous + 1, left, right)) {
    merge.result = previous + 1;
  } else if (is_join(description.vocabulary, previous, left, right)) {
    merge.result = previous;
  } else {
    merge.result = token_of(std::string(left).append(right));
  }
  merges.push_back(merge);
}

void add_merge(const Description& description, std::string_view pair, std::vector<Merge>& merges) {
  const size_t space = pair.find(' ', 1);
  if (space == std::string_view::npos) {
    fail("{}: merge {} is {}, not two tokens with a space between them", description.origin,
         merges.size(), excerpt(pair));
  }
  add_merge(description, pair.substr(0, space), pair.substr(space + 1), merges);
}

std::vector<Merge> merges_from_scores(const Vocabulary& vocabulary,
                                      std::span<const double> scores) {
  std::vector<Token> tokens;
  for (Token token = 0; token < vocabulary.size(); ++token) {
    if (is_text(vocabulary.kind(token))) {
      tokens.push_back(token);
    }
  }
  std::stable_sort(tokens.begin(), tokens.end(),
                   [&](Token a, Token b) { return scores[a] > scores[b]; });
  std::vector<Merge> merges;
  uint32_t rank = 0;
  for (size_t index = 0; index < tokens.size(); ++index) {
    rank += index > 0 && scores[tokens[index]] != scores[tokens[index - 1]];
    add_merges_that_form(tokens[index], rank, vocabulary, merges);
  }
  return merges;
}

std::vector<double> scores_from_merges(const Vocabulary& vocabulary,
                                       std::span<const Merge> merges) {
  std::vector<double> scores(vocabulary.size(), lowest_score);
  for (const Merge& merge : merges) {
    scores[merge.result] = std::max(scores[merge.result], -static_cast<double>(merge.rank));
  }
  return scores;
}

}  // namespace burro::tokenizer
