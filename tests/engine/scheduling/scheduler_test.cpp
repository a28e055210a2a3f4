#include "engine/scheduling/scheduler.hpp"

#include <limits>
#include <random>
#include <thread>

#include "support/errors.hpp"
#include "support/fake_plan.hpp"
#include "support/requests.hpp"

namespace burro {
namespace {

namespace vocabulary = testing::byte_vocabulary;
using ::testing::Each;
using testing::FakeLayers;
using testing::FakePlan;
using ::testing::Le;
using testing::Recorder;
using testing::submit;
using Tokens = std::vector<Token>;

constexpr Token first_letter = vocabulary::token_for('a');
constexpr Token poison = vocabulary::token_for('#');
constexpr EngineLimits limits{vocabulary::size, 2048, 2048};
constexpr std::array all_kinds{StateKind::page, StateKind::window_page, StateKind::slot};

// One of three letters. Most repeat the token five before, and the others depend on all of them.
Token next_token(const Tokens& history) {
  const uint64_t hash = Hash().then(std::as_bytes(std::span(history))).low;
  return history.size() >= 5 && hash % 4 > 0 ? history[history.size() - 5]
                                             : first_letter + static_cast<Token>(hash / 4 % 3);
}

std::vector<float> logits_after(const Tokens& history) {
  std::vector<float> logits(vocabulary::size);
  logits[next_token(history)] =
      history.back() == poison ? std::numeric_limits<float>::quiet_NaN() : 1;
  return logits;
}

Tokens expected_answer(Tokens history, size_t count) {
  for (size_t index = 0; index < count; ++index) {
    history.push_back(next_token(history));
  }
  return {history.end() - count, history.end()};
}

Tokens letters(std::mt19937& random, size_t count) {
  Tokens tokens(count);
  std::ranges::generate(tokens, [&] { return first_letter + random() % 3; });
  return tokens;
}

Request greedy(Tokens prompt, int64_t max_tokens, std::string client = "") {
  return {.prompt = std::move(prompt),
          .settings = {.sampling = {.temperature = 0}, .max_tokens = max_tokens},
          .client = std::move(client)};
}

// A model whose steps take 10 ms and 1 ms for each token, by its own clock.
struct Rig {
  explicit Rig(SchedulerOptions options = {}, FakeLayers layers = {},
               MemoryLedger* ledger = nullptr)
      : plan(logits_after, 256, 1000, layers), engine(plan, limits, ledger) {
    options.clock = [this] {
      return std::reduce(plan.batch_sizes.begin(), plan.batch_sizes.end()) * 1e-3 +
             plan.batch_sizes.size() * 1e-2;
    };
    scheduler.emplace(engine, testing::byte_tokenizer(), std::move(options));
  }

  int64_t tokens_read() const {
    return std::reduce(plan.batch_sizes.begin(), plan.batch_sizes.end());
  }

