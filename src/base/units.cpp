#include "base/units.hpp"

#include <fmt/core.h>

#include <array>
#include <string_view>

namespace burro {

std::string format_bytes(int64_t bytes) {
  constexpr double step = 1024;
  constexpr std::array<std::string_view, 5> units{"B", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  size_t unit = 0;
  while (amount >= step && unit + 1 < units.size()) {
    amount /= step;
    ++unit;
  }
  return fmt::format("{:.{}f} {}", amount, unit == 0 ? 0 : 1, units[unit]);
}

}  // namespace burro
