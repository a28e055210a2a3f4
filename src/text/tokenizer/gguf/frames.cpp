#include "text/tokenizer/gguf/frames.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "text/tokenizer/gguf/fields.hpp"

namespace burro::tokenizer {
namespace {

bool is_word_piece(const Description& description) {
  return std::holds_alternative<WordPieceSettings>(description.model);
}

// RoBERTa has a separator. Otherwise BERT gives the second text type 1, T5 gives it type 0, and
// models that add no EOS repeat their frame with type 1.
Frames frames_of(const Description& description, UsualFrame frame) {
  if (!frame.separator && !frame.closing) {
    frame.separator = frame.opening;
    frame.second_type = 1;
  } else if (!frame.separator && is_word_piece(description)) {
    frame.second_type = 1;
  }
  return frame.frames();
}

// The token, if the flag `key` asks for it.
std::optional<Token> read_flag(const Metadata& metadata, const char* key, bool by_default,
                               std::optional<Token> token) {
  const std::optional<bool> adds = metadata.find<bool>(key);
  if (adds.value_or(false) && !token) {
    fail("{}: {} is true, but the file does not give that token's id", metadata.origin(), key);
  }
  return adds.value_or(by_default) ? token : std::nullopt;
}

// The one token that a flag can add.
std::optional<Token> write_flag(const Description& description, const char* key,
                                const std::vector<Token>& added, std::optional<Token> token,
                                Metadata& metadata) {
  if (!added.empty() && (added.size() > 1 || added.front() != token)) {
    refuse_export(description, "a post_processor that adds tokens other than BOS and EOS");
  }
  metadata.set(key, !added.empty());
  return added.empty() ? std::nullopt : token;
}

}  // namespace

Frames read_frames(const Metadata& metadata, const Description& description,
                   FrameDefaults defaults) {
  const SpecialTokens& special = description.special;
  const auto separator = read_id(metadata, keys::separator, description.vocabulary);
  UsualFrame frame{.opening = read_flag(metadata, keys::adds_bos, defaults.adds_bos, special.bos),
                   .closing = read_flag(metadata, keys::adds_eos, defaults.adds_eos, special.eos)};
  // Files from before the third flag give RoBERTa's and XLM-R's separator only an id.
  const bool is_roberta =
      frame.opening && frame.closing && separator && !is_word_piece(description);
  frame.separator =
      read_flag(metadata, keys::adds_separator, is_roberta, separator ? separator : special.eos);
  return frames_of(description, frame);
}

void write_frames(const Description& description, Metadata& metadata) {
  const SpecialTokens& special = description.special;
  const Frames& frames = description.frames;
  UsualFrame frame{
      .opening = write_flag(description, keys::adds_bos, frames.leading(), special.bos, metadata),
      .closing = write_flag(description, keys::adds_eos, frames.trailing(), special.eos, metadata)};
  // A model that does not close its texts continues them, and is never given a pair.
  if (!frame.closing) {
    return;
  }
  if (frames.pair.size() > frames_of(description, frame).pair.size()) {
    frame.separator = frame.closing;
  }
  metadata.set(keys::adds_separator, frame.separator.has_value());
  if (frame.separator || is_word_piece(description)) {
    metadata.set(keys::separator, int64_t{*frame.closing});
  }
  if (frames != frames_of(description, frame)) {
    log::warn(
        "{}: GGUF cannot express this post_processor's pair or token types, or truncation from the "
        "left, so pairs and long texts may be encoded differently",
        description.origin);
  }
}

}  // namespace burro::tokenizer
