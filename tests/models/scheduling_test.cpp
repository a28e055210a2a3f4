// One model of each kind under the scheduler: an answer depends on its request alone, and a chat
// computes only what is new.

#include <gmock/gmock.h>

#include "api/requests/prompter.hpp"
#include "fixture.hpp"
#include "support/requests.hpp"

namespace burro {
namespace {

using testing::answer;
using testing::Recorder;
using testing::submit;

constexpr int64_t context = 2048;

struct ScheduledModel {
  ScheduledModel(const ModelDescription& model, Backend& backend, MemoryLedger& ledger)
      : plan(backend.compile(model.graph, {.page_count = 1000, .slot_count = 100})),
        engine(*plan,
               {.vocabulary_size = model.vocabulary_size,
                .model_context = context,
                .wanted_context = context,
                .decoder_start = model.decoder_start},
               &ledger) {}

  std::unique_ptr<Plan> plan;
  Engine engine;
};

class Scheduling : public ::testing::TestWithParam<std::string> {
 protected:
  static constexpr int64_t budget = int64_t{1} << 30;

  Scheduler make_scheduler(SchedulerOptions options) {
    options.clock = testing::clock_of_equal_steps();
    return {main.engine, testing::byte_tokenizer(), std::move(options)};
  }

  // Its text keeps to a few tokens, so that look-up finds matches.
  static Request request(const std::string& name, int64_t length, float temperature) {
    constexpr float bias = 100;
    const SamplingSettings sampling{
        .temperature = temperature, .seed = 7, .logit_biases = {{0, bias}, {3, bias}, {4, bias}}};
    return {.prompt = testing::random_tokens(name, length, 5),
            .settings = {.sampling = sampling, .max_tokens = 80, .answer_alternatives = 3}};
  }

  // It comes in the middle of them, and they overlap it in every way.
  std::shared_ptr<Recorder> among_others(Scheduler& scheduler, const Request& ours) {
    std::shared_ptr<Recorder> recorder;
    for (int other = 0; other < 8; ++other) {
      recorder = other == 4 ? submit(scheduler, ours) : recorder;
      submit(scheduler, request(std::to_string(other), 5 + 31 * other, 1));
      scheduler.step();
    }
    scheduler.finish_all();
    return recorder;
  }

  // Memory runs short halfway through it, while an earlier request needs all there is.
  std::shared_ptr<Recorder> with_a_pause(Scheduler& scheduler, const Request& ours) {
    Request earlier = request("earlier", 170, 1);
    earlier.settings.max_tokens = 200;
    submit(scheduler, earlier);
    auto recorder = submit(scheduler, ours);
    while (recorder->tokens.size() < 10) {
      scheduler.step();
    }
    ledger.charge_fixed(budget);
    while (scheduler.waiting() == 0 && scheduler.step()) {
    }
    ledger.charge_fixed(-budget);
    scheduler.finish_all();
    return recorder;
  }

