#include "text/template/jinja/unicode.hpp"

#include <utf8proc.h>

#include <array>

#include "base/function_ref.hpp"
#include "base/utf8.hpp"

namespace burro::jinja {
namespace {

enum class Case { none, lower, upper, title };

utf8proc_category_t category(char32_t code) {
  return utf8proc_category(static_cast<int32_t>(code));
}

bool is_in_categories(char32_t code, utf8proc_category_t first, utf8proc_category_t last) {
  return category(code) >= first && category(code) <= last;
}

Case case_of(char32_t code) {
  if (category(code) == UTF8PROC_CATEGORY_LT) {
    return Case::title;
  }
  const auto signed_code = static_cast<int32_t>(code);
  if (category(code) == UTF8PROC_CATEGORY_LU || utf8proc_tolower(signed_code) != signed_code) {
    return Case::upper;
  }
  if (category(code) == UTF8PROC_CATEGORY_LL || utf8proc_toupper(signed_code) != signed_code) {
    return Case::lower;
  }
  return Case::none;
}

bool has_only_case(const Text& text, Case wanted) {
  bool found = false;
  for (size_t offset = 0; offset < text.size(); offset = text.next_offset(offset)) {
    const Case own = case_of(character_at(text, offset));
    if (own != wanted && own != Case::none) {
      return false;
    }
    found = found || own == wanted;
  }
  return found;
}

bool has_case_at(const Text& text, size_t offset) {
  return offset < text.size() && case_of(character_at(text, offset)) != Case::none;
}

bool follows_cased(const Text& text, size_t offset) {
  return offset > 0 && has_case_at(text, text.previous_offset(offset));
}

void append_lower(const Text& text, size_t offset, TextBuilder& output) {
  const char32_t code = character_at(text, offset);
  if (code == U'İ') {
    output.append("i\u0307");
  } else if (code == U'Σ' && follows_cased(text, offset) &&
             !has_case_at(text, text.next_offset(offset))) {
    output.append("ς");
  } else {
    output.append_character(utf8proc_tolower(static_cast<int32_t>(code)));
  }
}

// Letters such as ß and ﬁ become several capitals: those of the letters that they fold to.
void append_capital(char32_t code, Case wanted, TextBuilder& output) {
  std::array<int32_t, 4> folded = {};
  auto count = utf8proc_decompose_char(static_cast<int32_t>(code), folded.data(), folded.size(),
                                       UTF8PROC_CASEFOLD, nullptr);
  if (count < 2 || case_of(code) == Case::upper) {
    folded[0] = static_cast<int32_t>(code);
    count = 1;
  }
  const bool title = wanted == Case::title;
  output.append_character(title ? utf8proc_totitle(folded[0]) : utf8proc_toupper(folded[0]));
  for (int index = 1; index < count; ++index) {
    output.append_character(title ? folded.at(index) : utf8proc_toupper(folded.at(index)));
  }
}

Text change_case(const Text& text, FunctionRef<Case(size_t offset)> case_at) {
  TextBuilder output;
  for (size_t offset = 0; offset < text.size(); offset = text.next_offset(offset)) {
    const Case wanted = case_at(offset);
    if (wanted == Case::lower) {
      append_lower(text, offset, output);
    } else {
      append_capital(character_at(text, offset), wanted, output);
    }
  }
  return output.finish().with_markup(text.is_markup());
}

}  // namespace

char32_t character_at(const Text& text, size_t offset) {
  Budget::spend();
  return utf8::first_character(text.view().substr(offset)).code;
}

bool is_space(char32_t code) {
  return code == '\t' || code == 0x1F || is_line_break(code) ||
         category(code) == UTF8PROC_CATEGORY_ZS;
}

bool is_line_break(char32_t code) {
  return std::u32string_view(U"\n\v\f\r\x1C\x1D\x1E\x85\u2028\u2029").find(code) !=
         std::u32string_view::npos;
}

bool is_letter(char32_t code) {
  return is_in_categories(code, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LO);
}

bool is_decimal(char32_t code) {
  return category(code) == UTF8PROC_CATEGORY_ND;
}

bool is_digit(char32_t code) {
  constexpr std::u32string_view others = U"⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉⓪①②③④⑤⑥⑦⑧⑨";
  return is_decimal(code) || others.find(code) != std::u32string_view::npos;
}

bool is_numeric(char32_t code) {
  return is_in_categories(code, UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_NO);
}

bool is_alphanumeric(char32_t code) {
  return is_letter(code) || is_numeric(code);
}

bool is_printable(char32_t code) {
  return code == ' ' || is_in_categories(code, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_SO);
}

bool is_lower_case(const Text& text) {
  return has_only_case(text, Case::lower);
}

bool is_upper_case(const Text& text) {
  return has_only_case(text, Case::upper);
}

Text to_lower_case(const Text& text) {
  return change_case(text, [](size_t) { return Case::lower; });
}

Text to_upper_case(const Text& text) {
  return change_case(text, [](size_t) { return Case::upper; });
}

Text to_title_case(const Text& text) {
  return change_case(
      text, [&](size_t offset) { return follows_cased(text, offset) ? Case::lower : Case::title; });
}

Text capitalize(const Text& text) {
  return change_case(text, [](size_t offset) { return offset == 0 ? Case::title : Case::lower; });
}

Text swap_case(const Text& text) {
  return change_case(text, [&](size_t offset) {
    return case_of(character_at(text, offset)) == Case::upper ? Case::lower : Case::upper;
  });
}

}  // namespace burro::jinja
