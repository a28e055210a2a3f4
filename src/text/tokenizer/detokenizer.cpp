#include <algorithm>
#include <utility>

#include "text/tokenizer/description.hpp"
#include "text/tokenizer/tokenizer.hpp"

namespace burro {
namespace {

using namespace tokenizer;

bool prefixes_space(const Description& description) {
  const auto prepends = [](const NormalizerStep& step) {
    return std::holds_alternative<Prepend>(step);
  };
  const auto prefixes = [](const PreTokenizerStep& step) {
    const auto* marks = std::get_if<MarkSpaces>(&step);
    return marks != nullptr && marks->prefix != PrefixScheme::never;
  };
  const auto& normalizers = description.normalizers;
  const auto& pre_tokenizers = description.pre_tokenizers;
  return std::holds_alternative<WordPieceSettings>(description.model) ||
         std::any_of(normalizers.begin(), normalizers.end(), prepends) ||
         std::any_of(pre_tokenizers.begin(), pre_tokenizers.end(), prefixes);
}

bool should_drop_space(const Description& description, DecodeOptions options) {
  return options.starts_text && !description.is_byte_level() && prefixes_space(description);
}

}  // namespace

Detokenizer::Detokenizer(Tokenizer tokenizer, DecodeOptions options)
    : tokenizer_(std::move(tokenizer)),
      show_control_(options.show_control),
      drop_space_(should_drop_space(tokenizer_.description(), options)) {}

std::string Detokenizer::push(Token token) {
  if (tokenizer_.is_control(token) && !show_control_) {
    return {};
  }
  std::string bytes = tokenizer_.bytes(token);
  if (!bytes.empty() && std::exchange(drop_space_, false) && bytes.front() == ' ') {
    bytes.erase(0, 1);
  }
  return stream_.push(bytes);
}

}  // namespace burro
