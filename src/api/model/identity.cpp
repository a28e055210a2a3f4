#include "api/model/identity.hpp"

#include <fmt/core.h>

#include <set>

#include "base/environment.hpp"
#include "base/hash.hpp"

namespace burro {
namespace {

namespace fs = std::filesystem;

// All parts of a split GGUF file, or the weights, settings and templates in a folder.
std::set<fs::path> files_of(const Checkpoint& checkpoint) {
  const bool is_folder = checkpoint.format == CheckpointFormat::hugging_face;
  const std::string name = checkpoint.path.filename().string();
  const size_t part = name.rfind("-00001-of-");
  if (!is_folder && part == std::string::npos) {
    return {checkpoint.path};
  }
  std::set<fs::path> files;
  if (!checkpoint.network.empty()) {
    files.insert(checkpoint.network);
  }
  const fs::path folder = fs::absolute(checkpoint.path);
  for (const auto& entry : fs::directory_iterator(is_folder ? folder : folder.parent_path())) {
    const fs::path& file = entry.path();
    if (is_folder
            ? file.extension() == ".safetensors" || file.extension() == ".jinja" ||
                  file.filename().string().ends_with("config.json") || file.stem() == "tokenizer"
            : file.filename().string().starts_with(name.substr(0, part + 1))) {
      files.insert(file);
    }
  }
  return files;
}

std::optional<fs::path> cache_home() {
  if (auto folder = path_variable({"XDG_CACHE_HOME"})) {
    return folder;
  }
  const auto home = path_variable({"HOME"});
  return home ? std::optional(*home / ".cache") : std::nullopt;
}

}  // namespace

std::string describe_files(const Checkpoint& checkpoint) {
  std::string description;
  std::error_code ignored;
  for (const fs::path& file : files_of(checkpoint)) {
    description += fmt::format("{} {} {}\n", fs::weakly_canonical(file, ignored).string(),
                               fs::file_size(file, ignored),
                               fs::last_write_time(file, ignored).time_since_epoch().count());
  }
  return description;
}

std::optional<fs::path> weight_file_path(const Checkpoint& checkpoint, std::string_view variant) {
  const std::optional<fs::path> home = cache_home();
  if (!home) {
    return std::nullopt;
  }
  std::error_code ignored;
  const Hash name = Hash().then(fs::canonical(checkpoint.path, ignored).string()).then(variant);
  return *home / "burro/weights" / (name.hex() + ".weights");
}

}  // namespace burro
