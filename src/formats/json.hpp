#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "formats/metadata.hpp"

namespace burro {

constexpr int max_json_depth = 128;

// JSON as Python reads it: with bare Infinity, -Infinity and NaN, and the last of two equal keys
// winning. Errors name `origin` and the line.
nlohmann::ordered_json parse_json(std::string_view text, std::string_view origin);

// Names the slips that people make in a file they edit; `text` ends with the offending character.
std::optional<std::string> common_json_mistake(std::string_view text);

// The file may have a byte order mark or be UTF-16.
nlohmann::ordered_json read_json(const std::filesystem::path& path);

// A file that holds an object, flattened as Metadata describes. {"__float__": "NaN"} and its like
// are numbers.
Metadata read_json_metadata(const std::filesystem::path& path);

}  // namespace burro
