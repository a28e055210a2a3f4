#include "blocks/scope.hpp"

#include <algorithm>

namespace burro {

std::vector<Scope> Scope::layers() const {
  const int64_t count = settings.layer_count();
  const int64_t drafting =
      std::min(settings.find<int64_t>(keys::draft_layers).value_or(0), max_layers);
  for (int64_t index = 0; index < drafting; ++index) {
    tensors.ignore_layer(count + index);
  }
  std::vector<Scope> scopes;
  scopes.reserve(count);
  for (int index = 0; index < count; ++index) {
    scopes.push_back(in_layer(index));
  }
  return scopes;
}

}  // namespace burro
