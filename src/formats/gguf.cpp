#include "formats/gguf.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <set>
#include <string>

#include "base/error.hpp"
#include "base/letters.hpp"
#include "formats/gguf_reader.hpp"

namespace burro {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view part_number_key = "split.no";  // from 0
constexpr std::string_view part_count_key = "split.count";
constexpr std::string_view tensor_count_key = "split.tensors.count";

constexpr std::string_view part_suffix_pattern = "-#####-of-#####.gguf";
constexpr size_t part_digits = 5;

// Only at the start, since "MTP" within a name is a model that has such a head.
constexpr auto companion_prefixes =
    std::to_array<std::string_view>({"mtp-", "dflash-", "dspark-", "eagle3-", "imatrix"});

bool is_named_as_part(const fs::path& path) {
  const std::string name = path.filename().string();
  const auto matches = [](unsigned char wanted, unsigned char found) {
    return wanted == '#' ? std::isdigit(found) != 0 : found == wanted;
  };
  return name.size() >= part_suffix_pattern.size() &&
         std::equal(part_suffix_pattern.rbegin(), part_suffix_pattern.rend(), name.rbegin(),
                    matches);
}

std::string stem_of(const fs::path& path) {
  const std::string name = path.filename().string();
  return is_named_as_part(path) ? name.substr(0, name.size() - part_suffix_pattern.size())
                                : path.stem().string();
}

// The path of part `number`, from 0, beside `part`.
fs::path sibling(const fs::path& part, int64_t number) {
  std::string path = part.string();
  const size_t digits = path.size() - part_suffix_pattern.size() + part_suffix_pattern.find('#');
  return path.replace(digits, part_digits, fmt::format("{:0{}}", number + 1, part_digits));
}

// Follows links only until the name is a part's: in a Hugging Face cache, the last one leads to a
// file that is named by its hash.
fs::path find_name_as_part(const fs::path& path) {
  fs::path current = path;
  while (!is_named_as_part(current)) {
    std::error_code error;
    const fs::path target = fs::read_symlink(current, error);
    if (error) {
      fail(
          "{} is one part of a split model; give the parts their names back, as in "
          "NAME-00001-of-00003.gguf",
          path.string());
    }
    current = current.parent_path() / target;
  }
  return current;
}

gguf::Reader open_part(const fs::path& any_part, int64_t number, int64_t count) {
  const fs::path path = sibling(any_part, number);
  std::error_code ignored;
  if (!fs::exists(path, ignored)) {
    fail("{} is missing; download all {} parts of the model into one folder", path.string(), count);
  }
  gguf::Reader reader(path);
  if (reader.settings().find<int64_t>(part_number_key) != number ||
      reader.settings().find<int64_t>(part_count_key) != count) {
    fail("{} is not part {} of {} as its name says; download it again", path.string(), number + 1,
         count);
  }
  return reader;
}

Checkpoint open_one(gguf::Reader& reader, const fs::path& path, CheckpointParts parts) {
  Checkpoint checkpoint{CheckpointFormat::gguf, path, std::move(reader.settings())};
  if (parts == CheckpointParts::everything) {
    reader.read_tensors(checkpoint);
  }
  return checkpoint;
}

Checkpoint open_split(const fs::path& any_part, int64_t count, CheckpointParts parts) {
  gguf::Reader first = open_part(any_part, 0, count);
  Checkpoint checkpoint = open_one(first, sibling(any_part, 0), parts);
  if (parts == CheckpointParts::settings_only) {
    return checkpoint;
  }
  for (int64_t number = 1; number < count; ++number) {
    open_part(any_part, number, count).read_tensors(checkpoint);
  }
  const std::optional<int64_t> expected = checkpoint.settings.find<int64_t>(tensor_count_key);
  if (expected && *expected != std::ssize(checkpoint.tensors)) {
    fail("the parts of {} hold {} tensors instead of {}; they may come from different models",
         checkpoint.path.string(), checkpoint.tensors.size(), *expected);
  }
  return checkpoint;
}

}  // namespace

Checkpoint open_gguf(const fs::path& path, CheckpointParts parts) {
  gguf::Reader reader(path);
  const int64_t count = reader.settings().find<int64_t>(part_count_key).value_or(1);
  return count > 1 ? open_split(find_name_as_part(path), count, parts)
                   : open_one(reader, path, parts);
}

bool is_gguf_companion(std::string_view stem) {
  const std::string name = in_lower_case(std::string(stem));
  const auto starts_it = [&](std::string_view prefix) { return name.starts_with(prefix); };
  return name.find("mmproj") != std::string::npos ||
         std::ranges::any_of(companion_prefixes, starts_it) || stem.ends_with("-LoRA") ||
         stem.ends_with("-vocab");
}

std::vector<fs::path> find_gguf_models(const fs::path& folder) {
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) {
    fail("cannot list {}: {}", folder.string(), error.message());
  }
  std::set<fs::path> models;
  for (const fs::path& path : entries) {
    const std::string name = path.filename().string();
    const bool is_model = !name.starts_with('.') && !is_gguf_companion(stem_of(path));
    if (path.extension() == ".gguf" && is_model) {
      models.insert(is_named_as_part(path) ? sibling(path, 0) : path);
    }
  }
  return {models.begin(), models.end()};
}

}  // namespace burro
