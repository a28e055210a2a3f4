#pragma once

#include <string>
#include <string_view>

#include "base/error.hpp"
#include "text/template/jinja/template.hpp"

namespace burro::jinja {

inline std::string render(std::string_view source) {
  return Template(source, "test.jinja").render({});
}

// Whether the template fails with an error that names it.
inline bool is_refused(std::string_view source) {
  try {
    render(source);
  } catch (const Error& error) {
    return std::string_view(error.what()).starts_with("test.jinja, line 1: ");
  }
  return false;
}

}  // namespace burro::jinja
