#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "formats/checkpoint.hpp"

namespace burro {

constexpr const char* sentence_modules_file = "modules.json";

// One step of a sentence-transformers folder.
struct SentenceModule {
  std::string type;
  std::filesystem::path folder;
};

// Whether it is a sentence-transformers folder.
bool has_sentence_modules(const Checkpoint& checkpoint);

std::vector<SentenceModule> read_sentence_modules(const std::filesystem::path& folder);

}  // namespace burro
