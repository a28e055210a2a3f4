#include "engine/generation.hpp"

#include "fake_plan.hpp"
#include "support/byte_vocabulary.hpp"
#include "support/errors.hpp"

namespace burro {
namespace {

namespace vocabulary = testing::byte_vocabulary;
using ::testing::ElementsAre;
using testing::fails_with;

Tokenizer make_tokenizer() {
  Checkpoint checkpoint{CheckpointFormat::gguf};
  vocabulary::add_to(checkpoint.settings);
  return load_tokenizer(checkpoint);
}

std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  for (const char byte : text) {
    tokens.push_back(byte == '^' ? vocabulary::bos : vocabulary::token_for(byte));
  }
  return tokens;
}

// A model that recites `script`, where ^ is a control token, and then wants to end.
class Generation : public ::testing::Test {
 protected:
  std::vector<float> next_in_script(const std::vector<Token>& history) const {
    std::vector<float> logits(vocabulary::size);
    logits[vocabulary::token_for('!')] = 1;
    logits[history.size() < script.size() ? tokens_of(script)[history.size()] : vocabulary::eos] =
        2;
    return logits;
  }

  GenerationResult continue_from(std::string_view prompt) {
    pieces.clear();
    return generate(engine, sequence, tokenizer, tokens_of(prompt), settings,
                    [&](std::string_view text) {
                      pieces.emplace_back(text);
                      cancel = text == "#";
                    });
  }

  std::string script;
  std::vector<std::string> pieces;
  std::atomic<bool> cancel = false;
  GenerationSettings settings{.sampling = {.temperature = 0}, .cancel = &cancel};
  Tokenizer tokenizer = make_tokenizer();
  testing::FakePlan plan{[this](const auto& history) { return next_in_script(history); }, 4, 1};
  Engine engine{plan, {vocabulary::size, 12, 12}};
  Sequence sequence = engine.new_sequence();
};

TEST_F(Generation, StreamsWholeCharactersUntilTheEndToken) {
  script = "hi€^\xFFz\xE2";
  const GenerationResult result = continue_from("hi");
  EXPECT_THAT(pieces, ElementsAre("€", "�", "z", "�"));
  EXPECT_EQ(result.reason, StopReason::end_token);
  EXPECT_EQ(result.computed_tokens, 2);
  EXPECT_EQ(result.generated_tokens, 8);
}

TEST_F(Generation, EndsBeforeAStopStringOrAControlTokenNamedAsOne) {
  script = "1aabx^y";
  settings.stop_strings = {"ab", "<s>"};
  EXPECT_EQ(continue_from("1").reason, StopReason::stop_string);
  EXPECT_THAT(pieces, ElementsAre("a"));
  EXPECT_EQ(continue_from("1aab").reason, StopReason::stop_string);
  EXPECT_THAT(pieces, ElementsAre("x"));
}

TEST_F(Generation, ReleasesHeldTextAtTheTokenLimit) {
  script = "1xab";
  settings.stop_strings = {"ab"};
  settings.max_tokens = 2;
  EXPECT_EQ(continue_from("1").reason, StopReason::token_limit);
  EXPECT_THAT(pieces, ElementsAre("x", "a"));
  settings.max_tokens = 0;
  EXPECT_EQ(continue_from("1").generated_tokens, 0);
}

TEST_F(Generation, FillsTheContextWhenItMayNotEnd) {
  settings.ignore_end = true;
  EXPECT_EQ(continue_from("0123456789").reason, StopReason::context_full);
  EXPECT_THAT(pieces, ElementsAre("!", "!", "!"));
  EXPECT_EQ(sequence.size(), 12);
}

TEST_F(Generation, ComputesOnlyWhatIsNewInTheNextTurn) {
  script = "abcde";
  continue_from("ab");
  const GenerationResult result = continue_from("abcdefg");
  EXPECT_EQ(result.reused_tokens, 5);
  EXPECT_EQ(result.computed_tokens, 2);
}

TEST_F(Generation, CanBeCancelledAndTakenUpAgain) {
  script = "ab#cd";
  EXPECT_EQ(continue_from("a").reason, StopReason::cancelled);
  EXPECT_THAT(pieces, ElementsAre("b", "#"));
  cancel = false;
  continue_from("ab#");
  EXPECT_THAT(pieces, ElementsAre("c", "d"));
}

TEST_F(Generation, RefusesAnEmptyOrOverlongPromptAndKeepsItsState) {
  continue_from("abc");
  EXPECT_THAT([&] { continue_from(""); }, fails_with("empty"));
  EXPECT_THAT([&] { continue_from("0123456789012"); }, fails_with("13 tokens", "12 tokens"));
  EXPECT_EQ(sequence.size(), 3);
}

}  // namespace
}  // namespace burro
