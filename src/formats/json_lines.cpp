#include "formats/json_lines.hpp"

#include <nlohmann/json.hpp>
#include <string>

#include "base/error.hpp"
#include "base/text_file.hpp"
#include "formats/json.hpp"

namespace burro {
namespace {

constexpr std::string_view blanks = " \t\r";

char first_letter(const JsonLine& line) {
  return line.text[line.text.find_first_not_of(blanks)];
}

void check_layout(const std::vector<JsonLine>& lines, std::string_view origin) {
  if (!lines.empty() && first_letter(lines[0]) == '[') {
    fail("{} is one JSON list; put each object on a line of its own, as `jq -c '.[]'` does",
         origin);
  }
  if (lines.size() > 1 && first_letter(lines[0]) == '{' && first_letter(lines[1]) == '"') {
    fail("{} spreads an object over several lines; put each on one line, as `jq -c` does", origin);
  }
}

}  // namespace

std::vector<JsonLine> split_json_lines(std::string_view text, std::string_view origin) {
  std::vector<JsonLine> lines;
  int64_t number = 0;
  for (const std::string_view line : split_lines(text)) {
    ++number;
    if (line.find_first_not_of(blanks) != std::string_view::npos) {
      lines.push_back({number, line});
    }
  }
  check_layout(lines, origin);
  return lines;
}

nlohmann::ordered_json parse_json_line(std::string_view text, std::string_view origin) {
  try {
    return parse_json(text, origin);
  } catch (const Error& error) {
    constexpr std::string_view own_line = "line 1: ";
    std::string message = error.what();
    if (const size_t place = message.find(own_line); place != std::string::npos) {
      message.erase(place, own_line.size());
    }
    fail("{}", message);
  }
}

}  // namespace burro
