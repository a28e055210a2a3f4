#include "text/tokenizer/gguf/fields.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace burro::tokenizer {

void refuse_export(const Description& description, std::string_view what) {
  fail("{}: GGUF cannot express {}; run the model from its folder instead", description.origin,
       what);
}

void refuse_flag(const Metadata& metadata, const char* key) {
  if (metadata.find<bool>(key).value_or(false)) {
    fail("{}: {} is not supported for this kind of tokenizer", metadata.origin(), key);
  }
}

void check_one_per_token(const Metadata& metadata, const char* key, size_t entries, size_t tokens) {
  if (entries != tokens) {
    fail("{}: {} has {} entries, but there are {} tokens", metadata.origin(), key, entries, tokens);
  }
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

void default_to_spelling(std::optional<Token>& token, std::string_view spelling,
                         const Vocabulary& vocabulary) {
  token = token ? token : vocabulary.find(spelling);
}

Token required_unknown(const Description& description) {
  if (!description.special.unknown) {
    fail("{} lacks the setting {}", description.origin, keys::unknown);
  }
  return *description.special.unknown;
}

std::vector<double> read_scores(const Metadata& metadata, const Vocabulary& vocabulary) {
  std::vector<double> scores = metadata.find<std::vector<double>>(keys::scores)
                                   .value_or(std::vector<double>(vocabulary.size()));
  check_one_per_token(metadata, keys::scores, scores.size(), vocabulary.size());
  if (std::any_of(scores.begin(), scores.end(), [](double score) { return std::isnan(score); })) {
    fail("{}: {} holds a value that is not a number", metadata.origin(), keys::scores);
  }
  return scores;
}

std::optional<PrefixScheme> read_prefix_scheme(const Metadata& metadata) {
  const std::optional<std::string> name = metadata.find<std::string>(keys::prefix_scheme);
  const std::optional<PrefixScheme> scheme = name ? prefix_scheme_named(*name) : std::nullopt;
  if (name && !scheme) {
    fail("{}: {} is {}, which is not supported", metadata.origin(), keys::prefix_scheme,
         excerpt(*name));
  }
  return scheme;
}

void write_prefix_scheme(PrefixScheme scheme, Metadata& metadata) {
  metadata.set(keys::adds_space, scheme != PrefixScheme::never);
  metadata.set(keys::prefix_scheme, std::string(name_of(scheme)));
}

void read_nfc_and_case(const Metadata& metadata, bool nfc_by_default, Description& description) {
  refuse_flag(metadata, keys::strips_accents);
  if (metadata.find<bool>(keys::nfc).value_or(nfc_by_default)) {
    description.normalizers.emplace_back(UnicodeForm::nfc);
  }
  if (metadata.find<bool>(keys::lowercase).value_or(false)) {
    description.normalizers.emplace_back(Lowercase{});
  }
}

std::vector<NormalizerStep> write_nfc(const Description& description, bool by_default,
                                      Metadata& metadata) {
  std::vector<NormalizerStep> others = description.normalizers;
  const bool nfc = std::erase(others, NormalizerStep(UnicodeForm::nfc)) > 0;
  if (nfc || by_default) {
    metadata.set(keys::nfc, nfc);
  }
  return others;
}

}  // namespace burro::tokenizer
