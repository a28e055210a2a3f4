#include "text/tokenizer/tokenizer.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "text/tokenizer/added_tokens.hpp"
#include "text/tokenizer/bpe.hpp"
#include "text/tokenizer/characters.hpp"
#include "text/tokenizer/end_of_turn.hpp"
#include "text/tokenizer/normalizer.hpp"
#include "text/tokenizer/pre_tokenizer.hpp"
#include "text/tokenizer/sources.hpp"

namespace burro {

using namespace tokenizer;

namespace {

// How the spellings of a vocabulary that is not byte-level write a space.
std::string space_mark_of(const Description& description) {
  for (const PreTokenizerStep& step : description.pre_tokenizers) {
    if (const auto* marks = std::get_if<MarkSpaces>(&step)) {
      return marks->mark;
    }
  }
  return std::string(space_mark);
}

std::vector<Token> stop_tokens_of(const Description& description) {
  const SpecialTokens& special = description.special;
  std::vector<Token> stops = end_of_turn_tokens(description.vocabulary);
  stops.insert(stops.end(), special.stops.begin(), special.stops.end());
  if (special.eos) {
    stops.push_back(*special.eos);
  }
  return stops;
}

}  // namespace

struct Tokenizer::Parts {
  explicit Parts(Description&& source) : description(std::move(source)) {
    for (const AddedToken& added : description.added) {
      const std::string& spelling = vocabulary.spelling(added.token);
      const bool is_control = vocabulary.is_control(added.token);
      if (added.normalized) {
        normalized_tokens.add(normalizer.apply(spelling), added, is_control);
      } else {
        verbatim_tokens.add(spelling, added, is_control);
      }
    }
  }

  Description description;
  const Vocabulary& vocabulary = description.vocabulary;

  // The stages of encoding, in order.
  AddedTokenFinder verbatim_tokens;
  Normalizer normalizer{description.normalizers};
  AddedTokenFinder normalized_tokens;
  PreTokenizer pre_tokenizer{description.pre_tokenizers};
  Bpe model{vocabulary, description.model};

  std::vector<Token> stops = stop_tokens_of(description);
  std::string space = space_mark_of(description);
};

Tokenizer::Tokenizer(Description description) {
  const std::string origin = description.origin;
  try {
    parts_ = std::make_shared<Parts>(std::move(description));
  } catch (const Error& error) {
    fail("{}: {}", origin, error.what());
  }
}

std::vector<Token> Tokenizer::encode(std::string_view text, EncodeOptions options) const {
  const Parts& parts = *parts_;
  const SpecialTokens& special = parts.description.special;
  std::vector<Token> tokens = options.add_special ? special.leading : std::vector<Token>();
  Bpe::Workspace workspace;
  const auto encode_word = [&](std::string_view word) {
    parts.model.encode(word, workspace, tokens);
  };
  const auto encode_normalized = [&](Piece piece) {
    parts.pre_tokenizer.for_each_word(piece, encode_word);
  };
  const auto encode_verbatim = [&](Piece piece) {
    const std::string normalized = parts.normalizer.apply(piece.text);
    parts.normalized_tokens.split({normalized, piece.starts_text}, options.parse_special, tokens,
                                  encode_normalized);
  };
  parts.verbatim_tokens.split({text, true}, options.parse_special, tokens, encode_verbatim);
  if (options.add_special) {
    tokens.insert(tokens.end(), special.trailing.begin(), special.trailing.end());
  }
  return tokens;
}

int64_t Tokenizer::size() const {
  return parts_->vocabulary.size();
}

std::optional<Token> Tokenizer::bos() const {
  return description().special.bos;
}

std::optional<Token> Tokenizer::eos() const {
  return description().special.eos;
}

bool Tokenizer::adds_bos() const {
  const std::vector<Token>& leading = description().special.leading;
  return !leading.empty() && leading.front() == bos();
}

bool Tokenizer::ends_generation(Token token) const {
  return std::find(parts_->stops.begin(), parts_->stops.end(), token) != parts_->stops.end();
}

bool Tokenizer::is_control(Token token) const {
  return parts_->vocabulary.contains(token) && parts_->vocabulary.is_control(token);
}

std::string_view Tokenizer::spelling(Token token) const {
  const Vocabulary& vocabulary = parts_->vocabulary;
  return vocabulary.contains(token) ? vocabulary.spelling(token) : std::string_view();
}

std::string Tokenizer::bytes(Token token) const {
  const Vocabulary& vocabulary = parts_->vocabulary;
  const TokenKind kind = vocabulary.contains(token) ? vocabulary.kind(token) : TokenKind::unused;
  if (kind == TokenKind::unused) {
    return {};
  }
  const std::string& text = vocabulary.spelling(token);
  if (const auto byte = kind == TokenKind::byte ? byte_of_token_name(text) : std::nullopt) {
    return {static_cast<char>(*byte)};
  }
  if (description().is_byte_level()) {
    return kind == TokenKind::normal ? bytes_of_spelling(text) : text;
  }
  std::string spaced;
  append_replaced(spaced, text, parts_->space, " ");
  return vocabulary.is_control(token) ? text : spaced;
}

const Description& Tokenizer::description() const {
  return parts_->description;
}

Tokenizer load_tokenizer(const Checkpoint& checkpoint) {
  if (checkpoint.format == CheckpointFormat::gguf) {
    return Tokenizer(read_gguf_tokenizer(checkpoint.settings));
  }
  return Tokenizer(read_folder_tokenizer(checkpoint));
}

}  // namespace burro
