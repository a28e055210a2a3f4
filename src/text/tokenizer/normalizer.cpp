#include "text/tokenizer/normalizer.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/utf8.hpp"
#include "text/tokenizer/bert.hpp"
#include "text/tokenizer/character_map.hpp"
#include "text/tokenizer/characters.hpp"
#include "text/tokenizer/regex.hpp"
#include "text/tokenizer/unicode_versions.hpp"

namespace burro::tokenizer {
namespace {

using Codes = std::vector<utf8proc_int32_t>;

// Unicode's longest decomposition, that of U+FDFA, has 18 characters.
constexpr size_t max_decomposition = 32;

// Real steps lengthen a text at most elevenfold, but a chain of Replace steps could explode it.
constexpr size_t max_growth = 64;

int combining_class(utf8proc_int32_t code) {
  return utf8proc_get_property(code)->combining_class;
}

void append_decomposed(Codes& codes, char32_t code, UnicodeForm form) {
  const bool compatible = form == UnicodeForm::nfkc || form == UnicodeForm::nfkd;
  const auto options = UTF8PROC_DECOMPOSE | (compatible ? UTF8PROC_COMPAT : 0);
  std::array<utf8proc_int32_t, max_decomposition> parts{};
  const utf8proc_ssize_t count =
      utf8proc_decompose_char(static_cast<utf8proc_int32_t>(code), parts.data(), parts.size(),
                              static_cast<utf8proc_option_t>(options), nullptr);
  codes.insert(codes.end(), parts.begin(), parts.begin() + count);
}

// utf8proc would do this too, but in time quadratic in the length of a run of marks.
void sort_marks(Codes& codes) {
  const auto is_starter = [](auto code) { return combining_class(code) == 0; };
  const auto by_class = [](auto a, auto b) { return combining_class(a) < combining_class(b); };
  for (auto first = codes.begin(); first != codes.end();) {
    first = std::find_if_not(first, codes.end(), is_starter);
    const auto last = std::find_if(first, codes.end(), is_starter);
    std::stable_sort(first, last, by_class);
    first = last;
  }
}

// Moves decomposed characters to `output`, in the given form.
void flush(Codes& codes, UnicodeForm form, std::string& output) {
  sort_marks(codes);
  if (form == UnicodeForm::nfc || form == UnicodeForm::nfkc) {
    const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
    codes.resize(utf8proc_normalize_utf32(codes.data(), std::ssize(codes), options));
  }
  for (const utf8proc_int32_t code : codes) {
    utf8::append(output, code);
  }
  codes.clear();
}

std::string apply_step(UnicodeForm form, std::string_view text) {
  if (is_ascii(text)) {
    return std::string(text);
  }
  std::string output;
  Codes codes;
  while (!text.empty()) {
    const utf8::Character character = utf8::first_character(text);
    if (character.status == utf8::Status::valid && !is_exempt_from_normalization(character.code)) {
      append_decomposed(codes, character.code, form);
    } else {
      flush(codes, form, output);
      output += text.substr(0, character.length);
    }
    text.remove_prefix(character.length);
  }
  flush(codes, form, output);
  return output;
}

std::string apply_step(Lowercase /*step*/, std::string_view text) {
  std::string output;
  while (!text.empty()) {
    const utf8::Character character = utf8::first_character(text);
    if (character.status != utf8::Status::valid) {
      output += text.substr(0, character.length);
    } else if (character.code == U'\u0130') {
      output += "i\u0307";  // the only lower case that is two characters long
    } else {
      utf8::append(output, lower_case_of(character.code));
    }
    text.remove_prefix(character.length);
  }
  return output;
}

std::string apply_step(const Prepend& step, std::string_view text) {
  return text.empty() ? std::string() : step.text + std::string(text);
}

std::string apply_step(Strip step, std::string_view text) {
  text = step.left ? without_leading_space(text) : text;
  return std::string(step.right ? without_trailing_space(text) : text);
}

std::string apply_step(BertNormalizer step, std::string_view text) {
  std::string output = step.cleans ? bert::cleaned(text) : std::string(text);
  if (step.separates_ideographs && !is_ascii(output)) {
    output = bert::with_ideographs_apart(output);
  }
  if (step.strips_accents && !is_ascii(output)) {
    output = bert::without_accents(apply_step(UnicodeForm::nfd, output));
  }
  return step.lowercases ? apply_step(Lowercase{}, output) : output;
}

template <class Step>
std::function<std::string(std::string_view)> as_function(const Step& step) {
  return [step](std::string_view text) { return apply_step(step, text); };
}

std::function<std::string(std::string_view)> as_function(const Replace& step) {
  if (step.content.size() > max_growth) {
    fail("the normalizer Replace writes more than the limit of {} bytes", max_growth);
  }
  return [regex = Regex(step.pattern), content = step.content](std::string_view text) {
    std::string output;
    regex.partition(text, [&](std::string_view part, bool is_match) {
      output += is_match ? std::string_view(content) : part;
    });
    return output;
  };
}

std::function<std::string(std::string_view)> as_function(const MapCharacters& step) {
  return [map = CharacterMap(step.precompiled)](std::string_view text) { return map.apply(text); };
}

}  // namespace

Normalizer::Normalizer(std::span<const NormalizerStep> steps) {
  for (const NormalizerStep& step : steps) {
    steps_.push_back(std::visit([](const auto& kind) { return as_function(kind); }, step));
  }
}

std::string Normalizer::apply(std::string_view text) const {
  std::string output(text);
  for (const auto& step : steps_) {
    output = step(output);
    if (output.size() > max_growth * (text.size() + 1)) {
      fail("the tokenizer's normalizers make a text over {} times as long", max_growth);
    }
  }
  return output;
}

}  // namespace burro::tokenizer
