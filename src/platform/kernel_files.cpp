#include "platform/kernel_files.hpp"

#include <fstream>
#include <sstream>

namespace burro::kernel_files {
namespace {

std::vector<std::string> read_parts(std::istream& stream, char separator) {
  std::vector<std::string> parts;
  for (std::string part; std::getline(stream, part, separator);) {
    parts.push_back(part);
  }
  return parts;
}

std::optional<int64_t> next_number(std::istream& stream) {
  int64_t number = 0;
  return stream >> number ? std::optional(number) : std::nullopt;
}

}  // namespace

std::vector<std::string> split(const std::string& text, char separator) {
  std::istringstream stream(text);
  return read_parts(stream, separator);
}

std::vector<std::string> read_lines(const std::filesystem::path& file) {
  std::ifstream stream(file);
  return read_parts(stream, '\n');
}

std::optional<int64_t> read_number(const std::filesystem::path& file, int position) {
  std::ifstream stream(file);
  for (std::string skipped; position > 0; --position) {
    stream >> skipped;
  }
  return next_number(stream);
}

std::optional<int64_t> read_entry(const std::filesystem::path& file, std::string_view key) {
  std::ifstream stream(file);
  for (std::string word; stream >> word;) {
    if (word == key) {
      return next_number(stream);
    }
  }
  return std::nullopt;
}

}  // namespace burro::kernel_files
