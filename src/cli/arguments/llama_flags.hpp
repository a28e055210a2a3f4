#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

// What burro makes of each flag of llama.cpp's and ik_llama.cpp's programs.
namespace burro::cli {

struct LlamaFlag {
  enum class Treatment {
    option,    // becomes burro's option `detail`
    fallback,  // the same, unless that option is given too
    variable,  // sets the environment variable `detail`
    kept,      // is put aside under the name `detail`, since it depends on other flags
    ignored,
    refused,  // unless its value is one of the list `detail`
  };
  enum class Takes { nothing, value, maybe_switch };

  // Nothing stands for burro's default.
  using Converter = std::optional<std::string> (*)(const std::string& value);

  Treatment treatment;
  Takes takes;
  std::string_view names;          // "-c,--ctx-size"
  const char* variable = nullptr;  // that stands in for it
  std::string_view detail;
  Converter convert = nullptr;
};

// How a variable turns a flag on.
constexpr std::string_view llama_true_values = "on,1,true,enabled";

std::span<const LlamaFlag> llama_flags();

}  // namespace burro::cli
