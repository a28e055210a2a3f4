#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <climits>
#include <utility>

#include "base/utf8.hpp"
#include "text/tokenizer/folder/json_parts.hpp"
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

std::string read_pattern(const JsonValue& pattern) {
  const JsonValue regex = pattern["Regex"];
  return regex.is_null() ? literal_pattern(pattern["String"].string())
                         : std::string(regex.string());
}

BertNormalizer read_bert_normalizer(const JsonValue& step) {
  const bool lowercases = step["lowercase"].flag_or(true);
  return {.cleans = step["clean_text"].flag_or(true),
          .separates_ideographs = step["handle_chinese_chars"].flag_or(true),
          .strips_accents = step["strip_accents"].flag_or(lowercases),
          .lowercases = lowercases};
}

std::string read_base64(const JsonValue& value) {
  constexpr size_t bits_per_digit = 6;
  const std::string_view text = value.string();
  std::string bytes(text.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()),
                                   static_cast<int>(text.size()));
  // Some versions of OpenSSL count the padding as bytes, and some do not.
  const size_t digits = text.find_last_not_of('=') + 1;
  if (size <= 0) {
    value.reject("is not base64");
  }
  bytes.resize(digits * bits_per_digit / CHAR_BIT);
  return bytes;
}

void read_normalizer(const JsonValue& step, std::vector<NormalizerStep>& steps) {
  const std::string_view type = step["type"].string();
  if (type == "Prepend") {
    steps.emplace_back(Prepend{std::string(step["prepend"].string())});
  } else if (type == "Replace") {
    steps.emplace_back(
        Replace{read_pattern(step["pattern"]), std::string(step["content"].string())});
  } else if (type == "Lowercase") {
    steps.emplace_back(Lowercase{});
  } else if (type == "Strip") {
    steps.emplace_back(Strip{step["strip_left"].flag_or(true), step["strip_right"].flag_or(true)});
  } else if (type == "BertNormalizer") {
    steps.emplace_back(read_bert_normalizer(step));
  } else if (type != "Precompiled") {
    steps.emplace_back(look_up(forms, step["type"], "normalizer"));
  } else if (const JsonValue map = step["precompiled_charsmap"]; !map.string_or("").empty()) {
    steps.emplace_back(MapCharacters{read_base64(map)});
  }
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
  } else if (type == "WhitespaceSplit") {
    steps.emplace_back(Split{white_space_pattern, SplitBehavior::removed});
  } else if (type == "BertPreTokenizer") {
    steps.emplace_back(BertWords{});
  } else {
    step["type"].refuse("pre_tokenizer");
  }
}

void read_decoder(const JsonValue& step, ModelSettings& model) {
  const std::string_view type = step["type"].string();
  auto* word_piece = std::get_if<WordPieceSettings>(&model);
  if (type == "WordPiece" && word_piece != nullptr) {
    word_piece->tidies_spaces = step["cleanup"].flag_or(true);
  } else if (std::find(decoders.begin(), decoders.end(), type) == decoders.end()) {
    step["type"].refuse("decoder");
  }
}

}  // namespace

std::vector<JsonValue> steps_of(const JsonValue& step, std::string_view list_key) {
  std::vector<JsonValue> steps;
  flatten(step, list_key, steps);
  return steps;
}

void read_json_steps(const JsonValue& root, Description& description) {
  for (const JsonValue& step : steps_of(root["normalizer"], "normalizers")) {
    read_normalizer(step, description.normalizers);
  }
  for (const JsonValue& step : steps_of(root["pre_tokenizer"], "pretokenizers")) {
    read_pre_tokenizer(step, description.pre_tokenizers);
  }
  for (const JsonValue& step : steps_of(root["decoder"], "decoders")) {
    read_decoder(step, description.model);
  }
}

}  // namespace burro::tokenizer
