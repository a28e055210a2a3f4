#pragma once

#include <filesystem>
#include <vector>

// So that a tool fails before its work, and never overwrites what it reads.
namespace burro {

// Fails if `output` is one of `inputs`, or one of their files.
void check_not_an_input(const std::filesystem::path& output,
                        const std::vector<std::filesystem::path>& inputs);

// The same, and also if no file can be written there.
void check_output(const std::filesystem::path& output,
                  const std::vector<std::filesystem::path>& inputs);

}  // namespace burro
