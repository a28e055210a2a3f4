#include "blocks/scope.hpp"

namespace burro {
namespace {

constexpr int64_t max_layers = 4096;

}  // namespace

std::vector<Scope> Scope::layers() const {
  const int64_t count = settings.size(keys::layers, std::nullopt, max_layers);
  std::vector<Scope> scopes;
  scopes.reserve(count);
  for (int index = 0; index < count; ++index) {
    scopes.push_back({settings, tensors, graph, index});
  }
  return scopes;
}

}  // namespace burro
