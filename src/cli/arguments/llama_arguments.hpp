#pragma once

#include <deque>
#include <string>
#include <vector>

#include "cli/arguments/options.hpp"

namespace burro::cli {

// Turns llama.cpp's flags among `typed` into those of `declared`, and sets these from its
// LLAMA_ARG_* variables, which any flag or BURRO_* variable then overrides. Notes the flags that
// make no difference, and throws a UsageError for one that would change the answer.
std::vector<std::string> translate_llama_arguments(const std::vector<std::string>& typed,
                                                   const std::deque<Option>& declared);

}  // namespace burro::cli
