#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "hub/model_name.hpp"

namespace burro::hub {

struct Selection {
  std::set<std::string> files;  // may name a shard that the repository lacks
  std::string gguf;             // the file to open; empty when the model is the whole folder

  // Names that would have changed this selection, had they been among the paths.
  std::set<std::string> looked_for;
  bool is_second_choice = false;  // a GGUF file, taken since no preferred one was there
};

// Picks what one model needs from a repository's `paths`. The shards of safetensors weights are
// known, and added, only once their index lies in `snapshot`.
Selection select_files(const std::set<std::string>& paths, const ModelName& name,
                       bool without_weights, const std::filesystem::path& snapshot);

}  // namespace burro::hub
