#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/sampling/sampler.hpp"
#include "text/grammar/grammar.hpp"
#include "text/reply/reply_parser.hpp"

namespace burro {

constexpr int64_t max_alternatives = 1000;
constexpr int64_t max_adapters = 64;
constexpr double max_adapter_scale = 100;

struct GenerationSettings {
  SamplingSettings sampling;
  std::optional<int64_t> max_tokens;  // 0 only reads the prompt
  std::vector<std::string> stop_strings;

  // Never chooses a token that ends the text.
  bool ignore_end = false;

  // After this many tokens of reasoning, the reasoning is ended for the model.
  std::optional<int64_t> thinking_budget;

  // Asks for log-probabilities, each with so many of the likeliest alternatives.
  std::optional<int64_t> answer_alternatives;
  std::optional<int64_t> prompt_alternatives;

  std::vector<float> adapter_scales;  // as in SequenceStep
};

// The log-probabilities are the model's own, before any penalty, bias, grammar or temperature.
struct TokenReport {
  Token token;
  bool is_prompt = false;  // reported only with its log-probability, which the first one lacks
  std::optional<double> log_probability;
  std::vector<TokenChance> alternatives;

  bool operator==(const TokenReport&) const = default;
};

enum class StopReason { end_token, stop_string, token_limit, context_full, cancelled, failed };

// "the model ended its text"
std::string_view to_string(StopReason reason);

struct GenerationResult {
  StopReason reason = StopReason::cancelled;
  std::exception_ptr failure;
  std::string stop_string;  // the one that came

  int64_t reused_tokens = 0;    // of the prompt, found in the cache
  int64_t computed_tokens = 0;  // of the prompt
  int64_t generated_tokens = 0;
  int64_t drafted_tokens = 0;
  int64_t accepted_tokens = 0;  // of those
  int64_t pauses = 0;

  // From admission. The first generated token comes with the prompt.
  double prompt_seconds = 0;
  double decode_seconds = 0;
};

// Follows one request, on the thread that drives the scheduler. If a call throws, the request ends
// with that failure; `on_finish` must not throw.
class Listener {
 public:
  virtual ~Listener() = default;

  // Asked before every step, of a waiting request too.
  virtual bool is_cancelled() const { return false; }

  // First with what the cache had, and then after each chunk.
  virtual void on_prompt_progress(int64_t /*done*/, int64_t /*total*/) {}
  virtual void on_token(const TokenReport& /*report*/) {}

  // Never part of a stop string.
  virtual void on_reply(const ReplyEvent& /*event*/) {}

  // The last call, made once for every request that was accepted.
  virtual void on_finish(const GenerationResult& result) = 0;
};

// A batch request runs only while no interactive one is running or waiting.
enum class Priority { interactive, batch };

// One answer to one prompt. For an encoder-decoder, the prompt is what the encoder reads.
struct Request {
  std::vector<Token> prompt;

  // Positions where later prompts are likely to branch off, such as the ends of messages.
  std::vector<int64_t> boundaries;

  GenerationSettings settings;
  ReplySyntax syntax;
  std::optional<Grammar> grammar;

  // The answer is a text of its own, so the space that SentencePiece puts before one is dropped.
  bool starts_text = false;

  // The queue is fair between clients.
  std::string client;
  Priority priority = Priority::interactive;

  std::shared_ptr<Listener> listener;
};

// The longest prompt, and room for its answer.
int64_t context_needed_by(std::span<const Request> requests);

}  // namespace burro
