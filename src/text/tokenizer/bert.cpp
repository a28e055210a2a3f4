#include "text/tokenizer/bert.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <utility>

#include "text/tokenizer/characters.hpp"
#include "text/tokenizer/unicode_versions.hpp"

namespace burro::tokenizer::bert {
namespace {

// As in Hugging Face's tokenizers, Extension E lacks its first 256 characters.
constexpr auto ideographs = std::to_array<std::pair<char32_t, char32_t>>({{0x3400, 0x4DBF},
                                                                          {0x4E00, 0x9FFF},
                                                                          {0xF900, 0xFAFF},
                                                                          {0x20000, 0x2A6DF},
                                                                          {0x2A700, 0x2B81F},
                                                                          {0x2B920, 0x2CEAF},
                                                                          {0x2F800, 0x2FA1F}});

utf8proc_category_t category_for_bert(char32_t code) {
  return utf8proc_category(static_cast<utf8proc_int32_t>(stand_in_for_bert(code)));
}

bool is_control(char32_t code) {
  const utf8proc_category_t category = category_for_bert(code);
  const bool is_layout = code == '\t' || code == '\n' || code == '\r';
  return (category == UTF8PROC_CATEGORY_CC && !is_layout) || category == UTF8PROC_CATEGORY_CF ||
         category == UTF8PROC_CATEGORY_CO;
}

bool is_ideograph(char32_t code) {
  return std::any_of(ideographs.begin(), ideographs.end(),
                     [code](auto range) { return code >= range.first && code <= range.second; });
}

// ASCII's symbols, such as "$" and "+", count too.
bool is_punctuation(char32_t code) {
  const utf8proc_category_t category = category_for_bert(code);
  const utf8proc_category_t last = code <= '~' ? UTF8PROC_CATEGORY_SO : UTF8PROC_CATEGORY_PO;
  return category >= UTF8PROC_CATEGORY_PC && category <= last;
}

}  // namespace

std::string cleaned(std::string_view text) {
  std::string output;
  for_each_character(text, [&](char32_t code, std::string_view bytes) {
    if (code != utf8::replacement_character && !is_control(code)) {
      output += is_space(code) ? " " : bytes;
    }
  });
  return output;
}

std::string with_ideographs_apart(std::string_view text) {
  std::string output;
  for_each_character(text, [&](char32_t code, std::string_view bytes) {
    if (is_ideograph(code)) {
      output.append(" ").append(bytes).append(" ");
    } else {
      output += bytes;
    }
  });
  return output;
}

std::string without_accents(std::string_view text) {
  std::string output;
  for_each_character(text, [&](char32_t code, std::string_view bytes) {
    if (category_for_bert(code) != UTF8PROC_CATEGORY_MN) {
      output += bytes;
    }
  });
  return output;
}

void for_each_word(std::string_view text, FunctionRef<void(std::string_view)> visit) {
  size_t word_start = 0;
  for_each_character(text, [&](char32_t code, std::string_view bytes) {
    const bool is_word = is_punctuation(code);
    if (!is_word && !is_space(code)) {
      return;
    }
    const size_t position = bytes.data() - text.data();
    visit(text.substr(word_start, position - word_start));
    if (is_word) {
      visit(bytes);
    }
    word_start = position + bytes.size();
  });
  visit(text.substr(word_start));
}

}  // namespace burro::tokenizer::bert
