#pragma once

#include <string_view>

#include "api/machine/host.hpp"
#include "formats/checkpoint.hpp"
#include "graph/generic/network.hpp"

namespace burro {

// `name` is an ONNX file, or a folder or a hub name that has one.
Checkpoint open_network_files(std::string_view name);

// A network with threads and a memory budget of its own.
struct HostedNetwork {
  HostedNetwork(generic::Definition definition, const Resources& resources);

  Host host;
  generic::Network network;
};

}  // namespace burro
