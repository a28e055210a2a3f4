#include "toolchain/output_check.hpp"

#include "base/atomic_file.hpp"
#include "base/error.hpp"

namespace burro {
namespace {

namespace fs = std::filesystem;

// A folder may take a GGUF file, and a split file's other parts are named like it.
bool belongs_to(const fs::path& input, const fs::path& output) {
  constexpr size_t part_suffix = std::string_view("00001-of-00002.gguf").size();
  const std::string name = input.filename().string();
  const bool is_split = name.size() > part_suffix && name.rfind("-of-") != std::string::npos;
  std::error_code absent;
  const bool is_folder = fs::is_directory(input, absent);
  const fs::path folder = is_folder ? input : fs::absolute(input).parent_path();
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    const std::string other = entry.path().filename().string();
    const bool is_part = is_split && other.size() == name.size() &&
                         other.starts_with(name.substr(0, name.size() - part_suffix));
    if ((is_folder ? entry.path().extension() != ".gguf" : is_part) &&
        fs::equivalent(entry.path(), output, absent)) {
      return true;
    }
  }
  return fs::equivalent(input, output, absent);
}

}  // namespace

void check_not_an_input(const fs::path& output, const std::vector<fs::path>& inputs) {
  for (const fs::path& input : inputs) {
    if (belongs_to(input, output)) {
      fail("{} is one of the model's own files, or another input; choose another output",
           output.string());
    }
  }
}

void check_output(const fs::path& output, const std::vector<fs::path>& inputs) {
  check_not_an_input(output, inputs);
  std::error_code absent;
  if (!fs::is_other(output, absent)) {
    const AtomicFile trial(output);
  }
}

}  // namespace burro
