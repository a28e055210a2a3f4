#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/log.hpp"
#include "text/tokenizer/characters.hpp"
#include "text/tokenizer/gguf/families.hpp"
#include "text/tokenizer/gguf/fields.hpp"
#include "text/tokenizer/gguf/models.hpp"
#include "text/tokenizer/merges.hpp"

namespace burro::tokenizer {
namespace {

// The converter gives these names to SentencePiece's BPE when a folder lacks tokenizer.model.
constexpr auto text_families_with_bos =
    std::to_array<std::string_view>({"gemma4", "granite-embed-multi-311m"});
constexpr auto text_families_without_bos =
    std::to_array<std::string_view>({metaspace_family, "domyn-small", "sarvam-moe"});

void read_normalizers(const Metadata& metadata, bool nfc_by_default, Description& description) {
  refuse_flag(metadata, keys::squeezes_spaces);
  read_nfc_and_case(metadata, nfc_by_default, description);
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

std::vector<Merge> read_merges(const Metadata& metadata, const Description& description) {
  std::vector<Merge> merges;
  // Borrowed, since Metadata::get would copy several hundred thousand strings.
  const auto* pairs = std::get_if<std::vector<std::string>>(metadata.lookup(keys::merges));
  if (pairs == nullptr) {
    // An empty list may be of any type.
    if (!metadata.get<std::vector<std::string>>(keys::merges).empty()) {
      fail("{}: {} must be a list of strings", metadata.origin(), keys::merges);
    }
    return merges;
  }
  merges.reserve(pairs->size());
  for (const std::string& pair : *pairs) {
    add_merge(description, pair, merges);
  }
  return merges;
}

FrameDefaults read_byte_level(const Metadata& metadata, Description& description) {
  const Family& family = read_family(metadata);
  read_normalizers(metadata, family.nfc, description);
  description.normalizers.insert(description.normalizers.end(), family.normalizers.begin(),
                                 family.normalizers.end());
  std::vector<PreTokenizerStep>& steps = description.pre_tokenizers;
  steps = family.steps();
  if (metadata.find<bool>(keys::adds_space).value_or(false)) {
    steps.insert(steps.begin(), MarkSpaces{" ", PrefixScheme::always});
  }
  description.model =
      BpeSettings{.merges = read_merges(metadata, description), .whole_words = family.whole_words};
  return {.adds_bos = family.adds_bos};
}

void read_bpe_spaces(const Metadata& metadata, bool adds_by_default, Description& description) {
  const std::string mark(space_mark);
  const std::optional<PrefixScheme> scheme = read_prefix_scheme(metadata);
  const bool adds_space = metadata.find<bool>(keys::adds_space).value_or(adds_by_default || scheme);
  if (adds_space && !scheme) {
    description.normalizers.emplace_back(Prepend{mark});
    description.normalizers.emplace_back(Replace{" ", mark});
  } else {
    description.pre_tokenizers.emplace_back(
        MarkSpaces{mark, adds_space ? *scheme : PrefixScheme::never});
  }
}

BpeSettings with_byte_fallback(std::vector<Merge> merges, const Description& description) {
  return {.merges = std::move(merges),
          .byte_fallback = true,
          .unknown = description.special.unknown,
          .fuse_unknown = true};
}

FrameDefaults read_sentencepiece(const Metadata& metadata, Description& description) {
  const Vocabulary& vocabulary = description.vocabulary;
  default_to_spelling(description.special.bos, "<s>", vocabulary);
  default_to_spelling(description.special.eos, "</s>", vocabulary);
  default_to_spelling(description.special.unknown, "<unk>", vocabulary);
  read_normalizers(metadata, false, description);
  read_bpe_spaces(metadata, true, description);
  description.model = with_byte_fallback(
      merges_from_scores(vocabulary, read_scores(metadata, vocabulary)), description);
  return {.adds_bos = true};
}

// Stored as a gpt2 model, its bytes are normal tokens and its runs of spaces lack their marks.
void respell_gemma4(const Metadata& /*metadata*/, TokenList& tokens) {
  for (size_t token = 0; token < tokens.size(); ++token) {
    std::string& spelling = tokens.spellings[token];
    if (byte_of_token_name(spelling)) {
      tokens.kinds[token] = TokenKind::byte;
    } else if (spelling.find_first_not_of(' ') == std::string::npos) {
      std::string marked;
      append_replaced(marked, spelling, " ", space_mark);
      spelling = marked;
    }
  }
}

FrameDefaults read_gemma4(const Metadata& metadata, Description& description) {
  read_normalizers(metadata, false, description);
  const std::string family = metadata.find<std::string>(keys::family).value_or("");
  if (family == metaspace_family) {
    description.pre_tokenizers = metaspace_family_steps();
  } else {
    read_bpe_spaces(metadata, false, description);
  }
  description.model = with_byte_fallback(read_merges(metadata, description), description);
  return {.adds_bos = std::ranges::count(text_families_without_bos, family) == 0};
}

}  // namespace

bool is_spelled_as_text(std::string_view family) {
  return std::ranges::count(text_families_with_bos, family) > 0 ||
         std::ranges::count(text_families_without_bos, family) > 0;
}

std::vector<PreTokenizerStep> metaspace_family_steps() {
  const std::string mark(space_mark);
  return {MarkSpaces{mark, PrefixScheme::always}, Split{mark, SplitBehavior::merged_with_next}};
}

const GgufModel byte_level_model{"gpt2", nullptr, read_byte_level};
const GgufModel sentencepiece_model{"llama", nullptr, read_sentencepiece};
const GgufModel gemma4_model{"gemma4", respell_gemma4, read_gemma4};

}  // namespace burro::tokenizer
