#pragma once

#include <cstdint>
#include <optional>

#include "api/requests/json_field.hpp"
#include "api/service/generation.hpp"
#include "base/stopwatch.hpp"

// The figures that llama-server adds to its responses, in its own protocol and in OpenAI's.
namespace burro::server::openai {

Json timings_json(const GenerationResult& result);

// Follows the reading of one prompt. Its first report is of what was found in the cache.
class ProgressMeter {
 public:
  void note(const PromptProgress& progress);

  int64_t cached() const { return cached_.value_or(0); }
  double seconds() const { return seconds_; }

  // For "prompt_progress".
  Json to_json() const;

 private:
  std::optional<int64_t> cached_;
  PromptProgress latest_{};
  Stopwatch stopwatch_;
  double seconds_ = 0;
};

}  // namespace burro::server::openai
