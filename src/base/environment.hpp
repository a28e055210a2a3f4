#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>

namespace burro {

// The first of `names` that is set and not empty.
std::optional<std::string> variable(std::initializer_list<const char*> names);

// The same, with a leading "~" standing for the home folder.
std::optional<std::filesystem::path> path_variable(std::initializer_list<const char*> names);

}  // namespace burro
