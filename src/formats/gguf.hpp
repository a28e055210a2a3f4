#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "formats/checkpoint.hpp"

namespace burro {

// Opens a GGUF file, or a split one through any of its parts.
Checkpoint open_gguf(const std::filesystem::path& path, CheckpointParts parts);

// Whether GGUF's naming convention marks this as something that only goes with a model: a
// projector, a draft head, an adapter or a vocabulary. `stem` has no folder, part number or
// extension.
bool is_gguf_companion(std::string_view stem);

// One file for each GGUF model in `folder`, by name, leaving out companions.
std::vector<std::filesystem::path> find_gguf_models(const std::filesystem::path& folder);

}  // namespace burro