  std::mt19937 random;
  FakePlan plan;
  Engine engine;
  std::optional<Scheduler> scheduler;
};

TEST(Scheduler, KeepsAStreamGoingWhileALongPromptIsRead) {
  Rig rig({.streaming_step_seconds = 0.04, .looks_up = false});
  const auto stream = submit(*rig.scheduler, greedy(letters(rig.random, 100), 500));
  rig.scheduler->step();
  rig.plan.batch_sizes.clear();
  const auto reader = submit(*rig.scheduler, greedy(letters(rig.random, 1000), 1));
  const auto quick = submit(*rig.scheduler, greedy(letters(rig.random, 10), 1));
  rig.scheduler->step();
  EXPECT_EQ(quick->finishes, 1);
  while (reader->finishes == 0) {
    rig.scheduler->step();
  }
  EXPECT_EQ(stream->tokens.size(), 1 + rig.plan.batch_sizes.size());
  EXPECT_THAT(rig.plan.batch_sizes, Each(Le(40)));
  EXPECT_LT(rig.plan.batch_sizes.size(), 40);
}

TEST(Scheduler, CancelsWithinAStepAndKeepsTheFinishedWork) {
  for (const FakeLayers layers : {FakeLayers{}, {70}, {0, true}}) {
    Rig rig({.most_running = 1}, layers);
    const Tokens prompt = letters(rig.random, 600);
    const auto running = submit(*rig.scheduler, greedy(prompt, 5));
    const auto waiting = submit(*rig.scheduler, greedy(letters(rig.random, 10), 5));
    rig.scheduler->step();
    const int64_t read = rig.tokens_read();
    running->cancelled = true;
    waiting->cancelled = true;
    EXPECT_FALSE(rig.scheduler->step());
    EXPECT_EQ(rig.tokens_read(), read);
    EXPECT_EQ(running->result.reason, StopReason::cancelled);
    EXPECT_EQ(waiting->finishes, 1);
    EXPECT_EQ(testing::answer(*rig.scheduler, greedy(prompt, 5))->result.reused_tokens, read);
  }
}

TEST(Scheduler, ReadsAPromptOnceForAllThatShareIt) {
  for (const FakeLayers layers : {FakeLayers{}, {70}, {0, true}}) {
    Rig rig({}, layers);
    const Tokens shared = letters(rig.random, 700);
    for (Token last = 0; last < 6; ++last) {
      Tokens prompt = shared;
      prompt.insert(prompt.end(), 10, first_letter + last);
      submit(*rig.scheduler, greedy(prompt, 1));
    }
    rig.scheduler->finish_all();
    EXPECT_EQ(rig.tokens_read(), 700 + 6 * 10);
  }
}

TEST(Scheduler, HasABoundedQueueThatIsFairBetweenClients) {
  Rig rig({.most_running = 2, .most_waiting = 6});
  for (int index = 0; index < 5; ++index) {
    submit(*rig.scheduler, greedy(letters(rig.random, 5), 9, "busy"));
  }
  const auto other = submit(*rig.scheduler, greedy(letters(rig.random, 5), 9, "other"));
  EXPECT_THROW(submit(*rig.scheduler, greedy({first_letter}, 1)), QueueFull);
  rig.scheduler->step();
  EXPECT_EQ(other->tokens.size(), 1);
  EXPECT_EQ(rig.scheduler->waiting(), 4);
}

TEST(Scheduler, PausesBatchRequestsForAnInteractiveOne) {
  Rig rig({.most_running = 1, .looks_up = false});
  const Tokens prompt = letters(rig.random, 50);
  Request background = greedy(prompt, 30);
  background.priority = Priority::batch;
  const auto running = submit(*rig.scheduler, background);
  const auto waiting = submit(*rig.scheduler, background);
  rig.scheduler->step();
  const auto interactive = submit(*rig.scheduler, greedy(letters(rig.random, 5), 9));
  for (int step = 0; step < 9; ++step) {
    rig.scheduler->step();
  }
  EXPECT_EQ(interactive->finishes, 1);
  EXPECT_EQ(running->tokens.size() + waiting->tokens.size(), 1);
  rig.scheduler->finish_all();
  EXPECT_EQ(running->tokens, expected_answer(prompt, 30));
  EXPECT_EQ(running->result.computed_tokens, 50);
}

TEST(Scheduler, TakesTheGovernorsStepsAndSpeculation) {
  const Decision decision{.longest_step_seconds = 0.03, .speculation = Speculation::none};
  Rig rig({.governor = [&] { return decision; }});
  const auto answer = testing::answer(*rig.scheduler, greedy(letters(rig.random, 600), 100));
  EXPECT_THAT(std::span(rig.plan.batch_sizes).subspan(1), Each(Le(30)));
  EXPECT_EQ(answer->result.drafted_tokens, 0);
}

TEST(Scheduler, LetsNoRequestHarmAnother) {
  struct Throwing : Recorder {
    void on_reply(const ReplyEvent& /*event*/) override { fail("the client is gone"); }
  };
  Rig rig;
  const auto throwing = std::make_shared<Throwing>();
  rig.scheduler->submit(
      {{.prompt = {first_letter}, .settings = {{.temperature = 0}}, .listener = throwing}});
  const auto poisoned = submit(*rig.scheduler, greedy({poison}, 9));
  const auto good = testing::answer(*rig.scheduler, greedy({first_letter}, 9));
  EXPECT_THAT([&] { std::rethrow_exception(throwing->result.failure); },
              testing::fails_with("gone"));
  EXPECT_THAT([&] { std::rethrow_exception(poisoned->result.failure); },
              testing::fails_with("NaN"));
  EXPECT_EQ(good->tokens, expected_answer({first_letter}, 9));
}

TEST(Scheduler, SharesOneBudgetBetweenModels) {
  MemoryLedger ledger(10 * FakePlan::piece_bytes);
  Rig first({}, {}, &ledger);
  Rig second({}, {0, true}, &ledger);
  const Tokens prompt = letters(first.random, 100);
  const auto one = submit(*first.scheduler, greedy(prompt, 400));
  const auto two = submit(*second.scheduler, greedy(prompt, 400));
  while (one->finishes + two->finishes < 2) {
    first.scheduler->step();
    second.scheduler->step();
    ASSERT_LE(first.plan.resident_bytes() + second.plan.resident_bytes(), ledger.state_room());
  }
  EXPECT_EQ(one->tokens, expected_answer(prompt, 400));
  EXPECT_EQ(two->tokens, one->tokens);
  EXPECT_GT(one->result.pauses + two->result.pauses, 0);
}

TEST(Scheduler, RefusesOnlyWhatHasNoRoomAlone) {
  MemoryLedger ledger(4 * FakePlan::piece_bytes);
  Rig rig({}, {}, &ledger);
  EXPECT_EQ(testing::answer(*rig.scheduler, greedy(letters(rig.random, 250), 50))->result.reason,
            StopReason::context_full);
  const auto late = submit(*rig.scheduler, greedy(letters(rig.random, 250), 1));
  ledger.charge_fixed(1);
  rig.scheduler->finish_all();
  EXPECT_THAT([&] { std::rethrow_exception(late->result.failure); },
              testing::fails_with("250 tokens"));
}

TEST(Scheduler, TakesRequestsAndCancelsFromOtherThreads) {
  Rig rig;
  std::atomic<int> clients_left = 3;
  const auto client = [&](unsigned seed) {
    std::mt19937 random(seed);
    for (int round = 0; round < 10; ++round) {
      const Tokens prompt = letters(random, 1 + random() % 90);
      const auto recorder = submit(*rig.scheduler, greedy(prompt, 20, std::to_string(seed)));
      recorder->cancelled = round % 3 == 0;
      while (recorder->finishes == 0) {
        std::this_thread::yield();
      }
      EXPECT_EQ(recorder->tokens,
                expected_answer(prompt, round % 3 == 0 ? recorder->tokens.size() : 20));
    }
    --clients_left;
  };
  const std::array clients{std::jthread(client, 1), std::jthread(client, 2),
                           std::jthread(client, 3)};
  while (clients_left > 0) {
    rig.scheduler->step();
    std::this_thread::yield();
  }
}

// The naive model: an answer follows from its prompt alone, and a request reuses no more than it
// shares with another. The plan checks every page and slot that it is given.
class RandomUse {
 public:
  RandomUse(FakeLayers layers, unsigned seed)
      : draft_plan_(logits_after, 256, 1000, layers),
        draft_(draft_plan_, limits, &ledger_),
        rig_({.most_running = 8, .draft_engine = seed % 2 == 0 ? &draft_ : nullptr}, layers,
             &ledger_) {
    rig_.random.seed(seed);
  }

