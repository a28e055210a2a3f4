#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace burro::cli {

// A mistake on the command line.
class UsageError : public Error {
 public:
  using Error::Error;
};

// Thrown in place of running a command once its help has been printed.
struct HelpShown {};

struct Option {
  std::string names;        // "-t,--threads", or "MODEL" for one that is known by its place
  std::string placeholder;  // "N"; empty for a flag
  std::string help;

  // Takes each value that is given, and throws a UsageError if it is bad. A flag's is a boolean.
  std::function<void(const std::string& value)> set;

  bool required = false;
  std::string variable;  // the environment variable that stands in for it
  bool repeats = false;  // for one that is known by its place

  // Another name, such as "-ngl", which the parser would take for several short flags.
  std::string one_dash_name;
};

// Sets it, with `source` before the message of any error.
void set_option(const Option& option, std::string_view source, const std::string& value);

}  // namespace burro::cli
