#pragma once

#include <deque>
#include <string>
#include <vector>

#include "cli/arguments/option.hpp"

namespace burro::cli {

// Returns the values that `arguments` give to each option, as they were typed. Throws a
// UsageError, or prints the help and throws HelpShown. CLI11, which is slow to compile, is behind
// this function alone.
std::vector<std::vector<std::string>> sort_arguments(const std::string& command,
                                                     const std::string& summary,
                                                     const std::deque<Option>& options,
                                                     const std::vector<std::string>& arguments);

}  // namespace burro::cli
