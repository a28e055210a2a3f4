#include "text/tokenizer/gguf/fields.hpp"
#include "text/tokenizer/gguf/models.hpp"

// The file marks the tokens that start a word, with "▁", and not those that continue one.
namespace burro::tokenizer {
namespace {

const WordPieceSettings usual{};

void respell_word_piece(const Metadata& /*metadata*/, TokenList& tokens) {
  for (size_t token = 0; token < tokens.size(); ++token) {
    std::string& spelling = tokens.spellings[token];
    // Older converters left tokens such as "[unused0]" unmarked.
    const bool is_bracketed = spelling.starts_with('[') && spelling.ends_with(']');
    if (!is_text(tokens.kinds[token]) || is_bracketed) {
      continue;
    }
    if (spelling.starts_with(space_mark) && spelling != space_mark) {
      spelling.erase(0, space_mark.size());
    } else {
      spelling.insert(0, usual.prefix);
    }
  }
}

FrameDefaults read_word_piece(const Metadata& metadata, Description& description) {
  const Vocabulary& vocabulary = description.vocabulary;
  SpecialTokens& special = description.special;
  special.bos = special.bos ? special.bos : read_id(metadata, keys::classifier, vocabulary);
  if (const std::optional<Token> separator = read_id(metadata, keys::separator, vocabulary)) {
    special.eos = separator;
  }
  default_to_spelling(special.bos, "[CLS]", vocabulary);
  default_to_spelling(special.eos, "[SEP]", vocabulary);
  default_to_spelling(special.unknown, "[UNK]", vocabulary);
  refuse_flag(metadata, keys::nfc);
  const bool lowercases = metadata.find<bool>(keys::lowercase).value_or(true);
  const bool strips_accents = metadata.find<bool>(keys::strips_accents).value_or(lowercases);
  description.normalizers = {
      BertNormalizer{.strips_accents = strips_accents, .lowercases = lowercases}};
  description.pre_tokenizers = {BertWords{}};
  description.model = WordPieceSettings{.unknown = required_unknown(description)};
  return {.adds_bos = true, .adds_eos = true};
}

void write_word_piece_steps(const Description& description, Metadata& metadata) {
  const auto& normalizers = description.normalizers;
  const auto* normalizer =
      normalizers.size() == 1 ? std::get_if<BertNormalizer>(&normalizers.front()) : nullptr;
  if (normalizer == nullptr || !normalizer->cleans || !normalizer->separates_ideographs ||
      description.pre_tokenizers != std::vector<PreTokenizerStep>{BertWords{}}) {
    refuse_export(description, "WordPiece with a normalizer or pre_tokenizer other than BERT's");
  }
  metadata.set(keys::lowercase, normalizer->lowercases);
  metadata.set(keys::strips_accents, normalizer->strips_accents);
}

}  // namespace

const GgufModel word_piece_model{"bert", respell_word_piece, read_word_piece};

void write_model(const WordPieceSettings& model, const Description& description, TokenList& tokens,
                 Metadata& metadata) {
  if (model.prefix != usual.prefix || model.max_word_characters != usual.max_word_characters) {
    refuse_export(description, "this continuing_subword_prefix or max_input_chars_per_word");
  }
  metadata.set(keys::model, std::string(word_piece_model.name));
  metadata.set(keys::family, std::string("bert-bge"));
  metadata.set(keys::unknown, int64_t{model.unknown});
  write_word_piece_steps(description, metadata);
  for (size_t token = 0; token < tokens.size(); ++token) {
    std::string& spelling = tokens.spellings[token];
    if (is_text(tokens.kinds[token])) {
      const bool continues = spelling.starts_with(model.prefix);
      spelling.replace(0, continues ? model.prefix.size() : 0, continues ? "" : space_mark);
    }
  }
}

}  // namespace burro::tokenizer
