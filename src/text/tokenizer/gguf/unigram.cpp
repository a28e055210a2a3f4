#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "text/tokenizer/gguf/fields.hpp"
#include "text/tokenizer/gguf/models.hpp"
#include "text/tokenizer/patterns.hpp"

namespace burro::tokenizer {
namespace {

constexpr const char* space_run_pattern = " {2,}";
constexpr Strip strip_end{.left = false, .right = true};

// For padding and added tokens, so that the model never chooses them.
constexpr double score_of_unscored = -10000;

Split split_at_white_space() {
  return {white_space_pattern, SplitBehavior::removed};
}

std::vector<PreTokenizerStep> metaspace(PrefixScheme scheme) {
  const std::string mark(space_mark);
  return {MarkSpaces{mark, scheme}, Split{mark, SplitBehavior::merged_with_next}};
}

void read_character_map(const Metadata& metadata, Description& description) {
  const auto numbers = metadata.find<std::vector<int64_t>>(keys::character_map);
  if (!numbers || numbers->empty()) {
    return;
  }
  const auto is_byte = [](int64_t number) { return number >= INT8_MIN && number <= UINT8_MAX; };
  if (!std::all_of(numbers->begin(), numbers->end(), is_byte)) {
    fail("{}: {} must be a list of bytes", metadata.origin(), keys::character_map);
  }
  description.normalizers.emplace_back(MapCharacters{{numbers->begin(), numbers->end()}});
}

void read_unigram_spaces(const Metadata& metadata, Description& description) {
  const bool adds_space = metadata.find<bool>(keys::adds_space).value_or(true);
  const PrefixScheme scheme = adds_space
                                  ? read_prefix_scheme(metadata).value_or(PrefixScheme::always)
                                  : PrefixScheme::never;
  std::vector<PreTokenizerStep>& steps = description.pre_tokenizers;
  steps = metaspace(scheme);
  if (!metadata.find<bool>(keys::squeezes_spaces).value_or(false)) {
    return;
  }
  const bool keeps_final_space = metadata.find<bool>(keys::keeps_final_space).value_or(false);
  if (scheme == PrefixScheme::always && !keeps_final_space) {
    steps.insert(steps.begin(), split_at_white_space());
    return;
  }
  if (!keeps_final_space) {
    description.normalizers.emplace_back(strip_end);
  }
  description.normalizers.emplace_back(Replace{space_run_pattern, " "});
}

bool has_byte_tokens(const Vocabulary& vocabulary) {
  const std::optional<Token> token = vocabulary.find("<0x00>");
  return token && vocabulary.kind(*token) == TokenKind::byte;
}

FrameDefaults read_unigram(const Metadata& metadata, Description& description) {
  const Vocabulary& vocabulary = description.vocabulary;
  default_to_spelling(description.special.eos, "</s>", vocabulary);
  default_to_spelling(description.special.unknown, "<unk>", vocabulary);
  read_nfc_and_case(metadata, false, description);
  read_character_map(metadata, description);
  read_unigram_spaces(metadata, description);
  description.model = UnigramSettings{.scores = read_scores(metadata, vocabulary),
                                      .unknown = required_unknown(description),
                                      .byte_fallback = has_byte_tokens(vocabulary)};
  return {.adds_eos = true};
}

// Removes the first of `steps` if it is `step`.
template <class Step, class Kind>
bool take_first(std::vector<Step>& steps, const Kind& step) {
  const bool found = !steps.empty() && steps.front() == Step(step);
  steps.erase(steps.begin(), steps.begin() + (found ? 1 : 0));
  return found;
}

// Returns the normalizers that are left.
std::vector<NormalizerStep> write_character_map(std::vector<NormalizerStep> normalizers,
                                                Metadata& metadata) {
  const auto* map =
      normalizers.empty() ? nullptr : std::get_if<MapCharacters>(&normalizers.front());
  if (map != nullptr) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(map->precompiled.data());
    metadata.set(keys::character_map, std::vector<int64_t>(bytes, bytes + map->precompiled.size()));
    normalizers.erase(normalizers.begin());
  }
  return normalizers;
}

// Versions of transformers have written SentencePiece's remove_extra_whitespaces in several ways.
void write_unigram_steps(const Description& description, Metadata& metadata) {
  std::vector<NormalizerStep> normalizers =
      write_character_map(write_nfc(description, false, metadata), metadata);
  std::vector<PreTokenizerStep> steps = description.pre_tokenizers;
  const bool strips = take_first(normalizers, strip_end);
  const bool replaces =
      take_first(normalizers, Replace{space_run_pattern, " "}) ||
      take_first(normalizers, Replace{space_run_pattern, std::string(space_mark)});
  const bool splits = take_first(steps, split_at_white_space());
  const auto* marks = steps.empty() ? nullptr : std::get_if<MarkSpaces>(&steps.front());
  if (!normalizers.empty() || marks == nullptr || steps != metaspace(marks->prefix) ||
      (splits ? marks->prefix != PrefixScheme::always : strips && !replaces)) {
    refuse_export(description, "a normalizer and pre_tokenizer other than SentencePiece's");
  }
  write_prefix_scheme(marks->prefix, metadata);
  metadata.set(keys::squeezes_spaces, splits || replaces);
  if (replaces && !splits && !strips) {
    metadata.set(keys::keeps_final_space, true);
  }
}

}  // namespace

const GgufModel unigram_model{"t5", nullptr, read_unigram};

void write_model(const UnigramSettings& model, const Description& description, TokenList& tokens,
                 Metadata& metadata) {
  metadata.set(keys::model, std::string(unigram_model.name));
  metadata.set(keys::family, std::string("default"));
  metadata.set(keys::unknown, int64_t{model.unknown});
  write_unigram_steps(description, metadata);
  std::vector<double> scores = model.scores;
  scores.resize(tokens.size(), score_of_unscored);
  metadata.set(keys::scores, std::move(scores));
  if (model.unknown < std::ssize(tokens)) {
    tokens.kinds[model.unknown] = TokenKind::unknown;
  }
}

}  // namespace burro::tokenizer
