#pragma once

#include <filesystem>
#include <vector>

#include "formats/checkpoint.hpp"

namespace burro {

// Opens a GGUF file, or a split one through any of its parts.
Checkpoint open_gguf(const std::filesystem::path& path, CheckpointParts parts);

// One file for each GGUF model in `folder`, by name. Vision projectors are not models.
std::vector<std::filesystem::path> find_gguf_models(const std::filesystem::path& folder);

}  // namespace burro
