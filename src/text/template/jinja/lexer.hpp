#pragma once

#include <string_view>
#include <vector>

#include "text/template/jinja/value.hpp"

namespace burro::jinja {

struct Token {
  enum class Kind { data, delimiter, name, punctuation, string, number, end };

  Kind kind;
  int line;
  std::string_view spelling;  // of a delimiter: "{{", "}}", "{%" or "%}", without any sign
  Value value;                // of data, a string or a number
};

// Makes every line end in \n, and drops the end of the last line.
Text normalize_newlines(std::string_view source);

// Applies trim_blocks and lstrip_blocks, and drops comments. The last token is `end`.
// The tokens point into `source`.
std::vector<Token> tokenize(const Text& source);

}  // namespace burro::jinja
