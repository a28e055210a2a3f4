#include "text/tokenizer/character_map.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "text/tokenizer/characters.hpp"
#include "text/tokenizer/unicode_versions.hpp"

namespace burro::tokenizer {
namespace {

// The longest published replacement, that of U+FDFA, has 33 bytes.
constexpr size_t max_replacement_bytes = 64;

// A longer grapheme is mapped one character at a time.
constexpr size_t max_grapheme_bytes = 5;

// A unit of the trie is a leaf, which holds the position of a replacement, or a node. A node's
// child is at the node's index xor its offset xor the child's label, and its leaf has the label 0.
constexpr uint32_t leaf_bit = 1U << 31;
constexpr uint32_t label_bits = leaf_bit | 0xFF;
constexpr uint32_t has_leaf_bit = 1U << 8;
constexpr uint32_t far_offset_bit = 1U << 9;
constexpr int offset_shift = 10;
constexpr int far_offset_shift = 8;

uint32_t offset_of(uint32_t node) {
  return node >> offset_shift << ((node & far_offset_bit) != 0 ? far_offset_shift : 0);
}

[[noreturn]] void reject(std::string_view complaint) {
  fail("the precompiled character map {}; download or convert the model again", complaint);
}

void check_replacements(std::string_view replacements) {
  while (!replacements.empty()) {
    const size_t length = replacements.find('\0');
    if (length > max_replacement_bytes) {
      reject(fmt::format("has a replacement that does not end in {} bytes", max_replacement_bytes));
    }
    replacements.remove_prefix(length + 1);
  }
}

}  // namespace

CharacterMap::CharacterMap(std::string_view precompiled) {
  uint32_t trie_bytes = 0;
  precompiled.remove_prefix(
      precompiled.copy(reinterpret_cast<char*>(&trie_bytes), sizeof(uint32_t)));
  if (trie_bytes == 0 || trie_bytes % sizeof(uint32_t) != 0 || trie_bytes > precompiled.size()) {
    reject("is cut short or states a wrong size");
  }
  units_.resize(trie_bytes / sizeof(uint32_t));
  std::memcpy(units_.data(), precompiled.data(), trie_bytes);
  replacements_ = precompiled.substr(trie_bytes);
  check_replacements(replacements_);
  const auto points_outside = [&](uint32_t unit) {
    return (unit & leaf_bit) != 0 && (unit & ~leaf_bit) >= replacements_.size();
  };
  if (std::any_of(units_.begin(), units_.end(), points_outside)) {
    reject("points beyond its end");
  }
}

std::string CharacterMap::apply(std::string_view text) const {
  std::string output;
  size_t start = 0;
  utf8proc_int32_t previous = 0;
  utf8proc_int32_t state = 0;
  for_each_character(text, [&](char32_t code, std::string_view bytes) {
    const size_t position = bytes.data() - text.data();
    const auto current = static_cast<utf8proc_int32_t>(stand_in_for_graphemes(code));
    if (utf8proc_grapheme_break_stateful(previous, current, &state)) {
      append_grapheme(text.substr(start, position - start), output);
      start = position;
    }
    previous = current;
  });
  append_grapheme(text.substr(start), output);
  return output;
}

void CharacterMap::append_grapheme(std::string_view grapheme, std::string& output) const {
  const bool is_short = grapheme.size() <= max_grapheme_bytes;
  if (const auto replacement = is_short ? replacement_for(grapheme) : std::nullopt) {
    output += *replacement;
    return;
  }
  for_each_character(grapheme, [&](char32_t /*code*/, std::string_view bytes) {
    output += replacement_for(bytes).value_or(bytes);
  });
}

std::optional<std::string_view> CharacterMap::replacement_for(std::string_view text) const {
  size_t index = offset_of(unit(0));
  for (const char byte : text) {
    const auto label = static_cast<uint8_t>(byte);
    const uint32_t node = unit(index ^ label);
    if (label == 0 || (node & label_bits) != label) {
      break;
    }
    index ^= label ^ offset_of(node);
    if ((node & has_leaf_bit) != 0 && (unit(index) & leaf_bit) != 0) {
      return replacements_.c_str() + (unit(index) & ~leaf_bit);
    }
  }
  return std::nullopt;
}

}  // namespace burro::tokenizer