  ThreadTeam team{2};
  std::unique_ptr<Backend> backend = make_cpu_backend(team);
  MemoryLedger ledger{budget};
  ModelDescription model = describe_model(testing::Fixture(GetParam()).checkpoint());
  ScheduledModel main{model, *backend, ledger};
};

TEST_P(Scheduling, GivesTheSameTokensAndProbabilitiesWhateverElseHappens) {
  const bool is_decoder = !model.decoder_start;
  for (const float temperature : {0.0F, 0.8F}) {
    SCOPED_TRACE(temperature);
    const Request ours = request("ours", 150, temperature);
    Scheduler plain = make_scheduler({.cache_bytes = 0, .looks_up = false});
    const std::vector<TokenReport> expected = answer(plain, ours)->reports;
    ASSERT_EQ(expected.size(), 80);

    Scheduler busy = make_scheduler({.looks_up = false});
    EXPECT_EQ(among_others(busy, ours)->reports, expected);
    const auto warm = answer(busy, ours);
    EXPECT_EQ(warm->reports, expected);
    EXPECT_EQ(warm->result.reused_tokens, is_decoder ? 149 : 0);

    const auto paused = with_a_pause(busy, ours);
    EXPECT_EQ(paused->reports, expected);
    // A state that never grows never runs short.
    EXPECT_EQ(paused->result.pauses > 0, main.engine.store().sizes().bytes(StateKind::page) > 0);

    Scheduler looking_up = make_scheduler({});
    EXPECT_EQ(among_others(looking_up, ours)->reports, expected);
    const auto guessed = answer(looking_up, ours);
    EXPECT_EQ(guessed->reports, expected);
    EXPECT_GT(guessed->result.accepted_tokens, 0);

    if (is_decoder) {
      const testing::TemporaryFolder folder;
      for (const int64_t reused : {0, 149}) {
        Scheduler restarted = make_scheduler({.disk_cache = {folder.path()}});
        const auto from_disk = answer(restarted, ours);
        EXPECT_EQ(from_disk->reports, expected);
        EXPECT_EQ(from_disk->result.reused_tokens, reused);
      }

      ScheduledModel draft(model, *backend, ledger);
      Scheduler drafting = make_scheduler({.looks_up = false, .draft_engine = &draft.engine});
      EXPECT_EQ(among_others(drafting, ours)->reports, expected);
      const auto drafted = answer(drafting, ours);
      EXPECT_EQ(drafted->reports, expected);
      EXPECT_GT(drafted->result.drafted_tokens, 0);
    }
  }
}

// Two sources of an encoder-decoder do not fit in one step, and neither is far into its answer.
TEST_P(Scheduling, ResumesSeveralPausedRequestsAtOnce) {
  Scheduler scheduler = make_scheduler({.looks_up = false});
  const auto earlier = submit(scheduler, request("earlier", 300, 1));
  while (earlier->tokens.size() < 50) {
    scheduler.step();
  }
  const std::array later{submit(scheduler, request("one", 300, 1)),
                         submit(scheduler, request("two", 300, 1))};
  while (later[1]->tokens.empty()) {
    scheduler.step();
  }
  ledger.charge_fixed(budget);
  while (scheduler.waiting() == 0 && scheduler.step()) {
  }
  ledger.charge_fixed(-budget);
  submit(scheduler, request("new", 300, 1));
  scheduler.finish_all();
  EXPECT_EQ(later[0]->tokens.size(), 80);
  EXPECT_EQ(later[1]->tokens.size(), 80);
}

// The template opens a reply with a marker that it drops from earlier turns, as Qwen's does.
constexpr const char* rewriting_template =
    "{% for message in messages %}[{{ message.role }}]{{ message.content }};{% endfor %}"
    "{% if add_generation_prompt %}[assistant](let me think about this){% endif %}";

TEST_P(Scheduling, ComputesOnlyTheLastReplyAndTheNewMessageOfAChat) {
  if (model.decoder_start) {
    GTEST_SKIP() << "an encoder reads its whole input again";
  }
  const Prompter prompter(testing::byte_tokenizer(), ChatTemplate({rewriting_template, "test"}),
                          true);
  Scheduler scheduler = make_scheduler({});
  const auto ask = [&](const std::vector<ChatMessage>& messages) {
    const Completion completion{make_chat_request(messages),
                                {.max_tokens = 12, .ignore_end = true}};
    return answer(scheduler, prompter.requests_for(completion).front());
  };
  const std::string system(100, 's');
  std::vector<ChatMessage> messages{{"system", system}, {"user", "the first question"}};
  std::string reply = ask(messages)->text;
  for (int turn = 1; turn < 10; ++turn) {
    answer(scheduler, request(std::to_string(turn), 40 * turn, 1));
    const std::string message = fmt::format("question number {}", turn);
    messages.insert(messages.end(), {{"assistant", reply}, {"user", message}});
    const auto next = ask(messages);
    const std::string fresh =
        fmt::format("[assistant]{};[user]{};[assistant](let me think about this)", reply, message);
    EXPECT_LE(next->result.computed_tokens, std::ssize(fresh)) << "turn " << turn;
    reply = next->text;
  }
  EXPECT_GE(ask({{"system", system}, {"user", "another chat"}})->result.reused_tokens,
            system.size());
}

// Dense, MoE, window, hybrid, recurrent, and an encoder-decoder.
INSTANTIATE_TEST_SUITE_P(, Scheduling,
                         ::testing::Values("llama", "qwen3moe", "gemma3", "qwen35", "falcon-h1",
                                           "rwkv7", "t5"),
                         testing::fixture_test_name);

}  // namespace
}  // namespace burro
