#include "engine/perplexity.hpp"

#include <cmath>

#include "support/errors.hpp"
#include "support/fake_plan.hpp"

namespace burro {
namespace {

using testing::fails_with;
using testing::FakePlan;

constexpr int vocabulary = 70;
constexpr EngineLimits small_limits{vocabulary, 64, 64};

// Logits that depend on every token of the history.
FakePlan::Logits wavy(double phase) {
  return [phase](const std::vector<Token>& history) {
    double state = 0;
    for (const Token token : history) {
      state = std::fmod(state * 3 + token + 1, 101);
    }
    std::vector<float> logits(vocabulary);
    for (int token = 0; token < vocabulary; ++token) {
      logits[token] = static_cast<float>(3 * std::sin(state * token + phase) - 100 * phase);
    }
    return logits;
  };
}

std::vector<double> log_softmax(const std::vector<float>& logits) {
  double total = 0;
  for (const double logit : logits) {
    total += std::exp(logit);
  }
  std::vector<double> result(logits.begin(), logits.end());
  for (double& value : result) {
    value -= std::log(total);
  }
  return result;
}

std::vector<Token> text_of(int length) {
  std::vector<Token> tokens(length);
  for (int index = 0; index < length; ++index) {
    tokens[index] = (index * index + 5) % vocabulary;
  }
  return tokens;
}

TEST(Perplexity, ScoresTheSecondHalfOfWholeWindowsThatBeginWithBos) {
  const std::vector<Token> text = text_of(40);
  double loss = 0;
  double divergence = 0;
  double agreements = 0;
  for (const int start : {0, 11, 22}) {
    for (const int position : {5, 6, 7, 8, 9}) {
      std::vector<Token> history(&text[start], &text[start + position + 1]);
      history[0] = 1;
      const std::vector<double> ours = log_softmax(wavy(0.1)(history));
      const std::vector<double> theirs = log_softmax(wavy(0)(history));
      loss -= ours[text[start + position + 1]];
      for (int token = 0; token < vocabulary; ++token) {
        divergence += std::exp(theirs[token]) * (theirs[token] - ours[token]);
      }
      agreements += std::max_element(ours.begin(), ours.end()) - ours.begin() ==
                    std::max_element(theirs.begin(), theirs.end()) - theirs.begin();
    }
  }
  for (const int64_t buffered_rows : {0, 2, 100}) {
    FakePlan plan(wavy(0.1), 4, 1);
    FakePlan reference_plan(wavy(0), 3, 1);
    Engine engine(plan, small_limits);
    Engine reference(reference_plan, small_limits);
    const PerplexitySettings settings{
        .window = 11, .bos = 1, .buffer_bytes = buffered_rows * vocabulary * 4};
    const PerplexityResult result = measure_perplexity(engine, &reference, text, settings);
    EXPECT_EQ(result.scored_tokens, 15);
    EXPECT_NEAR(std::log(result.perplexity), loss / 15, 1e-6);
    EXPECT_NEAR(*result.kl, divergence / 15, 1e-6);
    EXPECT_EQ(result.top1, agreements / 15);
    EXPECT_EQ(measure_perplexity(engine, nullptr, text, settings).perplexity, result.perplexity);
  }
}

TEST(Perplexity, AModelAgreesWithItselfExactly) {
  FakePlan plan(wavy(0), 8, 2);
  Engine engine(plan, small_limits);
  const PerplexityResult result =
      measure_perplexity(engine, &engine, text_of(64), {.window = 16, .max_windows = 2});
  EXPECT_EQ(result.windows, 2);
  EXPECT_EQ(result.kl, 0);
  EXPECT_EQ(result.top1, 1);
  EXPECT_EQ(result.reference_perplexity, result.perplexity);
}

TEST(Perplexity, RefusesWhatCannotBeScored) {
  FakePlan plan(wavy(0), 8, 1);
  Engine engine(plan, small_limits);
  Engine other(plan, {vocabulary + 1, 64, 64});
  const auto scoring = [&](const std::vector<Token>& text, int64_t window, Engine* reference) {
    return [=, &engine] { measure_perplexity(engine, reference, text, {.window = window}); };
  };
  EXPECT_THAT(scoring(text_of(15), 16, nullptr), fails_with("15 tokens", "window of 16"));
  EXPECT_THAT(scoring(text_of(15), 2, nullptr), fails_with("at least 3"));
  EXPECT_THAT(scoring(text_of(99), 65, nullptr), fails_with("65 tokens", "64 tokens"));
  EXPECT_THAT(scoring({1, 2, 70}, 3, nullptr), fails_with("token id 70"));
  EXPECT_THAT(scoring(text_of(16), 16, &other), fails_with("70 and 71"));
}

}  // namespace
}  // namespace burro
