#pragma once

#include <filesystem>
#include <string_view>

namespace burro::hub {

struct LocateOptions {
  // Only the settings, the tokenizer and the template are needed. A GGUF file still comes whole.
  bool without_weights = false;

  // Asks the hub for the newest revision even if the cache holds a complete one.
  bool refresh = false;
};

// Returns a GGUF file (the first, if split) or a Hugging Face folder. An existing path is returned
// as it is. Otherwise `name` is `org/repo[:quant]`, taken from the Hugging Face cache without any
// network if it is all there, and else downloaded into it.
std::filesystem::path locate_model(std::string_view name, const LocateOptions& options = {});

}  // namespace burro::hub
