#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "base/log.hpp"
#include "text/tokenizer/families.hpp"
#include "text/tokenizer/gguf_keys.hpp"
#include "text/tokenizer/merges.hpp"
#include "text/tokenizer/sources.hpp"

namespace burro::tokenizer {
namespace {

template <class Value>
std::vector<Value> read_per_token(const Metadata& metadata, const char* key, size_t count,
                                  Value fallback) {
  auto values = metadata.find<std::vector<Value>>(key);
  if (values && values->size() != count) {
    fail("{}: {} has {} entries, but there are {} tokens", metadata.origin(), key, values->size(),
         count);
  }
  return values ? std::move(*values) : std::vector<Value>(count, fallback);
}

Vocabulary read_vocabulary(const Metadata& metadata) {
  constexpr auto first_kind = static_cast<int64_t>(TokenKind::normal);
  constexpr auto last_kind = static_cast<int64_t>(TokenKind::byte);
  auto spellings = metadata.get<std::vector<std::string>>(keys::tokens);
  std::vector<TokenKind> kinds;
  for (const int64_t kind : read_per_token(metadata, keys::kinds, spellings.size(), first_kind)) {
    if (kind < first_kind || kind > last_kind) {
      fail("{}: {} gives token {} the unknown type {}", metadata.origin(), keys::kinds,
           kinds.size(), kind);
    }
    kinds.push_back(static_cast<TokenKind>(kind));
  }
  return {std::move(spellings), std::move(kinds), metadata.origin()};
}

std::optional<Token> read_id(const Metadata& metadata, const char* key,
                             const Vocabulary& vocabulary) {
  const std::optional<int64_t> id = metadata.find<int64_t>(key);
  // Converters write -1, signed or not, for a token that the model lacks.
  if (!id || *id == -1 || *id == UINT32_MAX) {
    return std::nullopt;
  }
  if (!vocabulary.contains(*id)) {
    fail("{}: {} is {}, but there are only {} tokens", metadata.origin(), key, *id,
         vocabulary.size());
  }
  return static_cast<Token>(*id);
}

SpecialTokens read_special_ids(const Metadata& metadata, const Vocabulary& vocabulary) {
  SpecialTokens special{.bos = read_id(metadata, keys::bos, vocabulary),
                        .eos = read_id(metadata, keys::eos, vocabulary),
                        .unknown = read_id(metadata, keys::unknown, vocabulary),
                        .padding = read_id(metadata, keys::padding, vocabulary)};
  for (const char* key : {keys::end_of_turn, keys::end_of_message}) {
    if (const std::optional<Token> token = read_id(metadata, key, vocabulary)) {
      special.stops.push_back(*token);
    }
  }
  return special;
}

// The token as a list of one, if the flag `key` asks for it to be added to every text.
std::vector<Token> read_framing(const Metadata& metadata, const char* key, bool by_default,
                                std::optional<Token> token) {
  const std::optional<bool> adds = metadata.find<bool>(key);
  if (adds.value_or(false) && !token) {
    fail("{}: {} is true, but the file does not give that token's id", metadata.origin(), key);
  }
  return adds.value_or(by_default) && token ? std::vector{*token} : std::vector<Token>();
}

void read_normalizers(const Metadata& metadata, bool nfc_by_default, Description& description) {
  for (const char* key : {keys::strips_accents, keys::squeezes_spaces}) {
    if (metadata.find<bool>(key).value_or(false)) {
      fail("{}: {} is not supported", metadata.origin(), key);
    }
  }
  if (metadata.find<bool>(keys::nfc).value_or(nfc_by_default)) {
    description.normalizers.emplace_back(UnicodeForm::nfc);
  }
  if (metadata.find<bool>(keys::lowercase).value_or(false)) {
    description.normalizers.emplace_back(Lowercase{});
  }
}

const Family& read_family(const Metadata& metadata) {
  const std::string name = metadata.find<std::string>(keys::family).value_or("");
  if (name.empty()) {
    log::warn("{} has no {}, so text may be split wrongly; convert the model again",
              metadata.origin(), keys::family);
  }
  const Family* family = family_named(name.empty() ? "default" : name);
  if (family == nullptr) {
    fail("{}: {} is {}, which is not supported; use the model's Hugging Face folder instead",
         metadata.origin(), keys::family, excerpt(name));
  }
  return *family;
}

void read_merges(const Metadata& metadata, Description& description) {
  // Borrowed, since Metadata::get would copy several hundred thousand strings.
  const auto* pairs = std::get_if<std::vector<std::string>>(metadata.lookup(keys::merges));
  if (pairs == nullptr) {
    // An empty list may be of any type.
    if (!metadata.get<std::vector<std::string>>(keys::merges).empty()) {
      fail("{}: {} must be a list of strings", metadata.origin(), keys::merges);
    }
    return;
  }
  description.model.merges.reserve(pairs->size());
  for (const std::string& pair : *pairs) {
    add_merge(description, pair);
  }
}

void read_byte_level(const Metadata& metadata, Description& description) {
  const Family& family = read_family(metadata);
  read_normalizers(metadata, family.nfc, description);
  std::vector<PreTokenizerStep>& steps = description.pre_tokenizers;
  steps = family.steps();
  if (metadata.find<bool>(keys::adds_space).value_or(false)) {
    steps.insert(steps.begin(), MarkSpaces{" ", PrefixScheme::always});
  }
  description.model.whole_words = family.whole_words;
  read_merges(metadata, description);
  SpecialTokens& special = description.special;
  special.leading = read_framing(metadata, keys::adds_bos, family.adds_bos, special.bos);
}

void read_space_handling(const Metadata& metadata, Description& description) {
  const std::string mark(space_mark);
  const bool adds_space = metadata.find<bool>(keys::adds_space).value_or(true);
  const std::optional<std::string> name = metadata.find<std::string>(keys::prefix_scheme);
  const std::optional<PrefixScheme> scheme = name ? prefix_scheme_named(*name) : std::nullopt;
  if (name && !scheme) {
    fail("{}: {} is {}, which is not supported", metadata.origin(), keys::prefix_scheme,
         excerpt(*name));
  }
  if (adds_space && !scheme) {
    description.normalizers.emplace_back(Prepend{mark});
    description.normalizers.emplace_back(Replace{" ", mark});
  } else {
    description.pre_tokenizers.emplace_back(
        MarkSpaces{mark, adds_space ? *scheme : PrefixScheme::never});
  }
}

void read_sentencepiece(const Metadata& metadata, Description& description) {
  const Vocabulary& vocabulary = description.vocabulary;
  SpecialTokens& special = description.special;
  special.bos = special.bos ? special.bos : vocabulary.find("<s>");
  special.eos = special.eos ? special.eos : vocabulary.find("</s>");
  special.unknown = special.unknown ? special.unknown : vocabulary.find("<unk>");
  special.leading = read_framing(metadata, keys::adds_bos, true, special.bos);
  read_normalizers(metadata, false, description);
  read_space_handling(metadata, description);
  const std::vector<double> scores = read_per_token(metadata, keys::scores, vocabulary.size(), 0.0);
  if (std::any_of(scores.begin(), scores.end(), [](double score) { return std::isnan(score); })) {
    fail("{}: {} holds a value that is not a number", metadata.origin(), keys::scores);
  }
  description.model = {.merges = merges_from_scores(vocabulary, scores),
                       .byte_fallback = true,
                       .unknown = special.unknown,
                       .fuse_unknown = true};
}

void collect_added_tokens(Description& description) {
  Vocabulary& vocabulary = description.vocabulary;
  // Older converters left these two as normal tokens.
  for (const std::optional<Token> token : {description.special.bos, description.special.eos}) {
    if (token && vocabulary.kind(*token) == TokenKind::normal &&
        vocabulary.spelling(*token).starts_with('<') &&
        vocabulary.spelling(*token).ends_with('>')) {
      vocabulary.set_kind(*token, TokenKind::control);
    }
  }
  for (Token token = 0; token < vocabulary.size(); ++token) {
    if (vocabulary.is_control(token) || vocabulary.kind(token) == TokenKind::user_defined) {
      description.added.push_back({token});
    }
  }
}

}  // namespace

Description read_gguf_tokenizer(const Metadata& metadata) {
  const std::string model = metadata.find<std::string>(keys::model).value_or("none");
  if (model == "none" || model == "no_vocab") {
    fail("{} holds no tokenizer ({}), so it cannot take text", metadata.origin(), keys::model);
  }
  if (model != "gpt2" && model != "llama") {
    fail("{}: {} is {}, but only gpt2 and llama are supported", metadata.origin(), keys::model,
         excerpt(model));
  }
  Description description{.origin = metadata.origin(), .vocabulary = read_vocabulary(metadata)};
  SpecialTokens& special = description.special;
  special = read_special_ids(metadata, description.vocabulary);
  if (model == "gpt2") {
    read_byte_level(metadata, description);
  } else {
    read_sentencepiece(metadata, description);
  }
  special.trailing = read_framing(metadata, keys::adds_eos, false, special.eos);
  collect_added_tokens(description);
  return description;
}

}  // namespace burro::tokenizer
