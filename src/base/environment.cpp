#include "base/environment.hpp"

#include <cstdlib>

namespace burro {

std::optional<std::string> variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') {
      return value;
    }
  }
  return std::nullopt;
}

std::optional<std::filesystem::path> path_variable(std::initializer_list<const char*> names) {
  const std::optional<std::string> value = variable(names);
  const std::optional<std::string> home = variable({"HOME"});
  if (value && home && (*value == "~" || value->starts_with("~/"))) {
    return *home + value->substr(1);
  }
  return value;
}

}  // namespace burro
