#include "tensor/element_type.hpp"

#include <algorithm>
#include <cctype>

namespace burro {

std::optional<ElementType> find_element_type(std::string_view name) {
  const auto same_letter = [](unsigned char given, unsigned char upper) {
    return std::toupper(given) == upper;
  };
  for (const TypeTraits& entry : all_element_types()) {
    if (std::equal(name.begin(), name.end(), entry.name.begin(), entry.name.end(), same_letter)) {
      return entry.type;
    }
  }
  return std::nullopt;
}

}  // namespace burro
