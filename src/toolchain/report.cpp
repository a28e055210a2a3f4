#include "toolchain/report.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "engine/benchmark.hpp"
#include "engine/sampling/sampler.hpp"
#include "text/tokenizer/tokenizer.hpp"

namespace burro {
namespace {

constexpr int64_t own_text_count = 8;
constexpr int64_t own_text_tokens = 96;
constexpr RunShape speed_shape{own_text_count * own_text_tokens, own_text_count};

// Drawn from the model's own distribution, so that the KL on them is that of its whole output.
ScoredTexts write_texts(Engine& engine, const Tokenizer& tokenizer) {
  std::vector<std::vector<Token>> texts(own_text_count,
                                        {tokenizer.bos().value_or(tokenizer.eos().value_or(0))});
  std::vector<Sequence> sequences(own_text_count, engine.new_sequence());
  std::deque<Sampler> samplers;
  for (uint64_t seed = 0; seed < own_text_count; ++seed) {
    samplers.emplace_back(engine.vocabulary_size(), SamplingSettings{.seed = seed});
  }
  for (int64_t length = 1; length < std::min(own_text_tokens, engine.context()); ++length) {
    std::vector<Feed> feeds;
    for (int64_t index = 0; index < own_text_count; ++index) {
      texts[index].reserve(own_text_tokens);
      feeds.push_back({&sequences[index], std::span(texts[index]).last(1), 1});
    }
    engine.feed(feeds, [&](int index, int64_t /*token*/, std::span<const float> logits) {
      texts[index].push_back(samplers[index].sample(logits, texts[index], 1));
    });
  }
  ScoredTexts scored;
  for (std::vector<Token>& tokens : texts) {
    scored.push_back(scored_from(std::move(tokens), 1));
  }
  return scored;
}

// Also writes `texts` if there are none.
Figures measure_speed(const Workshop& workshop, const Candidate& candidate, ScoredTexts& texts) {
  constexpr int64_t prompt_tokens = 128;
  constexpr int64_t generated_tokens = 24;
  Figures figures{.bytes = candidate.bytes};
  const ModelDescription& description = candidate.model.description();
  if (description.kind != ModelKind::decoder ||
      !RunningModel::fits_whole(workshop, candidate.graph, speed_shape)) {
    return figures;
  }
  RunningModel running(workshop, description, candidate.graph, speed_shape);
  Engine& engine = running.engine();
  const BenchmarkResult rates =
      run_benchmark(engine, {.prompt_tokens = std::min(prompt_tokens, engine.context()),
                             .generated_tokens = std::min(generated_tokens, engine.context()),
                             .runs = 2});
  figures.prefill_rate = rates.prefill->best;
  figures.decode_rate = rates.decode->best;
  if (texts.empty()) {
    texts = write_texts(engine, load_tokenizer(candidate.model.source()));
  }
  return figures;
}

PerplexityResult measure_quality(const Workshop& workshop, const Candidate& candidate,
                                 const Candidate& reference, const ScoredTexts& texts,
                                 Figures& figures) {
  const RunShape shape{longest_of(texts), 1, workshop.ledger.free_bytes() / 3};
  RunningModel running(workshop, candidate.model.description(), candidate.graph, shape);
  RunningModel other(workshop, reference.model.description(), reference.graph, shape);
  const PerplexityResult result = score_texts(running.engine(), &other.engine(), texts);
  figures.perplexity = result.perplexity;
  figures.kl = result.kl;
  figures.top1 = result.top1;
  return result;
}

}  // namespace

Report compare(const Workshop& workshop, const Candidate& before, const Candidate& after,
               const Candidate* teacher, ScoredTexts texts) {
  Report report{.is_on_own_text = texts.empty()};
  report.before = measure_speed(workshop, before, texts);
  report.after = measure_speed(workshop, after, texts);
  if (texts.empty() || before.model.description().kind != ModelKind::decoder) {
    return report;
  }
  const PerplexityResult result =
      measure_quality(workshop, after, teacher != nullptr ? *teacher : before, texts, report.after);
  report.scored_tokens = result.scored_tokens;
  if (teacher != nullptr) {
    measure_quality(workshop, before, *teacher, texts, report.before);
  } else {
    report.before.perplexity = result.reference_perplexity;
  }
  return report;
}

}  // namespace burro
