#include "api/networks/hosted_network.hpp"

#include <utility>

#include "base/error.hpp"
#include "hub/hub.hpp"

namespace burro {

Checkpoint open_network_files(std::string_view name) {
  const std::filesystem::path path = hub::locate_model(name, {});
  if (is_regular_file(path) && path.extension() != ".gguf" && path.extension() != ".safetensors") {
    return open_onnx_checkpoint(path);
  }
  if (const auto file = find_onnx_file(path)) {
    return open_onnx_checkpoint(*file);
  }
  fail("{} is not an ONNX model and has no model.onnx; export it with torch.onnx or Optimum", name);
}

HostedNetwork::HostedNetwork(generic::Definition definition, const Resources& resources)
    : host(resources),
      network(std::move(definition), *host.backend, {.memory_bytes = host.ledger.state_room()}) {}

}  // namespace burro
