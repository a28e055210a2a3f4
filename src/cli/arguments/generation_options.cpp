#include "cli/arguments/generation_options.hpp"

#include <fmt/ranges.h>

#include <limits>

#include "base/text_file.hpp"
#include "base/utf8.hpp"

namespace burro::cli {
namespace {

// As llama.cpp writes it.
std::pair<Token, float> parse_bias(const std::string& text) {
  const size_t sign = text.find_first_of("+-");
  if (sign == std::string::npos) {
    throw UsageError(fmt::format("'{}' is not a token id with a bias, such as 15043+1", text));
  }
  const auto token = static_cast<Token>(parse_integer(text.substr(0, sign), 0, INT32_MAX));
  if (text.substr(sign) == "-inf") {
    return {token, -std::numeric_limits<float>::infinity()};
  }
  const auto size = static_cast<float>(parse_number(text.substr(sign + 1), 0, max_penalty));
  return {token, text[sign] == '-' ? -size : size};
}

}  // namespace

void GenerationOptions::add_to(Options& options) {
  options.integer("-n,--max-tokens", max_tokens_, unset, INT32_MAX,
                  "The most tokens in an answer (default -1: no limit)");
  add_sampling_to(options);
  add_constraints_to(options);
}

void GenerationOptions::add_sampling_to(Options& options) {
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
  options.add({"--logit-bias", "ID+X", "Add X to a token's logit, as in 15043+1 or 15043-inf",
               [this](const std::string& text) { logit_biases_.push_back(parse_bias(text)); }});
}

void GenerationOptions::add_constraints_to(Options& options) {
  options.add({"--stop", "TEXT", "End the answer before this text; may be repeated",
               [this](const std::string& text) {
                 if (text.empty() || !utf8::is_valid(text)) {
                   throw UsageError("the text must be UTF-8 and not empty");
                 }
                 stop_strings_.push_back(text);
               }});
  options.flag("--ignore-eos", ignore_end_, "Never choose a token that ends the answer");
  options.integer("--reasoning-budget", thinking_budget_, unset, INT32_MAX,
                  "The most tokens of reasoning (default -1: no limit)");
  const auto text_of = [this](GrammarKind kind, const char* flag) {
    return [=, this](const std::string& text) { choose_grammar({kind, flag, text}); };
  };
  const auto file_of = [this](GrammarKind kind) {
    return [=, this](const std::string& path) { choose_grammar({kind, path}); };
  };
  options.add({"--json", "", "Answer with a JSON object", [this](const std::string& value) {
                 if (parse_boolean(value)) {
                   choose_grammar({GrammarKind::any_json, "--json", ""});
                 }
               }});
  options.add({"-j,--json-schema", "TEXT", "Answer with JSON that fits this schema",
               text_of(GrammarKind::json_schema, "--json-schema")});
  options.add(
      {"--json-schema-file", "FILE", "The same from a file", file_of(GrammarKind::json_schema)});
  options.add({"--grammar", "TEXT", "Answer with text that fits this GBNF grammar",
               text_of(GrammarKind::gbnf, "--grammar")});
  options.add({"--grammar-file", "FILE", "The same from a file", file_of(GrammarKind::gbnf)});
}

void GenerationOptions::choose_grammar(GrammarSource source) {
  if (grammar_source_ && (grammar_source_->kind != source.kind ||
                          grammar_source_->text.has_value() != source.text.has_value())) {
    throw UsageError("only one of --json, a JSON schema and a grammar can be given");
  }
  grammar_source_ = std::move(source);
}

void GenerationOptions::load_grammar() {
  if (!grammar_source_) {
    return;
  }
  auto& [kind, origin, text] = *grammar_source_;
  if (!text) {
    text = read_text(origin);
  }
  if (kind == GrammarKind::any_json) {
    grammar_ = json_grammar();
  } else {
    grammar_ =
        kind == GrammarKind::gbnf ? parse_gbnf(*text, origin) : json_schema_grammar(*text, origin);
  }
}

Completion GenerationOptions::completion(const Completion& base) const {
  const SamplingSettings& defaults = base.settings.sampling;
  Completion completion = base;
  GenerationSettings& settings = completion.settings;
  settings.sampling = {.repeat_penalty = repeat_penalty_.value_or(defaults.repeat_penalty),
                       .presence_penalty = presence_penalty_.value_or(defaults.presence_penalty),
                       .frequency_penalty = frequency_penalty_.value_or(defaults.frequency_penalty),
                       .penalty_window = penalty_window_.value_or(defaults.penalty_window),
                       .temperature = temperature_.value_or(defaults.temperature),
                       .top_k = top_k_.value_or(defaults.top_k),
                       .top_p = top_p_.value_or(defaults.top_p),
                       .min_p = min_p_.value_or(defaults.min_p),
                       .seed = seed_ == unset ? defaults.seed : static_cast<uint64_t>(seed_),
                       .logit_biases = logit_biases_};
  const auto limit = [](int64_t count) {
    return count == unset ? std::nullopt : std::optional(count);
  };
  if (max_tokens_) {
    settings.max_tokens = limit(*max_tokens_);
  }
  if (!stop_strings_.empty()) {
    settings.stop_strings = stop_strings_;
  }
  settings.ignore_end = ignore_end_;
  settings.thinking_budget = limit(thinking_budget_);
  completion.grammar = grammar_;
  return completion;
}

std::string GenerationOptions::identity(const Completion& base) const {
  GenerationSettings settings = completion(base).settings;
  settings.sampling.seed = seed_;
  return fmt::format("{} {} {} {} {} {} {}", to_string(settings.sampling), logit_biases_,
                     settings.max_tokens.value_or(unset), settings.stop_strings, ignore_end_,
                     thinking_budget_, grammar_source_ ? *grammar_source_->text : "none");
}

}  // namespace burro::cli
