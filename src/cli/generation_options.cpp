#include "cli/generation_options.hpp"

#include <random>

#include "base/utf8.hpp"

namespace burro::cli {

void GenerationOptions::add_to(Options& options) {
  options.integer("-n,--max-tokens", max_tokens_, unset, INT32_MAX,
                  "The most tokens in an answer (default -1: no limit)");
  options.number("--temp", temperature_, 0, max_temperature,
                 "Temperature; 0 is greedy (sampling defaults are the model's)");
  options.integer("--top-k", top_k_, 0, INT32_MAX, "Keep the N likeliest tokens; 0 keeps all");
  options.number("--top-p", top_p_, 0, 1, "Keep the likeliest tokens up to this total probability");
  options.number("--min-p", min_p_, 0, 1,
                 "Keep tokens at least X times as likely as the likeliest");
  options.number("--repeat-penalty", repeat_penalty_, min_repeat_penalty, max_penalty,
                 "Scale down tokens that have occurred; 1 is off");
  options.number("--presence-penalty", presence_penalty_, -max_penalty, max_penalty,
                 "Subtract X from tokens that the answer already has");
  options.number("--frequency-penalty", frequency_penalty_, -max_penalty, max_penalty,
                 "Subtract X for each time that it has them");
  options.integer("--repeat-last-n", penalty_window_, whole_history, INT32_MAX,
                  "How far back penalties look; -1 is all the way");
  options.integer("-s,--seed", seed_, unset, INT64_MAX,
                  "Make the answer repeatable (default -1: random)");
  options.add({"--stop", "TEXT", "End the answer before this text; may be repeated",
               [this](const std::string& text) {
                 if (text.empty() || !utf8::is_valid(text)) {
                   throw UsageError("the text must be UTF-8 and not empty");
                 }
                 stop_strings_.push_back(text);
               }});
  options.flag("--ignore-eos", ignore_end_, "Never choose a token that ends the answer");
}

GenerationSettings GenerationOptions::settings(const SamplingSettings& defaults) const {
  const SamplingSettings sampling{
      .repeat_penalty = repeat_penalty_.value_or(defaults.repeat_penalty),
      .presence_penalty = presence_penalty_.value_or(defaults.presence_penalty),
      .frequency_penalty = frequency_penalty_.value_or(defaults.frequency_penalty),
      .penalty_window = penalty_window_.value_or(defaults.penalty_window),
      .temperature = temperature_.value_or(defaults.temperature),
      .top_k = top_k_.value_or(defaults.top_k),
      .top_p = top_p_.value_or(defaults.top_p),
      .min_p = min_p_.value_or(defaults.min_p),
      .seed = seed_ == unset ? std::random_device()() : static_cast<uint64_t>(seed_)};
  return {.sampling = sampling,
          .max_tokens = max_tokens_ == unset ? std::nullopt : std::optional(max_tokens_),
          .stop_strings = stop_strings_,
          .ignore_end = ignore_end_};
}

}  // namespace burro::cli
