#pragma once

#include <string>
#include <string_view>

namespace burro::hub {

struct ModelName {
  std::string repository;  // "org/repo"
  std::string quant;       // empty if none was named
};

// Reads `org/repo[:quant]`, with or without the hub's address before it. `text` is known not to be
// an existing path, so anything else fails as a file that does not exist.
ModelName parse_model_name(std::string_view text);

}  // namespace burro::hub
