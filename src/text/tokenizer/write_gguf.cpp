#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/log.hpp"
#include "text/tokenizer/characters.hpp"
#include "text/tokenizer/end_of_turn.hpp"
#include "text/tokenizer/families.hpp"
#include "text/tokenizer/gguf_keys.hpp"
#include "text/tokenizer/merges.hpp"
#include "text/tokenizer/tokenizer.hpp"

namespace burro::tokenizer {
namespace {

[[noreturn]] void refuse(const Description& description, std::string_view what) {
  fail("{}: GGUF cannot express {}; run the model from its folder instead", description.origin,
       what);
}

// Many models leave their chat markers unflagged; GGUF files list them as control tokens.
bool looks_like_control(std::string_view spelling) {
  return (spelling.starts_with("<|") && spelling.ends_with("|>")) ||
         (spelling.starts_with("<｜") && spelling.ends_with("｜>"));
}

void write_tokens(const Description& description, int64_t rows, Metadata& metadata) {
  const Vocabulary& vocabulary = description.vocabulary;
  std::vector<std::string> spellings;
  std::vector<int64_t> kinds;
  for (Token token = 0; token < rows; ++token) {
    const bool exists = vocabulary.contains(token) && !vocabulary.spelling(token).empty();
    TokenKind kind = exists ? vocabulary.kind(token) : TokenKind::unused;
    spellings.push_back(exists ? vocabulary.spelling(token) : fmt::format("[PAD{}]", token));
    if (kind == TokenKind::user_defined && looks_like_control(spellings.back())) {
      kind = TokenKind::control;
    }
    kinds.push_back(static_cast<int64_t>(kind));
  }
  metadata.set(keys::tokens, std::move(spellings));
  metadata.set(keys::kinds, std::move(kinds));
}

// Returns the normalizers that are left when the one that GGUF has a key for is taken out.
std::vector<NormalizerStep> write_nfc(const Description& description, bool by_default,
                                      Metadata& metadata) {
  std::vector<NormalizerStep> others = description.normalizers;
  const bool nfc = std::erase(others, NormalizerStep(UnicodeForm::nfc)) > 0;
  if (nfc || by_default) {
    metadata.set(keys::nfc, nfc);
  }
  return others;
}

void write_byte_level(const Description& description, Metadata& metadata) {
  const Family* family = family_of(description);
  if (family == nullptr) {
    refuse(description, "this pre_tokenizer, which matches no known tokenizer.ggml.pre name");
  }
  if (family->whole_words != description.model.whole_words) {
    log::warn(
        "{}: GGUF cannot express ignore_merges for the pre-tokenizer {}, so rare words may "
        "be split differently",
        description.origin, family->names.front());
  }
  metadata.set(keys::model, std::string("gpt2"));
  metadata.set(keys::family, std::string(family->names.front()));
  if (!write_nfc(description, family->nfc, metadata).empty()) {
    refuse(description, "a normalizer other than NFC");
  }
  const Vocabulary& vocabulary = description.vocabulary;
  std::vector<std::string> pairs;
  pairs.reserve(description.model.merges.size());
  for (const Merge& merge : description.model.merges) {
    pairs.push_back(vocabulary.spelling(merge.left) + " " + vocabulary.spelling(merge.right));
  }
  metadata.set(keys::merges, std::move(pairs));
}

void write_space_handling(const Description& description, Metadata& metadata) {
  const std::string mark(space_mark);
  const std::vector<NormalizerStep> normalizers = write_nfc(description, false, metadata);
  const auto& steps = description.pre_tokenizers;
  const std::vector<NormalizerStep> unprefixed{Replace{" ", mark}};
  const std::vector<NormalizerStep> prefixed{Prepend{mark}, Replace{" ", mark}};
  if (steps.empty() && (normalizers == prefixed || normalizers == unprefixed)) {
    metadata.set(keys::adds_space, normalizers == prefixed);
    return;
  }
  const auto* marks = steps.size() == 1 ? std::get_if<MarkSpaces>(&steps.front()) : nullptr;
  if (!normalizers.empty() || marks == nullptr || marks->mark != mark) {
    refuse(description, "a normalizer and pre_tokenizer other than SentencePiece's");
  }
  metadata.set(keys::adds_space, marks->prefix != PrefixScheme::never);
  metadata.set(keys::prefix_scheme, std::string(name_of(marks->prefix)));
}

void write_sentencepiece(const Description& description, int64_t rows, Metadata& metadata) {
  if (!description.model.byte_fallback || description.model.whole_words) {
    refuse(description, "a SentencePiece model with ignore_merges or without byte_fallback");
  }
  metadata.set(keys::model, std::string("llama"));
  metadata.set(keys::family, std::string("default"));
  write_space_handling(description, metadata);
  std::vector<double> scores = scores_from_merges(description);
  scores.resize(rows);
  metadata.set(keys::scores, std::move(scores));
}

void write_special_tokens(const Description& description, Metadata& metadata) {
  const SpecialTokens& special = description.special;
  const auto write_id = [&](const char* key, std::optional<Token> token) {
    if (token) {
      metadata.set(key, int64_t{*token});
    }
  };
  const auto write_flag = [&](const char* key, const std::vector<Token>& added, auto token) {
    if (!added.empty() && (added.size() > 1 || added.front() != token)) {
      refuse(description, "a post_processor that adds tokens other than BOS and EOS");
    }
    metadata.set(key, !added.empty());
  };
  write_id(keys::bos, special.bos);
  write_id(keys::eos, special.eos);
  write_id(keys::unknown, special.unknown);
  write_id(keys::padding, special.padding);
  write_flag(keys::adds_bos, special.leading, special.bos);
  write_flag(keys::adds_eos, special.trailing, special.eos);
}

// There are two keys for the stop tokens that a reader would not recognize by their spelling.
void write_stop_tokens(const Description& description, Metadata& metadata) {
  std::vector<Token> known = end_of_turn_tokens(description.vocabulary);
  std::vector<const char*> free_keys{keys::end_of_message, keys::end_of_turn};
  for (const Token token : description.special.stops) {
    if (token == description.special.eos || std::count(known.begin(), known.end(), token) > 0) {
      continue;
    }
    known.push_back(token);
    if (free_keys.empty()) {
      log::warn("{}: GGUF has no key left for the stop token {}", description.origin, token);
    } else {
      metadata.set(free_keys.back(), int64_t{token});
      free_keys.pop_back();
    }
  }
}

void warn_about_added_tokens(const Description& description) {
  for (const AddedToken& added : description.added) {
    if (added.strips_left || added.strips_right || added.single_word) {
      log::warn(
          "{}: GGUF cannot express lstrip, rstrip or single_word, so text next to {} may be "
          "split differently",
          description.origin, excerpt(description.vocabulary.spelling(added.token)));
      return;
    }
  }
}

}  // namespace
}  // namespace burro::tokenizer

namespace burro {

void export_to_gguf(const Tokenizer& tokenizer, Metadata& metadata, int64_t embedding_rows) {
  using namespace burro::tokenizer;
  const Description& description = tokenizer.description();
  if (embedding_rows < tokenizer.size() || embedding_rows > max_tokens) {
    fail("{} has {} tokens, which do not suit the model's {} embedding rows", description.origin,
         tokenizer.size(), embedding_rows);
  }
  if (description.is_byte_level()) {
    write_byte_level(description, metadata);
  } else {
    write_sentencepiece(description, embedding_rows, metadata);
  }
  write_tokens(description, embedding_rows, metadata);
  write_special_tokens(description, metadata);
  write_stop_tokens(description, metadata);
  warn_about_added_tokens(description);
}

}  // namespace burro
