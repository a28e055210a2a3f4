#include "text/tokenizer/patterns.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "text/tokenizer/vocabulary.hpp"

namespace burro::tokenizer {
namespace {

constexpr std::string_view metacharacters = R"(\^$.|?*+()[]{})";

// Escapes that mean the same in both dialects. So does any escaped sign.
constexpr std::string_view shared_escapes = "AzZsSdDpPrntfx";

bool is_alphanumeric(char character) {
  const auto in = [character](char first, char last) {
    return character >= first && character <= last;
  };
  return in('a', 'z') || in('A', 'Z') || in('0', '9');
}

class Translator {
 public:
  explicit Translator(std::string_view pattern) : pattern_(pattern), rest_(pattern) {}

  std::string run() {
    while (!rest_.empty()) {
      if (rest_.starts_with('\\')) {
        escape();
      } else if (class_depth_ > 0) {
        class_member();
      } else {
        plain();
      }
    }
    return output_;
  }

 private:
  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void refuse(std::string_view construct) const {
    if (rest_.starts_with(construct)) {
      fail("the pattern {} uses {}, which is not supported", excerpt(pattern_), construct);
    }
  }

  void escape() {
    constexpr size_t code_digits = 4;
    const char letter = rest_.size() > 1 ? rest_[1] : '\\';
    if (letter == 'u' && rest_.size() >= 2 + code_digits) {
      take(2);
      output_ += fmt::format("\\x{{{}}}", take(code_digits));
      return;
    }
    if (is_alphanumeric(letter) && shared_escapes.find(letter) == std::string_view::npos) {
      refuse(rest_.substr(0, 2));
    }
    output_ += take(2);
    if ((letter == 'p' || letter == 'P' || letter == 'x') && rest_.starts_with('{')) {
      output_ += take(std::min(rest_.find('}'), rest_.size()) + 1);
    }
  }

  // A class inside a class adds its members, so its brackets can go.
  void class_member() {
    refuse("&&");
    refuse("[^");
    refuse("[:");
    const char character = take(1).front();
    class_depth_ += (character == '[') - (character == ']');
    if (class_depth_ == 0 || (character != '[' && character != ']')) {
      output_ += character;
    }
  }

  void plain() {
    refuse("}+");
    refuse("{,");
    refuse("(?m");
    refuse("(*");
    if (rest_.starts_with('[')) {
      class_depth_ = 1;
      output_ += take(rest_.starts_with("[^") ? 2 : 1);
      output_ += take(rest_.starts_with(']') ? 1 : 0);
    } else {
      output_ += take(1);
    }
  }

  std::string_view pattern_;
  std::string_view rest_;
  std::string output_;
  int class_depth_ = 0;
};

}  // namespace

std::string literal_pattern(std::string_view text) {
  std::string pattern;
  for (const char character : text) {
    if (metacharacters.find(character) != std::string_view::npos) {
      pattern += '\\';
    }
    pattern += character;
  }
  return pattern;
}

std::string to_pcre2_dialect(std::string_view pattern) {
  // As DeepSeek writes it, this is tried again from every space of a run that does not end a line.
  if (pattern == R"(\s+$)") {
    return R"(\s+$|\s+(*SKIP)(*FAIL))";
  }
  return Translator(pattern).run();
}

}  // namespace burro::tokenizer
