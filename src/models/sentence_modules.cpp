#include "models/sentence_modules.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "formats/json.hpp"

namespace burro {

namespace fs = std::filesystem;

bool has_sentence_modules(const Checkpoint& checkpoint) {
  return checkpoint.format == CheckpointFormat::hugging_face &&
         fs::exists(checkpoint.path / sentence_modules_file);
}

std::vector<SentenceModule> read_sentence_modules(const fs::path& folder) {
  const fs::path path = folder / sentence_modules_file;
  const nlohmann::ordered_json listed = read_json(path);
  const auto is_module = [](const auto& module) {
    return module.is_object() && module.contains("type") && module["type"].is_string() &&
           module.contains("path") && module["path"].is_string();
  };
  if (!listed.is_array() || !std::ranges::all_of(listed, is_module)) {
    fail("{} must be a list of modules, each with a type and a path", path.string());
  }
  std::vector<SentenceModule> modules;
  for (const auto& module : listed) {
    const fs::path inside = fs::path(module["path"].get<std::string>()).lexically_normal();
    if (inside.is_absolute() || (!inside.empty() && *inside.begin() == "..")) {
      fail("{}: the path {} leaves the model's folder", path.string(), inside.string());
    }
    modules.push_back({module["type"].get<std::string>(), folder / inside});
  }
  return modules;
}

}  // namespace burro
