#include "base/text_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <utility>

#include "base/error.hpp"
#include "base/file_descriptor.hpp"
#include "base/utf8.hpp"

namespace burro {
namespace {

constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";
constexpr std::string_view little_endian_mark = "\xFF\xFE";
constexpr std::string_view big_endian_mark = "\xFE\xFF";

constexpr char32_t first_high_surrogate = 0xD800;
constexpr char32_t first_low_surrogate = 0xDC00;
constexpr char32_t surrogates_per_half = 0x400;
constexpr char32_t first_supplementary = 0x10000;

void check_size(size_t bytes, std::string_view name) {
  if (bytes > max_text_bytes) {
    fail("{} is larger than the limit of {} MiB for text", name, max_text_bytes >> 20);
  }
}

// 0 for a pipe or a device.
size_t known_size(int descriptor) {
  struct stat status {};
  return ::fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

std::string read_all(int descriptor, std::string_view name) {
  const size_t expected = known_size(descriptor);
  check_size(expected, name);
  std::string content;
  content.reserve(expected);
  std::array<char, 1 << 16> buffer{};
  while (true) {
    const ssize_t count = ::read(descriptor, buffer.data(), buffer.size());
    if (count == 0) {
      return content;
    }
    if (count > 0) {
      check_size(content.size() + count, name);
      content.append(buffer.data(), count);
    } else if (errno != EINTR) {
      fail_with_errno("cannot read {}", name);
    }
  }
}

bool is_in_half(char32_t unit, char32_t first) {
  return unit >= first && unit < first + surrogates_per_half;
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit_at = [&](size_t offset) -> char32_t {
    const auto first = static_cast<uint8_t>(bytes[offset]);
    const auto second = static_cast<uint8_t>(bytes[offset + 1]);
    return big_endian ? first << 8 | second : second << 8 | first;
  };
  std::string text;
  for (size_t offset = 0; offset + 1 < bytes.size(); offset += 2) {
    char32_t code = unit_at(offset);
    const char32_t next = offset + 3 < bytes.size() ? unit_at(offset + 2) : 0;
    if (is_in_half(code, first_high_surrogate) && is_in_half(next, first_low_surrogate)) {
      const char32_t high = code - first_high_surrogate;
      code = first_supplementary + high * surrogates_per_half + (next - first_low_surrogate);
      offset += 2;
    } else if (is_in_half(code, first_high_surrogate) || is_in_half(code, first_low_surrogate)) {
      code = utf8::replacement_character;
    }
    utf8::append(text, code);
  }
  return text;
}

// Its first two characters would be ASCII.
bool is_unmarked_utf16(std::string_view text) {
  const auto is_zero = [&](size_t index) { return text[index] == '\0'; };
  return text.size() >= 4 && is_zero(0) != is_zero(1) && is_zero(0) == is_zero(2) &&
         is_zero(1) == is_zero(3);
}

}  // namespace

std::string read_bytes(const std::filesystem::path& path) {
  const FileDescriptor file(path, O_RDONLY);
  return read_all(file.number(), path.string());
}

std::string read_standard_input() {
  return read_all(STDIN_FILENO, "standard input");
}

std::string decode_text(std::string text) {
  const bool big_endian = text.starts_with(big_endian_mark);
  if (big_endian || text.starts_with(little_endian_mark)) {
    return from_utf16(std::string_view(text).substr(big_endian_mark.size()), big_endian);
  }
  if (text.starts_with(utf8_mark)) {
    text.erase(0, utf8_mark.size());
  }
  return text;
}

std::string read_text(const std::filesystem::path& path) {
  std::string bytes = read_bytes(path);
  reject_lfs_pointer(path, bytes);
  if (is_unmarked_utf16(bytes)) {
    fail("{} has a zero byte in each character, as UTF-16 has; save the file as UTF-8",
         path.string());
  }
  return decode_text(std::move(bytes));
}

std::vector<std::string_view> split_lines(std::string_view text) {
  const char line_break = text.find('\n') == std::string::npos ? '\r' : '\n';
  std::vector<std::string_view> lines;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find(line_break));
    lines.push_back(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
  }
  return lines;
}

void reject_lfs_pointer(const std::filesystem::path& path, std::string_view content) {
  if (content.starts_with("version https://git-lfs")) {
    fail("{} is a Git LFS pointer, not the file itself; run `git lfs pull` in its repository",
         path.string());
  }
}

}  // namespace burro
