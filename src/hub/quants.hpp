#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "hub/model_name.hpp"

namespace burro::hub {

constexpr std::string_view default_quant = "Q4_K_M";

// One of the models in a GGUF repository.
struct Quant {
  std::string label;  // as in the file's name, in capitals: "Q4_K_M", "UD-Q2_K_XL"
  std::string stem;   // the path without a shard number and the extension
  int shards = 0;     // 0 for a single file

  std::vector<std::string> files() const;
};

// The language models among `paths`, the preferred first.
std::vector<Quant> find_quants(const std::set<std::string>& paths);

// The quant that `name` gives by label or by file name, or else the preferred one.
Quant choose_quant(const std::vector<Quant>& quants, const ModelName& name);

}  // namespace burro::hub
