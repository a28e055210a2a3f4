#include "hub/model_name.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/error.hpp"

namespace burro::hub {
namespace {

constexpr size_t longest_name_part = 96;

constexpr std::array<std::string_view, 4> hub_prefixes{"https://huggingface.co/", "https://hf.co/",
                                                       "huggingface.co/", "hf.co/"};

std::string_view without_hub_prefix(std::string_view text) {
  for (const std::string_view prefix : hub_prefixes) {
    if (text.starts_with(prefix)) {
      text.remove_prefix(prefix.size());
      text.remove_suffix(text.ends_with('/') ? 1 : 0);
      break;
    }
  }
  return text;
}

bool looks_like_path(std::string_view text) {
  return text.find_first_of("./~") == 0 || text.ends_with('/') || text.ends_with(".gguf") ||
         text.ends_with(".safetensors") || text.ends_with(".onnx");
}

// The hub's rules. The cache joins the parts with "--", so no part may hold that.
bool is_name_part(std::string_view part) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
  };
  const auto is_mark = [](char letter) { return letter == '-' || letter == '.'; };
  return !part.empty() && part.size() <= longest_name_part && !is_mark(part.front()) &&
         !is_mark(part.back()) && part.find("--") == std::string_view::npos &&
         part.find("..") == std::string_view::npos &&
         std::all_of(part.begin(), part.end(), is_allowed);
}

bool is_repository(std::string_view text) {
  const size_t slash = text.find('/');
  return slash != std::string_view::npos && is_name_part(text.substr(0, slash)) &&
         is_name_part(text.substr(slash + 1)) && !text.ends_with(".git");
}

}  // namespace

std::string to_string(const ModelName& name) {
  return name.quant.empty() ? name.repository : fmt::format("{}:{}", name.repository, name.quant);
}

std::string without_latest(std::string name) {
  constexpr std::string_view tag = ":latest";
  name.resize(name.size() - (name.ends_with(tag) ? tag.size() : 0));
  return name;
}

ModelName parse_model_name(std::string_view text) {
  if (text.empty()) {
    fail("the model's name is empty; give a file, a folder or a hub name, org/repo[:quant]");
  }
  const std::string name = without_latest(std::string(without_hub_prefix(text)));
  const size_t colon = name.find(':');
  const bool has_quant = colon != std::string_view::npos;
  const std::string repository = name.substr(0, colon);
  if (name == text && !has_quant && looks_like_path(text)) {
    fail("{} does not exist", text);
  }
  if (!is_repository(repository) || name.ends_with(':')) {
    fail(
        "{} does not exist, and is not a hub name of the form org/repo[:quant] or one that `burro "
        "list --available` shows",
        text);
  }
  return {repository, has_quant ? name.substr(colon + 1) : ""};
}

}  // namespace burro::hub
