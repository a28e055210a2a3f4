#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.hpp"
#include "engine/engine.hpp"
#include "engine/sampler.hpp"
#include "text/tokenizer/tokenizer.hpp"

namespace burro {

struct GenerationSettings {
  SamplingSettings sampling;
  std::optional<int64_t> max_tokens;
  std::vector<std::string> stop_strings;

  // Never chooses a token that ends the text.
  bool ignore_end = false;

  // The answer is a text of its own, so the space that SentencePiece puts before one is dropped.
  bool starts_text = false;

  // Checked before each step and each chunk of the prompt.
  const std::atomic<bool>* cancel = nullptr;
};

enum class StopReason { end_token, stop_string, token_limit, context_full, cancelled };

// "the model ended its text"
std::string_view to_string(StopReason reason);

struct GenerationResult {
  StopReason reason = StopReason::cancelled;

  int64_t reused_tokens = 0;    // of the prompt, found in the sequence
  int64_t computed_tokens = 0;  // of the prompt
  int64_t generated_tokens = 0;

  // The first generated token comes with the prompt; each later one takes a decode step.
  double prompt_seconds = 0;
  double decode_seconds = 0;
};

// Takes the next piece of an answer: valid UTF-8, not empty, and never part of a stop string.
using TextReceiver = FunctionRef<void(std::string_view text)>;

// Continues `prompt`, or for an encoder-decoder answers it. What `sequence` shares with its start
// is not computed again. A prompt that is refused leaves the sequence as it was.
GenerationResult generate(Engine& engine, Sequence& sequence, const Tokenizer& tokenizer,
                          std::span<const Token> prompt, const GenerationSettings& settings,
                          TextReceiver receive);

}  // namespace burro
