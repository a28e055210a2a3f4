#pragma once

#include <string_view>

#include "formats/checkpoint.hpp"
#include "models/description.hpp"

namespace burro {

// `name` is a GGUF file, a Hugging Face folder or a hub name, which is downloaded if need be.
Checkpoint open_model_files(std::string_view name,
                            CheckpointParts parts = CheckpointParts::everything);

// What a model is made for: tokens, or for an encoder embeddings or classes.
ModelOutput natural_output(const Checkpoint& checkpoint);

}  // namespace burro