  void act() {
    std::mt19937& random = rig_.random;
    const auto draw = random() % 40;
    if (draw < 5) {
      admit();
    } else if (draw == 5 && !uses_.empty()) {
      uses_[random() % uses_.size()].recorder->cancelled = true;
    } else if (draw < 9) {
      ledger_.reclaim_some();
    } else if (draw < 13) {
      const int64_t squeeze = random() % 2 * squeeze_bytes;
      ledger_.charge_fixed(squeeze - std::exchange(squeezed_, squeeze));
    }
    rig_.scheduler->step();
    ASSERT_LE(rig_.plan.resident_bytes() + draft_plan_.resident_bytes(), budget);
  }

  void finish(GenerationResult& totals) {
    rig_.scheduler->finish_all();
    for (const Use& use : uses_) {
      check(use);
      totals.pauses += use.recorder->result.pauses;
      totals.reused_tokens += use.recorder->result.reused_tokens;
      totals.drafted_tokens += use.recorder->result.drafted_tokens;
      totals.accepted_tokens += use.recorder->result.accepted_tokens;
    }
    while (ledger_.reclaim_some()) {
    }
    for (const StateKind kind : all_kinds) {
      EXPECT_EQ(rig_.engine.store().taken(kind), 0);
    }
    EXPECT_EQ(ledger_.free_bytes(), ledger_.state_room());
    EXPECT_EQ(rig_.plan.resident_bytes(), 0);
  }

