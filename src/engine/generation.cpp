#include "engine/generation.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/stopwatch.hpp"
#include "engine/stop_filter.hpp"

namespace burro {
namespace {

// A chat template may rewrite the end of a prompt for the next turn, so the state is saved this
// many tokens before it.
constexpr int64_t unsettled_tokens = 8;

std::vector<Token> end_tokens(const Tokenizer& tokenizer) {
  std::vector<Token> tokens;
  for (Token token = 0; token < tokenizer.size(); ++token) {
    if (tokenizer.ends_generation(token)) {
      tokens.push_back(token);
    }
  }
  return tokens;
}

class Generation {
 public:
  Generation(Engine& engine, Sequence& sequence, const Tokenizer& tokenizer,
             const GenerationSettings& settings, TextReceiver receive)
      : engine_(engine),
        sequence_(sequence),
        tokenizer_(tokenizer),
        settings_(settings),
        receive_(receive),
        sampler_(engine.vocabulary_size(), settings.sampling,
                 settings.ignore_end ? end_tokens(tokenizer) : std::vector<Token>()),
        detokenizer_(tokenizer, {.starts_text = settings.starts_text}),
        stop_filter_(settings.stop_strings) {}

  GenerationResult run(std::span<const Token> prompt) {
    history_.reserve(engine_.context() + 1);
    history_.assign(prompt.begin(), prompt.end());
    prompt_length_ = std::ssize(prompt);
    sequence_.rewind_for(prompt);

    GenerationResult result{.reused_tokens = sequence_.size()};
    const Stopwatch stopwatch;
    save_before_the_end();
    std::optional<StopReason> reason = step();
    result.computed_tokens = sequence_.size() - result.reused_tokens;
    result.prompt_seconds = stopwatch.seconds();
    while (!reason) {
      reason = step();
    }
    result.decode_seconds = stopwatch.seconds() - result.prompt_seconds;
    result.generated_tokens = generated();

    emit(stop_filter_.push(detokenizer_.finish()));
    emit(stop_filter_.finish());
    result.reason = *reason;
    return result;
  }

 private:
  int64_t generated() const { return std::ssize(history_) - prompt_length_; }

  void save_before_the_end() {
    const int64_t count = prompt_length_ - unsettled_tokens - sequence_.size();
    if (!sequence_.forgets() || count <= 0 || settings_.max_tokens == 0) {
      return;
    }
    const Feed feed{&sequence_, std::span(history_).subspan(sequence_.size(), count)};
    if (engine_.feed(feed, ignore_rows, settings_.cancel)) {
      sequence_.save();
    }
  }

  // Feeds what the sequence lacks and chooses one token. Returns a reason if that was the last.
  std::optional<StopReason> step() {
    if (generated() == settings_.max_tokens) {
      return StopReason::token_limit;
    }
    if (std::ssize(history_) > engine_.context()) {
      return StopReason::context_full;
    }
    Token token = 0;
    const auto choose = [&](int, int64_t, std::span<const float> logits) {
      token = sampler_.sample(logits, history_, prompt_length_);
    };
    const Feed feed{&sequence_, std::span(history_).subspan(sequence_.size()), 1};
    if (!engine_.feed(feed, choose, settings_.cancel)) {
      return StopReason::cancelled;
    }
    history_.push_back(token);
    return show(token);
  }

  std::optional<StopReason> show(Token token) {
    if (tokenizer_.ends_generation(token)) {
      return StopReason::end_token;
    }
    emit(stop_filter_.push(detokenizer_.push(token)));
    if (stop_filter_.stopped() || is_hidden_stop(token)) {
      return StopReason::stop_string;
    }
    return std::nullopt;
  }

  // Control tokens are not shown, so the filter never meets them.
  bool is_hidden_stop(Token token) const {
    const std::vector<std::string>& stops = settings_.stop_strings;
    return tokenizer_.is_control(token) &&
           std::find(stops.begin(), stops.end(), tokenizer_.spelling(token)) != stops.end();
  }

  void emit(std::string_view text) const {
    if (!text.empty()) {
      receive_(text);
    }
  }

  Engine& engine_;
  Sequence& sequence_;
  const Tokenizer& tokenizer_;
  const GenerationSettings& settings_;
  TextReceiver receive_;
  Sampler sampler_;
  Detokenizer detokenizer_;
  StopFilter stop_filter_;
  std::vector<Token> history_;  // the prompt, then what was generated
  int64_t prompt_length_ = 0;
};

}  // namespace

std::string_view to_string(StopReason reason) {
  constexpr std::array<std::string_view, 5> phrases{
      "the model ended its text", "a stop string came", "the token limit was reached",
      "the context is full", "it was cancelled"};
  return phrases.at(static_cast<size_t>(reason));
}

GenerationResult generate(Engine& engine, Sequence& sequence, const Tokenizer& tokenizer,
                          std::span<const Token> prompt, const GenerationSettings& settings,
                          TextReceiver receive) {
  if (prompt.empty()) {
    fail("the prompt is empty, and the model needs at least one token to continue");
  }
  engine.check_fits("the prompt", std::ssize(prompt));
  engine.check_in_vocabulary(prompt);
  if (const std::optional<Token> start = engine.decoder_start()) {
    sequence.restart_with_source(prompt);
    GenerationSettings answer_settings = settings;
    answer_settings.starts_text = true;
    return Generation(engine, sequence, tokenizer, answer_settings, receive).run({&*start, 1});
  }
  engine.check_is_decoder("generating");
  return Generation(engine, sequence, tokenizer, settings, receive).run(prompt);
}

}  // namespace burro
