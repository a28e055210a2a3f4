#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "api/requests/json_field.hpp"

namespace burro::server::responses {

// A model knows only a flat list of functions. So a namespace becomes part of its tools' names, and
// a custom tool, which takes free text, becomes a function of one string.
class Tools {
 public:
  // What the client knows a function as.
  struct Original {
    std::string name;
    std::string space;  // empty outside a namespace
    bool is_custom;
  };

  explicit Tools(const JsonField& request);

  // In the form of chat completions. Null if there are none.
  const Json& functions() const { return functions_; }

  const Original& original(const std::string& function) const { return originals_.at(function); }

 private:
  void add_all(const JsonField& list);
  void add(const JsonField& tool, const std::string& space, const std::string& preface);

  Json functions_;
  std::map<std::string, Original> originals_;
};

// The function that a call or a tool choice means, by its "name" and "namespace".
std::string function_name(const JsonField& reference);

// Between a custom tool's text and its function's arguments.
Json custom_arguments(const std::string& input);
std::string custom_input(const std::string& arguments);

}  // namespace burro::server::responses
