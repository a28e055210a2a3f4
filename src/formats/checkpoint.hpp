#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "formats/metadata.hpp"
#include "tensor/weight.hpp"

namespace burro {

enum class CheckpointFormat { gguf, hugging_face };

// A model as it is stored, under its format's own names. Opening one reads headers only.
struct Checkpoint {
  CheckpointFormat format;

  // The GGUF file (the first, if split), or the Hugging Face folder.
  std::filesystem::path path;

  // The GGUF header, or config.json.
  Metadata settings;

  std::map<std::string, Weight, std::less<>> tensors;
};

enum class CheckpointParts {
  everything,
  // Enough for the tokenizer and the template: a folder needs no weights and no config.json, and a
  // GGUF file's tensors may be of any type or absent.
  settings_only,
};

// Opens a GGUF file (by content, whatever its name), any part of a split one, or a folder.
Checkpoint open_checkpoint(const std::filesystem::path& path,
                           CheckpointParts parts = CheckpointParts::everything);

}  // namespace burro
