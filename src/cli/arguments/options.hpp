#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "cli/arguments/option.hpp"
#include "cli/arguments/values.hpp"

namespace burro::cli {

// One command's arguments. The command declares what it takes, with the variables that receive
// the values, and then parses. Of an option that is given twice, the last counts.
class Options {
 public:
  Options(std::string command, std::string summary, std::vector<std::string> arguments);

  // Gives the arguments that are parsed in place of those that were typed.
  using Rewrite = std::function<std::vector<std::string>(const std::vector<std::string>& typed,
                                                         const std::deque<Option>& declared)>;
  void rewrite_with(Rewrite rewrite) { rewrite_ = std::move(rewrite); }

  Option& add(Option option) { return options_.emplace_back(std::move(option)); }

  Option& flag(const char* names, bool& target, const char* help) {
    return add(
        {names, "", help, [&target](const std::string& value) { target = parse_boolean(value); }});
  }

  template <class Target>
  Option& text(const char* names, const char* placeholder, Target& target, const char* help) {
    return add({names, placeholder, help, [&target](const std::string& value) { target = value; }});
  }

  template <class Target>
  Option& integer(const char* names, Target& target, int64_t low, int64_t high, const char* help) {
    return add({names, "N", help, [=, &target](const std::string& value) {
                  target = parse_integer(value, low, high);
                }});
  }

  template <class Target>
  Option& number(const char* names, Target& target, double low, double high, const char* help) {
    return add({names, "X", help, [=, &target](const std::string& value) {
                  target = parse_number(value, low, high);
                }});
  }

  // Adds --help and --verbose, which every command has.
  void parse();

 private:
  std::string command_;
  std::string summary_;
  std::vector<std::string> arguments_;
  std::deque<Option> options_;
  Rewrite rewrite_;
};

}  // namespace burro::cli
