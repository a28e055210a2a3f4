#include "api/service/keep_alive.hpp"

#include <charconv>
#include <map>

namespace burro {
namespace {

// Ten years, which is for ever too, and keeps the clocks from overflowing.
constexpr double longest_seconds = 10 * 365 * 24 * 3600.0;

constexpr std::string_view digits = "0123456789.";

std::string_view take(std::string_view& text, size_t count) {
  const std::string_view taken = text.substr(0, count);
  text.remove_prefix(taken.size());
  return taken;
}

}  // namespace

std::optional<double> parse_seconds(std::string_view text) {
  static const std::map<std::string_view, double> units{
      {"", 1}, {"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}};
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  double seconds = 0;
  do {
    const std::string_view number = take(text, text.find_first_not_of(digits));
    const auto unit = units.find(take(text, text.find_first_of(digits)));
    const char* const end = number.data() + number.size();
    double count = 0;
    const std::from_chars_result read = std::from_chars(number.data(), end, count);
    if (read.ec != std::errc() || read.ptr != end || unit == units.end()) {
      return std::nullopt;
    }
    seconds += count * unit->second;
  } while (!text.empty());
  return is_negative ? -seconds : seconds;
}

KeepAlive keep_alive_for(double seconds) {
  if (seconds < 0 || seconds > longest_seconds) {
    return std::nullopt;
  }
  return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

}  // namespace burro
