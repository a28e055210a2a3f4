#pragma once

#include <string>
#include <vector>

namespace burro::cli {

using Table = std::vector<std::vector<std::string>>;

// In aligned columns. All rows are as long as the first.
void print_table(const Table& rows);

}  // namespace burro::cli
