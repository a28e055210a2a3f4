#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "api/requests/prompter.hpp"
#include "cli/arguments/options.hpp"

namespace burro::cli {

// The flags that shape an answer.
class GenerationOptions {
 public:
  void add_to(Options& options);

  // After parsing. A bad grammar is a failure, not wrong usage.
  void load_grammar();

  // The flags laid over `base`, which holds the model's defaults and a seed.
  Completion completion(const Completion& base) const;

  // Changes with any of them, and with all of `base` but its seed.
  std::string identity(const Completion& base) const;

 private:
  enum class GrammarKind { any_json, json_schema, gbnf };

  struct GrammarSource {
    GrammarKind kind;
    std::string origin;               // the flag, or the file
    std::optional<std::string> text;  // empty until the file is read
  };

  void add_sampling_to(Options& options);
  void add_constraints_to(Options& options);
  void choose_grammar(GrammarSource source);

  // For -n, --seed and --reasoning-budget, as in llama.cpp.
  static constexpr int64_t unset = -1;

  std::optional<int64_t> max_tokens_;
  int64_t seed_ = unset;
  std::optional<float> temperature_;
  std::optional<int64_t> top_k_;
  std::optional<float> top_p_;
  std::optional<float> min_p_;
  std::optional<float> repeat_penalty_;
  std::optional<float> presence_penalty_;
  std::optional<float> frequency_penalty_;
  std::optional<int64_t> penalty_window_;
  std::vector<std::string> stop_strings_;
  bool ignore_end_ = false;
  int64_t thinking_budget_ = unset;
  std::vector<std::pair<Token, float>> logit_biases_;
  std::optional<GrammarSource> grammar_source_;
  std::optional<Grammar> grammar_;
};

}  // namespace burro::cli
