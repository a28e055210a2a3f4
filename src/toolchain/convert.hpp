#pragma once

#include <filesystem>
#include <optional>

#include "formats/checkpoint.hpp"

namespace burro {

// Writes a Hugging Face model as one standard GGUF file, with its tokenizer, chat template and
// sampling defaults, a few rows at a time. Matrices get `type` (F32, F16 or BF16; by default the
// checkpoint's own), and vectors F32. MXFP4 stays as it is.
void convert_to_gguf(Checkpoint checkpoint, const std::filesystem::path& output,
                     std::optional<ElementType> type);

}  // namespace burro
