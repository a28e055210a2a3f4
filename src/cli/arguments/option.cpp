#include "cli/arguments/option.hpp"

#include <fmt/format.h>

namespace burro::cli {

void set_option(const Option& option, std::string_view source, const std::string& value) {
  try {
    option.set(value);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", source, error.what()));
  }
}

}  // namespace burro::cli
