#include "platform/kernel_files.hpp"

#include <algorithm>
#include <array>
#include <charconv>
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

std::vector<std::filesystem::path> list(const std::filesystem::path& folder,
                                        std::string_view prefix) {
  std::vector<std::filesystem::path> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().filename().native().starts_with(prefix)) {
      paths.push_back(entry->path());
    }
  }
  std::ranges::sort(paths);
  return paths;
}

std::string read_word(const std::filesystem::path& file) {
  constexpr int longest = 256;
  constexpr std::string_view space = " \t\r";
  std::array<char, longest> line{};
  std::ifstream stream(file);
  if (!stream.getline(line.data(), line.size())) {
    return {};
  }
  std::string word(line.data(), stream.gcount() - (stream.eof() ? 0 : 1));
  word.erase(word.find_last_not_of(space) + 1);
  word.erase(0, word.find_first_not_of(space));
  const auto is_printable = [](char character) { return character >= ' ' && character <= '~'; };
  return std::ranges::all_of(word, is_printable) ? word : "";
}

std::optional<int64_t> parse_value(std::string_view text, int64_t low, int64_t high) {
  int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  const bool is_valid = error == std::errc() && stop == end && value >= low && value <= high;
  return is_valid ? std::optional(value) : std::nullopt;
}

std::optional<int64_t> read_value(const std::filesystem::path& file, int64_t low, int64_t high) {
  return parse_value(read_word(file), low, high);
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
