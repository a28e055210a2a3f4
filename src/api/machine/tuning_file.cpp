#include "api/machine/tuning_file.hpp"

#include <nlohmann/json.hpp>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "formats/json.hpp"

namespace burro {
namespace {

namespace fs = std::filesystem;

constexpr int64_t format_version = 1;

fs::path with_its_folder(const fs::path& path) {
  std::error_code error;
  if (path.has_parent_path() && !fs::create_directories(path.parent_path(), error) && error) {
    fail("cannot make the folder of {}: {}; set BURRO_TUNING to another path", path.string(),
         error.message());
  }
  return path;
}

}  // namespace

std::optional<fs::path> tuning_path() {
  if (const auto chosen = path_variable({"BURRO_TUNING"})) {
    return *chosen == "off" ? std::nullopt : chosen;
  }
  if (const auto settings = path_variable({"XDG_CONFIG_HOME"})) {
    return *settings / "burro/tuning.json";
  }
  if (const auto home = path_variable({"HOME"})) {
    return *home / ".config/burro/tuning.json";
  }
  return std::nullopt;
}

StoredTuning read_tuning(const fs::path& path) {
  const Metadata settings = read_json_metadata(path);
  if (const auto version = settings.get<int64_t>("version"); version != format_version) {
    fail("{} has version {}, but this burro reads version {}", path.string(), version,
         format_version);
  }
  StoredTuning stored{settings.get<std::string>("machine"), settings.get<int64_t>("bandwidth")};
  for (const TuningField& field : tuning_fields) {
    const auto value = settings.get<int64_t>(field.key);
    if (value < field.lowest || value > field.highest) {
      fail("{}: {} is {}, but must be from {} to {}", path.string(), field.key, value, field.lowest,
           field.highest);
    }
    stored.tuning.*field.setting = value;
  }
  return stored;
}

TuningWriter::TuningWriter(const fs::path& path) : file_(with_its_folder(path)) {}

void TuningWriter::commit(const StoredTuning& stored) {
  nlohmann::ordered_json settings{
      {"version", format_version}, {"machine", stored.machine}, {"bandwidth", stored.bandwidth}};
  for (const TuningField& field : tuning_fields) {
    settings[field.key] = stored.tuning.*field.setting;
  }
  file_.write(settings.dump(2) + "\n");
  file_.commit();
}

}  // namespace burro
