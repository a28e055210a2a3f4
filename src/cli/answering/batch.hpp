#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cli/answering/answerer.hpp"

namespace burro::cli {

// Answers a request on each line of `input`, many at once, and gives a line for each in their
// order. With an output file, a run that was stopped goes on where it was. Fails at the end if any
// did.
void run_batch(Answerer& answerer, const std::string& input,
               const std::optional<std::filesystem::path>& output);

}  // namespace burro::cli
