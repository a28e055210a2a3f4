// Each allocation of a scheduler's steps fails in its turn.

#include "support/allocations.hpp"
#include "support/fake_plan.hpp"
#include "support/requests.hpp"

namespace burro {
namespace {

namespace vocabulary = testing::byte_vocabulary;

constexpr Token letter_a = vocabulary::token_for('a');

std::vector<float> letter_logits(const std::vector<Token>& history) {
  std::vector<float> logits(vocabulary::size);
  logits[letter_a + std::reduce(history.begin(), history.end()) % 7] = 1;
  return logits;
}

Request request_of(size_t length) {
  return {.prompt = std::vector<Token>(length, letter_a),
          .settings = {.sampling = {.temperature = 0}, .max_tokens = 3}};
}

struct Trial {
  bool has_failed;
  std::vector<Token> later_answer;
};

Trial fail_allocation(int64_t number, testing::FakeLayers layers, const Tokenizer& tokenizer) {
  testing::FakePlan plan(letter_logits, 256, 8, layers);
  plan.batch_sizes.reserve(100);
  Engine engine(plan, {vocabulary::size, 256, 256});
  Scheduler scheduler(engine, tokenizer, {.looks_up = false});
  const std::array recorders{testing::submit(scheduler, request_of(page_tokens + 2)),
                             testing::submit(scheduler, request_of(2))};
  testing::allocations_left = number;
  scheduler.finish_all();
  const bool has_failed = std::exchange(testing::allocations_left, 0) == 0;
  for (const auto& recorder : recorders) {
    EXPECT_EQ(recorder->finishes, 1);
    EXPECT_TRUE(recorder->result.failure || recorder->tokens.size() == 3);
  }
  EXPECT_EQ(engine.store().ledger().running_requests(), 0);
  return {has_failed, testing::answer(scheduler, request_of(page_tokens + 2))->tokens};
}

TEST(OutOfMemory, EndsOnlyTheRequestsOfThatStep) {
  const Tokenizer tokenizer = testing::byte_tokenizer();
  for (const testing::FakeLayers layers : {testing::FakeLayers{}, {8}, {0, true}}) {
    const std::vector<Token> expected = fail_allocation(0, layers, tokenizer).later_answer;
    ASSERT_EQ(expected.size(), 3);
    for (int64_t number = 1;; ++number) {
      SCOPED_TRACE(number);
      const Trial trial = fail_allocation(number, layers, tokenizer);
      ASSERT_EQ(trial.later_answer, expected);
      if (!trial.has_failed) {
        break;
      }
    }
  }
}

}  // namespace
}  // namespace burro
