#include "text/template/jinja/numbers.hpp"

#include <charconv>
#include <limits>
#include <string>

#include "base/error.hpp"
#include "text/template/jinja/budget.hpp"

namespace burro::jinja {
namespace {

constexpr int64_t max_base = 36;

// Leaves what from_chars reads: no plus sign and no underscores between digits.
// Empty if either stands where Python allows none.
std::string without_decoration(std::string_view text) {
  Budget::spend(text.size());
  if (text.starts_with("+-") || text.starts_with('_') || text.ends_with('_') ||
      text.find("__") != std::string_view::npos) {
    return {};
  }
  std::string plain(text.substr(text.starts_with('+') ? 1 : 0));
  std::erase(plain, '_');
  return plain;
}

// Zero without a prefix.
int64_t base_of_prefix(std::string_view digits) {
  if (digits.size() < 2 || digits[0] != '0') {
    return 0;
  }
  const int letter = digits[1] | ('a' - 'A');
  return letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 0;
}

}  // namespace

std::optional<int64_t> parse_integer(std::string_view text, int64_t base) {
  std::string digits = without_decoration(text);
  const size_t start = digits.starts_with('-') ? 1 : 0;
  const int64_t announced = base_of_prefix(std::string_view(digits).substr(start));
  if (announced != 0 && (base == 0 || base == announced)) {
    digits.erase(start, 2);
    base = announced;
  }
  if (base < 0 || base == 1 || base > max_base) {
    return std::nullopt;
  }
  int64_t number = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, status] = std::from_chars(digits.data(), end, number, base == 0 ? 10 : base);
  if (stop != end || status == std::errc::invalid_argument) {
    return std::nullopt;
  }
  if (status == std::errc::result_out_of_range) {
    fail("an integer does not fit in 64 bits");
  }
  return number;
}

std::optional<double> parse_float(std::string_view text) {
  const std::string digits = without_decoration(text);
  double number = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, status] = std::from_chars(digits.data(), end, number);
  if (stop != end || status == std::errc::invalid_argument) {
    return std::nullopt;
  }
  if (status == std::errc::result_out_of_range) {
    const bool is_tiny = digits.find('-', 1) != std::string::npos;
    const double magnitude = is_tiny ? 0 : std::numeric_limits<double>::infinity();
    return digits.starts_with('-') ? -magnitude : magnitude;
  }
  return number;
}

}  // namespace burro::jinja
