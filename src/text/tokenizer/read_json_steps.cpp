#include "text/tokenizer/read_json_steps.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/utf8.hpp"
#include "text/tokenizer/json_value.hpp"
#include "text/tokenizer/patterns.hpp"

namespace burro::tokenizer {
namespace {

// Published tokenizers have at most about ten steps of a kind.
constexpr size_t max_steps = 256;

template <class Value, size_t Count>
using Names = std::array<std::pair<std::string_view, Value>, Count>;

constexpr Names<UnicodeForm, 4> forms{{{"NFC", UnicodeForm::nfc},
                                       {"NFD", UnicodeForm::nfd},
                                       {"NFKC", UnicodeForm::nfkc},
                                       {"NFKD", UnicodeForm::nfkd}}};

constexpr Names<SplitBehavior, 5> behaviors{
    {{"Isolated", SplitBehavior::isolated},
     {"Removed", SplitBehavior::removed},
     {"MergedWithPrevious", SplitBehavior::merged_with_previous},
     {"MergedWithNext", SplitBehavior::merged_with_next},
     {"Contiguous", SplitBehavior::contiguous}}};

// Decoding undoes the encoding steps, which is what these do.
constexpr std::array<std::string_view, 6> decoders{"ByteLevel",    "Metaspace", "Replace",
                                                   "ByteFallback", "Fuse",      "Strip"};

template <class Value, size_t Count>
Value look_up(const Names<Value, Count>& names, const JsonValue& name, std::string_view what) {
  for (const auto& [spelling, value] : names) {
    if (spelling == name.string()) {
      return value;
    }
  }
  name.refuse(what);
}

// Opens every Sequence, whose steps are under `list_key`.
void flatten(const JsonValue& step, std::string_view list_key, std::vector<JsonValue>& steps) {
  if (step.is_null()) {
    return;
  }
  if (step["type"].string() == "Sequence") {
    step[list_key].for_each_element([&](const JsonValue& part) { flatten(part, list_key, steps); });
  } else if (steps.size() < max_steps) {
    steps.push_back(step);
  } else {
    step.reject(fmt::format("has more than the limit of {} steps", max_steps));
  }
}

std::vector<JsonValue> steps_of(const JsonValue& step, std::string_view list_key) {
  std::vector<JsonValue> steps;
  flatten(step, list_key, steps);
  return steps;
}

std::string read_pattern(const JsonValue& pattern) {
  const JsonValue regex = pattern["Regex"];
  return regex.is_null() ? literal_pattern(pattern["String"].string())
                         : std::string(regex.string());
}

NormalizerStep read_normalizer(const JsonValue& step) {
  const std::string_view type = step["type"].string();
  if (type == "Prepend") {
    return Prepend{std::string(step["prepend"].string())};
  }
  if (type == "Replace") {
    return Replace{read_pattern(step["pattern"]), std::string(step["content"].string())};
  }
  if (type == "Lowercase") {
    return Lowercase{};
  }
  return look_up(forms, step["type"], "normalizer");
}

SplitBehavior read_behavior(const JsonValue& step) {
  const JsonValue name = step["behavior"];
  return name.is_null() ? SplitBehavior::isolated : look_up(behaviors, name, "split behavior");
}

PrefixScheme read_prefix_scheme(const JsonValue& step) {
  if (!step["add_prefix_space"].flag_or(true)) {
    return PrefixScheme::never;
  }
  const JsonValue name = step["prepend_scheme"];
  const auto scheme = name.is_null() ? PrefixScheme::always : prefix_scheme_named(name.string());
  if (!scheme) {
    name.refuse("prepend_scheme");
  }
  return *scheme;
}

void read_metaspace(const JsonValue& step, std::vector<PreTokenizerStep>& steps) {
  const std::string mark(step["replacement"].string());
  if (mark.empty() || utf8::first_character(mark).length != mark.size()) {
    step["replacement"].reject("must be one character");
  }
  steps.emplace_back(MarkSpaces{mark, read_prefix_scheme(step)});
  if (step["split"].flag_or(true)) {
    steps.emplace_back(Split{literal_pattern(mark), SplitBehavior::merged_with_next});
  }
}

void read_byte_level(const JsonValue& step, std::vector<PreTokenizerStep>& steps) {
  if (step["add_prefix_space"].flag_or(true)) {
    steps.emplace_back(MarkSpaces{" ", PrefixScheme::always});
  }
  if (step["use_regex"].flag_or(true)) {
    steps.emplace_back(Split{gpt2_pattern});
  }
  steps.emplace_back(SpellBytes{});
}

void read_pre_tokenizer(const JsonValue& step, std::vector<PreTokenizerStep>& steps) {
  const std::string_view type = step["type"].string();
  if (type == "ByteLevel") {
    read_byte_level(step, steps);
  } else if (type == "Metaspace") {
    read_metaspace(step, steps);
  } else if (type == "Split") {
    steps.emplace_back(
        Split{read_pattern(step["pattern"]), read_behavior(step), step["invert"].flag_or(false)});
  } else if (type == "Digits") {
    steps.emplace_back(
        Split{step["individual_digits"].flag_or(false) ? digit_pattern : number_pattern});
  } else if (type == "Punctuation") {
    steps.emplace_back(Split{punctuation_pattern, read_behavior(step)});
  } else {
    step["type"].refuse("pre_tokenizer");
  }
}

void read_template(const JsonValue& step, Description& description) {
  SpecialTokens& special = description.special;
  std::vector<Token> leading;
  int texts = 0;
  step["single"].for_each_element([&](const JsonValue& item) {
    if (!item["Sequence"].is_null()) {
      ++texts;
      return;
    }
    const JsonValue ids = step["special_tokens"][item["SpecialToken"]["id"].string()]["ids"];
    ids.for_each_element([&](const JsonValue& id) {
      if (!description.vocabulary.contains(id.integer())) {
        id.reject(fmt::format("of the post_processor holds {}, which is no token", id.integer()));
      }
      (texts == 0 ? leading : special.trailing).push_back(static_cast<Token>(id.integer()));
    });
  });
  if (texts != 1) {
    step["single"].reject("of the post_processor must hold the text once");
  }
  special.leading.insert(special.leading.begin(), leading.begin(), leading.end());
}

}  // namespace

void read_json_steps(const JsonValue& root, Description& description) {
  for (const JsonValue& step : steps_of(root["normalizer"], "normalizers")) {
    description.normalizers.push_back(read_normalizer(step));
  }
  for (const JsonValue& step : steps_of(root["pre_tokenizer"], "pretokenizers")) {
    read_pre_tokenizer(step, description.pre_tokenizers);
  }
  for (const JsonValue& step : steps_of(root["post_processor"], "processors")) {
    if (step["type"].string() == "TemplateProcessing") {
      read_template(step, description);
    } else if (step["type"].string() != "ByteLevel") {  // which changes only offsets
      step["type"].refuse("post_processor");
    }
  }
  for (const JsonValue& step : steps_of(root["decoder"], "decoders")) {
    if (std::find(decoders.begin(), decoders.end(), step["type"].string()) == decoders.end()) {
      step["type"].refuse("decoder");
    }
  }
}

}  // namespace burro::tokenizer
