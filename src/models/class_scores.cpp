#include "models/class_scores.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace burro {

void turn_into_probabilities(ClassScores kind, std::span<float> scores) {
  if (kind == ClassScores::raw) {
    return;
  }
  const bool is_exclusive = kind == ClassScores::exclusive;
  const float top = std::ranges::max(scores);
  for (float& score : scores) {
    score = is_exclusive ? std::exp(score - top) : 1 / (1 + std::exp(-score));
  }
  const float total = is_exclusive ? std::reduce(scores.begin(), scores.end()) : 1;
  for (float& score : scores) {
    score /= total;
  }
}

}  // namespace burro