 private:
  static constexpr int64_t budget = 26 * FakePlan::piece_bytes;
  static constexpr int64_t squeeze_bytes = 10 * FakePlan::piece_bytes;

  struct Use {
    Tokens prompt;
    int64_t max_tokens;
    std::shared_ptr<Recorder> recorder;

    Tokens text() const {
      Tokens all = prompt;
      all.insert(all.end(), recorder->tokens.begin(), recorder->tokens.end());
      return all;
    }
  };

  // It goes on from an earlier text, or branches off it.
  void admit() {
    std::mt19937& random = rig_.random;
    Tokens prompt = uses_.empty() ? Tokens() : uses_[random() % uses_.size()].text();
    prompt.resize(std::min<size_t>(prompt.size(), random() % 220));
    const Tokens more = letters(random, random() % 60 + (prompt.empty() ? 1 : 0));
    prompt.insert(prompt.end(), more.begin(), more.end());
    Request request = greedy(prompt, 1 + random() % 200);
    request.boundaries.assign(random() % 2, random() % prompt.size());
    uses_.push_back({prompt, *request.settings.max_tokens, submit(*rig_.scheduler, request)});
  }

  void check(const Use& use) const {
    const Recorder& recorder = *use.recorder;
    EXPECT_EQ(recorder.finishes, 1);
    EXPECT_FALSE(recorder.result.failure);
    const size_t count = recorder.cancelled ? recorder.tokens.size() : use.max_tokens;
    EXPECT_EQ(recorder.tokens, expected_answer(use.prompt, count));
    int64_t shared = 0;
    for (const Use& other : uses_) {
      shared = &other == &use ? shared : std::max(shared, common_length(other.text(), use.prompt));
    }
    EXPECT_LE(recorder.result.reused_tokens, shared);
  }

  MemoryLedger ledger_{budget};
  FakePlan draft_plan_;
  Engine draft_;
  Rig rig_;
  int64_t squeezed_ = 0;
  std::vector<Use> uses_;
};

TEST(Scheduler, AgreesWithANaiveModelThroughAdmitsCancelsEvictionsAndPauses) {
  for (const FakeLayers layers : {FakeLayers{}, {10}, {130}, {0, true}, {65, true}}) {
    GenerationResult totals;
    for (unsigned seed = 0; seed < 6; ++seed) {
      SCOPED_TRACE(fmt::format("{} {} seed {}", layers.window, layers.is_recurrent, seed));
      RandomUse use(layers, seed);
      for (int round = 0; round < 400; ++round) {
        use.act();
      }
      use.finish(totals);
    }
    EXPECT_GT(totals.pauses, 0);
    EXPECT_GT(totals.reused_tokens, 0);
    EXPECT_GT(totals.accepted_tokens, 0);
    EXPECT_GT(totals.drafted_tokens, totals.accepted_tokens);
  }
}

}  // namespace
}  // namespace burro
