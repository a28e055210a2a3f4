#pragma once

#include <string>
#include <string_view>

#include "text/template/jinja/syntax.hpp"

namespace burro::jinja {

// A parsed Jinja template, in the environment that transformers sets up for chat templates.
// Errors are one line that starts with `origin` and the line in the template.
class Template {
 public:
  Template(std::string_view source, std::string origin);

  // Variables are data: no string in them is ever evaluated. Several threads may render at once.
  std::string render(const Dict& variables) const;

 private:
  [[noreturn]] void report(const LineError& error) const;

  std::string origin_;
  Syntax syntax_;
};

}  // namespace burro::jinja
