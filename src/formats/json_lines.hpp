#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string_view>
#include <vector>

namespace burro {

struct JsonLine {
  int64_t number;  // from 1
  std::string_view text;
};

// The lines that are not blank. Fails if `text` is laid out as one JSON document instead.
std::vector<JsonLine> split_json_lines(std::string_view text, std::string_view origin);

// Its errors name no line, since only the caller knows which it is.
nlohmann::ordered_json parse_json_line(std::string_view text, std::string_view origin);

}  // namespace burro
