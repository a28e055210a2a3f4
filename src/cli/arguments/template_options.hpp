#pragma once

#include <string>

#include "cli/arguments/options.hpp"
#include "text/template/chat_template.hpp"

namespace burro::cli {

// The flags that give a chat template's variables their defaults.
class TemplateOptions {
 public:
  void add_to(Options& options);

  const jinja::Dict& variables() const { return variables_; }

  // Changes with any of them.
  const std::string& identity() const { return identity_; }

 private:
  void add_variables(const std::string& json);

  jinja::Dict variables_;
  std::string identity_;
};

}  // namespace burro::cli
