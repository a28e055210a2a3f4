#include "cli/options.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <utility>

#include "base/log.hpp"
#include "cli/parser.hpp"

namespace burro::cli {
namespace {

void set_from_environment(const Option& option) {
  const char* value = option.variable.empty() ? nullptr : std::getenv(option.variable.c_str());
  if (value != nullptr && *value != '\0') {
    set_option(option, option.variable, value);
  }
}

std::string_view last_name(const Option& option) {
  return std::string_view(option.names).substr(option.names.rfind(',') + 1);
}

}  // namespace

std::vector<std::string> split_names(std::string_view names) {
  std::vector<std::string> list;
  for (size_t start = 0; start < names.size(); start += list.back().size() + 1) {
    list.emplace_back(names.substr(start, names.find(',', start) - start));
  }
  return list;
}

void set_option(const Option& option, std::string_view source, const std::string& value) {
  try {
    option.set(value);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", source, error.what()));
  }
}

int64_t parse_integer(std::string_view text, int64_t low, int64_t high) {
  int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || value < low || value > high) {
    throw UsageError(fmt::format("'{}' is not a whole number from {} to {}", text, low, high));
  }
  return value;
}

double parse_number(const std::string& text, double low, double high) {
  char* stop = nullptr;
  const double value = std::strtod(text.c_str(), &stop);
  const bool in_range = value >= low && value <= high;
  if (text.empty() || *stop != '\0' || !in_range) {
    throw UsageError(fmt::format("'{}' is not a number from {} to {}", text, low, high));
  }
  return value;
}

bool parse_boolean(std::string_view text) {
  const bool is_on = text == "1" || text == "true" || text == "yes" || text == "on";
  const bool is_off = text == "0" || text == "false" || text == "no" || text == "off";
  if (!is_on && !is_off) {
    throw UsageError(fmt::format("'{}' is not 1 or 0", text));
  }
  return is_on;
}

Options::Options(std::string command, std::string summary, std::vector<std::string> arguments)
    : command_(std::move(command)),
      summary_(std::move(summary)),
      arguments_(std::move(arguments)) {}

void Options::parse() {
  bool verbose = false;
  flag("-v,--verbose", verbose, "Report settings and speeds").variable = "BURRO_VERBOSE";

  // One dash and several letters would be taken for several flags. A rewrite sees to that itself.
  const auto end_of_options =
      rewrite_ ? arguments_.begin() : std::find(arguments_.begin(), arguments_.end(), "--");
  std::replace(arguments_.begin(), end_of_options, std::string("-ngl"),
               std::string("--gpu-layers"));
  if (rewrite_) {
    arguments_ = rewrite_(arguments_, options_);
  }
  const auto values = sort_arguments(command_, summary_, options_, arguments_);
  for (size_t index = 0; index < options_.size(); ++index) {
    const Option& option = options_[index];
    if (values[index].empty()) {
      set_from_environment(option);
    }
    for (const std::string& value : values[index]) {
      set_option(option, last_name(option), value);
    }
  }
  options_.clear();
  log::set_level(verbose ? log::Level::debug : log::Level::info);
}

}  // namespace burro::cli
