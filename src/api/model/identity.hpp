#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "formats/checkpoint.hpp"

// What ties the files that are kept for a model to that model.
namespace burro {

// Changes when any of the checkpoint's files does. It reads none of them.
std::string describe_files(const Checkpoint& checkpoint);

// Where the repacked weights go, for one way of loading the checkpoint. Empty without a home.
std::optional<std::filesystem::path> weight_file_path(const Checkpoint& checkpoint,
                                                      std::string_view variant);

}  // namespace burro
