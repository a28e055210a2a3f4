#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/tokenizer/description.hpp"

// Files state merges as pairs in order, or only as a score for each token.
namespace burro::tokenizer {

// Appends a merge that ranks after all the others. Fails unless all three tokens exist.
void add_merge(const Description& description, std::string_view left, std::string_view right,
               std::vector<Merge>& merges);

// The same for "left right".
void add_merge(const Description& description, std::string_view pair, std::vector<Merge>& merges);

// SentencePiece joins any two neighbours that spell a token, the best score first.
std::vector<Merge> merges_from_scores(const Vocabulary& vocabulary, std::span<const double> scores);

// Scores under which SentencePiece forms tokens in the order of their first merges.
std::vector<double> scores_from_merges(const Vocabulary& vocabulary, std::span<const Merge> merges);

}  // namespace burro::tokenizer
