#include "cli/terminal/table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/terminal/output.hpp"

namespace burro::cli {

void print_table(const Table& rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (size_t column = 0; column < widths.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t column = 0; column < widths.size(); ++column) {
      line += fmt::format("{:<{}}  ", row[column], widths[column]);
    }
    print(line.substr(0, line.find_last_not_of(' ') + 1) + "\n");
  }
}

}  // namespace burro::cli
