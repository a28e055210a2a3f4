#include "text/tokenizer/description.hpp"

#include <algorithm>
#include <array>

namespace burro::tokenizer {
namespace {

constexpr std::array<std::string_view, 3> scheme_names{"never", "first", "always"};

}  // namespace

std::string_view name_of(PrefixScheme scheme) {
  return scheme_names[static_cast<size_t>(scheme)];
}

std::optional<PrefixScheme> prefix_scheme_named(std::string_view name) {
  const size_t index =
      std::find(scheme_names.begin(), scheme_names.end(), name) - scheme_names.begin();
  if (index == scheme_names.size()) {
    return std::nullopt;
  }
  return static_cast<PrefixScheme>(index);
}

bool Description::is_byte_level() const {
  return std::any_of(pre_tokenizers.begin(), pre_tokenizers.end(),
                     [](const auto& step) { return std::holds_alternative<SpellBytes>(step); });
}

}  // namespace burro::tokenizer
