#include "text/tokenizer/end_of_turn.hpp"

#include <array>

namespace burro::tokenizer {
namespace {

constexpr auto spellings = std::to_array<std::string_view>(
    {"<|endoftext|>", "<|end_of_text|>", "<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|eot|>",
     "<|end|>", "<|return|>", "<|call|>", "<end_of_turn>", "<turn|>", "<|tool_response>", "<eos>",
     "<end_of_utterance>", "<|EOT|>", "<EOT>", "<|END_OF_TURN_TOKEN|>", "<｜end▁of▁sentence｜>"});

}  // namespace

std::vector<Token> end_of_turn_tokens(const Vocabulary& vocabulary) {
  // In OpenAI's Harmony format, <|end|> only closes one of a reply's several messages.
  const bool is_harmony = vocabulary.find("<|return|>").has_value();
  std::vector<Token> tokens;
  for (const std::string_view spelling : spellings) {
    const std::optional<Token> token = vocabulary.find(spelling);
    if (token && vocabulary.kind(*token) != TokenKind::normal &&
        !(is_harmony && spelling == "<|end|>")) {
      tokens.push_back(*token);
    }
  }
  return tokens;
}

}  // namespace burro::tokenizer
