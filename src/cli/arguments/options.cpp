#include "cli/arguments/options.hpp"

#include <cstdlib>
#include <utility>

#include "base/log.hpp"
#include "cli/arguments/parser.hpp"

namespace burro::cli {
namespace {

void set_from_environment(const Option& option) {
  const char* value = option.variable.empty() ? nullptr : std::getenv(option.variable.c_str());
  if (value != nullptr && *value != '\0') {
    set_option(option, option.variable, value);
  }
}

std::string_view last_name(const Option& option) {
  return std::string_view(option.names).substr(option.names.rfind(',') + 1);
}

}  // namespace

Options::Options(std::string command, std::string summary, std::vector<std::string> arguments)
    : command_(std::move(command)),
      summary_(std::move(summary)),
      arguments_(std::move(arguments)) {}

void Options::parse() {
  bool verbose = false;
  flag("-v,--verbose", verbose, "Report settings and speeds").variable = "BURRO_VERBOSE";

  if (rewrite_) {
    arguments_ = rewrite_(arguments_, options_);
  }
  const auto values = sort_arguments(command_, summary_, options_, arguments_);
  for (size_t index = 0; index < options_.size(); ++index) {
    const Option& option = options_[index];
    if (values[index].empty()) {
      set_from_environment(option);
    }
    for (const std::string& value : values[index]) {
      set_option(option, last_name(option), value);
    }
  }
  options_.clear();
  log::set_level(verbose ? log::Level::debug : log::Level::info);
}

}  // namespace burro::cli
