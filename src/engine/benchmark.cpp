#include "engine/benchmark.hpp"

#include <random>
#include <vector>

#include "base/error.hpp"
#include "base/stopwatch.hpp"
#include "engine/sampling/sampler.hpp"
#include "platform/sensors/energy_meter.hpp"
#include "platform/sensors/load_meter.hpp"

namespace burro {
namespace {

constexpr int64_t warm_up_steps = 2;

// In a longer run, the smallest energy counters could wrap twice unseen.
constexpr double longest_metered_seconds = 180;

// Sequences that are fed side by side.
class Streams {
 public:
  Streams(Engine& engine, const BenchmarkSettings& settings)
      : engine_(engine),
        sampler_(engine.vocabulary_size(), {.temperature = 0}),
        inputs_(settings.streams),
        chosen_(settings.streams),
        feeds_(settings.streams),
        batch_(settings.streams) {
    for (int64_t stream = 0; stream < settings.streams; ++stream) {
      sequences_.push_back(engine.new_sequence());
    }
    draw_inputs(settings.depth);
    step(0);
    at_depth_ = sequences_;
  }

  // Feeds each stream `tokens` random tokens, then what it chose, in `steps` steps altogether.
  // Returns the seconds.
  double time(int64_t tokens, int64_t steps) {
    sequences_ = at_depth_;
    draw_inputs(tokens);
    const Stopwatch stopwatch;
    // Prompts, and more streams than a batch holds, need the engine to cut them.
    if (tokens == 1 && std::ssize(sequences_) <= engine_.batch_tokens()) {
      decode(steps);
    } else {
      for (int64_t index = 0; index < steps; ++index) {
        step(1);
      }
    }
    return stopwatch.seconds();
  }

 private:
  void draw_inputs(int64_t count) {
    std::uniform_int_distribution<Token> any_token(0, engine_.vocabulary_size() - 1);
    for (size_t stream = 0; stream < sequences_.size(); ++stream) {
      inputs_[stream].resize(count);
      std::generate(inputs_[stream].begin(), inputs_[stream].end(),
                    [&] { return any_token(random_); });
    }
  }

  void step(int64_t wanted_rows) {
    for (size_t stream = 0; stream < sequences_.size(); ++stream) {
      feeds_[stream] = {&sequences_[stream], inputs_[stream], wanted_rows};
    }
    engine_.feed(feeds_, [&](int stream, int64_t, std::span<const float> logits) {
      chosen_[stream] = sampler_.sample(logits, {}, 0);
    });
    for (size_t stream = 0; stream < sequences_.size(); ++stream) {
      inputs_[stream].assign(1, chosen_[stream]);
    }
  }

  // As the scheduler does it: a pipeline has a group of streams in each stage.
  void decode(int64_t steps) {
    const int64_t groups = std::min<int64_t>(engine_.plan().depth(), std::ssize(sequences_));
    for (int64_t turn = 0; turn < (steps + 1) * groups; ++turn) {
      const size_t first = sequences_.size() * (turn % groups) / groups;
      const size_t end = sequences_.size() * (turn % groups + 1) / groups;
      if (turn >= groups) {
        finish_group(first, end);
      }
      if (turn < steps * groups) {
        start_group(first, end);
      }
    }
  }

  void start_group(size_t first, size_t end) {
    for (size_t stream = first; stream < end; ++stream) {
      if (!sequences_[stream].make_room(1)) {
        fail("the memory budget has no room for the streams");
      }
      batch_[stream] = sequences_[stream].prepare(inputs_[stream]);
      batch_[stream].wanted_rows = 1;
    }
    engine_.plan().start(std::span(batch_).subspan(first, end - first));
  }

  void finish_group(size_t first, size_t end) {
    engine_.plan().finish(std::span(batch_).subspan(first, end - first),
                          [&](int stream, int64_t, std::span<const float> logits) {
                            chosen_[first + stream] = sampler_.sample(logits, {}, 0);
                          });
    for (size_t stream = first; stream < end; ++stream) {
      sequences_[stream].keep(inputs_[stream], 1);
      inputs_[stream].assign(1, chosen_[stream]);
    }
  }

  Engine& engine_;
  Sampler sampler_;
  std::mt19937 random_;
  std::vector<Sequence> sequences_;
  std::vector<Sequence> at_depth_;
  std::vector<std::vector<Token>> inputs_;  // what each stream is fed next
  std::vector<Token> chosen_;
  std::vector<Feed> feeds_;
  std::vector<SequenceStep> batch_;
};

Rate measure(Engine& engine, Streams& streams, int64_t tokens, int64_t steps,
             const BenchmarkSettings& settings) {
  streams.time(tokens, std::min(steps, warm_up_steps));
  Rate rate;
  const auto time_runs = [&] {
    const int64_t run_tokens = settings.streams * (tokens + steps - 1);
    const double all_tokens = static_cast<double>(run_tokens) * settings.runs;
    rate.joules = 0;
    for (int64_t run = 0; run < settings.runs; ++run) {
      const double cpu_start = process_cpu_seconds();
      EnergyMeter energy(settings.sensor_root);
      const double seconds = streams.time(tokens, steps);
      const std::optional<double> joules = energy.take_joules();
      const double tokens_per_second = run_tokens / seconds;
      rate.cpu_seconds += (process_cpu_seconds() - cpu_start) / all_tokens;
      rate.joules = joules && rate.joules && seconds < longest_metered_seconds
                        ? std::optional(*rate.joules + *joules / all_tokens)
                        : std::nullopt;
      rate.mean += tokens_per_second / settings.runs;
      rate.best = std::max(rate.best, tokens_per_second);
      rate.seconds += seconds;
    }
  };
  if (settings.profile) {
    rate.profile = engine.plan().profile(time_runs);
  } else {
    time_runs();
  }
  return rate;
}

}  // namespace

BenchmarkResult run_benchmark(Engine& engine, const BenchmarkSettings& settings) {
  engine.check_is_decoder("a benchmark");
  engine.check_fits("each stream", settings.longest_sequence());
  if (const int64_t most = engine.sequences_that_fit(settings.longest_sequence());
      settings.streams > most) {
    fail("the memory budget has room for {} such streams, not {}", most, settings.streams);
  }
  Streams streams(engine, settings);
  BenchmarkResult result;
  if (settings.prompt_tokens > 0) {
    result.prefill = measure(engine, streams, settings.prompt_tokens, 1, settings);
  }
  if (settings.generated_tokens > 0) {
    result.decode = measure(engine, streams, 1, settings.generated_tokens, settings);
  }
  return result;
}

}  // namespace burro
