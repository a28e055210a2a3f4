#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Reads the small text files under /proc and /sys. Any of them may be missing, which is no error.
namespace burro::kernel_files {

std::vector<std::string> split(const std::string& text, char separator);

std::vector<std::string> read_lines(const std::filesystem::path& file);

// What a folder holds whose names begin with `prefix`, in order.
std::vector<std::filesystem::path> list(const std::filesystem::path& folder,
                                        std::string_view prefix = {});

// The first line without the space around it, if it is printable ASCII and short. Otherwise empty.
std::string read_word(const std::filesystem::path& file);

// Nothing unless all of it is one integer from `low` to `high`.
std::optional<int64_t> parse_value(std::string_view text, int64_t low, int64_t high);
std::optional<int64_t> read_value(const std::filesystem::path& file, int64_t low, int64_t high);

// The integer at `position` among the words of the first line. A word such as "max" gives nothing.
std::optional<int64_t> read_number(const std::filesystem::path& file, int position = 0);

// The integer that follows `key` in a file of "key value" lines.
std::optional<int64_t> read_entry(const std::filesystem::path& file, std::string_view key);

}  // namespace burro::kernel_files
