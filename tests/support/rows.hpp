#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "base/arithmetic.hpp"
#include "graph/plan.hpp"

namespace burro::testing {

using FloatRows = std::vector<std::vector<float>>;

// Every token's output for one sequence, fed `chunk` tokens at a time.
inline FloatRows run_sequence(Plan& plan, std::span<const Token> tokens, int64_t chunk = 512) {
  std::vector<PageId> pages(divide_rounding_up(std::ssize(tokens), page_tokens));
  std::iota(pages.begin(), pages.end(), 0);
  FloatRows rows;
  for (int64_t start = 0; start < std::ssize(tokens); start += chunk) {
    const int64_t count = std::min(chunk, std::ssize(tokens) - start);
    const SequenceStep step{tokens.subspan(start, count), start, pages, count};
    plan.run({&step, 1}, [&](int /*sequence*/, int64_t /*index*/, std::span<const float> row) {
      rows.emplace_back(row.begin(), row.end());
    });
  }
  return rows;
}

// |ours - reference| / |reference - its mean| in the worst row; infinite for a NaN or other sizes.
template <class Ours, class Reference>
double worst_error(const Ours& ours, const Reference& reference) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  double worst = ours.size() == reference.size() && !ours.empty() ? 0 : infinity;
  for (size_t row = 0; row < ours.size() && worst < infinity; ++row) {
    const auto& expected = reference[row];
    if (ours[row].size() != expected.size()) {
      return infinity;
    }
    const double mean = std::accumulate(expected.begin(), expected.end(), 0.0) / expected.size();
    double distance = 0;
    double spread = 0;
    for (size_t index = 0; index < expected.size(); ++index) {
      distance += std::pow(ours[row][index] - expected[index], 2);
      spread += std::pow(expected[index] - mean, 2);
    }
    const double error = std::sqrt(distance / spread);
    worst = std::isnan(error) ? infinity : std::max(worst, error);
  }
  return worst;
}

}  // namespace burro::testing
