#include "api/networks/hosted_network.hpp"
#include "api/networks/network_builder.hpp"
#include "arrays.hpp"
#include "errors.hpp"
#include "onnx/importer.hpp"

using namespace burro;
using namespace burro::library;

struct burro_network {
  burro_network(generic::Definition definition, int threads, int64_t memory_bytes)
      : hosted(std::move(definition), {as_limit(threads), as_limit(memory_bytes)}) {}

  HostedNetwork hosted;
  std::vector<ArrayView> inputs;
  std::vector<burro_array> outputs;
};

struct burro_graph {
  NetworkBuilder builder;
};

namespace {

const char* name_at(const std::vector<generic::Port>& ports, size_t index) {
  return index < ports.size() ? ports[index].name.c_str() : nullptr;
}

std::optional<ArrayView> optional_view(const burro_array* array) {
  return array == nullptr ? std::nullopt : std::optional(view_of(*array));
}

// After a layer that has failed, its message stays.
int add_layer(burro_graph* graph, int value, FunctionRef<int(NetworkBuilder&)> add) {
  return value == -1 ? -1 : guarded([&] { return add(required(graph, "the graph")->builder); });
}

}  // namespace

burro_network* burro_network_load(const char* name, int threads, int64_t memory_bytes) {
  return guarded([&] {
    const Checkpoint files = open_network_files(required(name, "the name"));
    return new burro_network(onnx::import_file(files.network), threads, memory_bytes);
  });
}

void burro_network_free(burro_network* network) {
  delete network;
}

const char* burro_network_input_name(const burro_network* network, size_t index) {
  return network == nullptr ? nullptr : name_at(network->hosted.network.definition().inputs, index);
}

const char* burro_network_output_name(const burro_network* network, size_t index) {
  return network == nullptr ? nullptr
                            : name_at(network->hosted.network.definition().outputs, index);
}

const burro_array* burro_network_run(burro_network* network, const burro_array* inputs,
                                     size_t count) {
  return guarded([&] {
    auto& [hosted, views, outputs] = *required(network, "the network");
    views.resize(count);
    for (size_t index = 0; index < count; ++index) {
      assign(views[index], required(inputs, "the list of inputs")[index]);
    }
    outputs.clear();
    std::ranges::transform(hosted.network.run(views), std::back_inserter(outputs), public_view);
    return outputs.data();
  });
}

burro_graph* burro_graph_create() {
  return guarded([] { return new burro_graph; });
}

void burro_graph_free(burro_graph* graph) {
  delete graph;
}

int burro_graph_input(burro_graph* graph, const char* name, const int64_t* shape, int rank) {
  return add_layer(graph, 0, [&](NetworkBuilder& builder) {
    const int64_t* first = rank > 0 ? required(shape, "the shape") : shape;
    return builder.input(required(name, "the name"), {first, first + std::max(rank, 0)});
  });
}

int burro_graph_linear(burro_graph* graph, int value, const burro_array* weights,
                       const burro_array* bias) {
  return add_layer(graph, value, [&](NetworkBuilder& builder) {
    return builder.linear(value, view_of(*required(weights, "the matrix")), optional_view(bias));
  });
}

int burro_graph_convolution(burro_graph* graph, int value, const burro_array* weights,
                            const burro_array* bias, int stride, int padding, int groups) {
  return add_layer(graph, value, [&](NetworkBuilder& builder) {
    return builder.convolution(value, view_of(*required(weights, "the kernel")),
                               optional_view(bias), stride, padding, groups);
  });
}

int burro_graph_activation(burro_graph* graph, int value, const char* name) {
  return add_layer(graph, value, [&](NetworkBuilder& builder) {
    return builder.activation(value, required(name, "the name"));
  });
}

int burro_graph_softmax(burro_graph* graph, int value) {
  return add_layer(graph, value, [&](NetworkBuilder& builder) { return builder.softmax(value); });
}

int burro_graph_norm(burro_graph* graph, int value, const char* kind, const burro_array* weights,
                     const burro_array* bias, double epsilon) {
  return add_layer(graph, value, [&](NetworkBuilder& builder) {
    return builder.norm(value, required(kind, "the kind"), optional_view(weights),
                        optional_view(bias), epsilon);
  });
}

int burro_graph_pool(burro_graph* graph, int value, const char* kind, int size, int stride) {
  return add_layer(graph, value, [&](NetworkBuilder& builder) {
    return builder.pool(value, required(kind, "the kind"), size, stride);
  });
}

int burro_graph_flatten(burro_graph* graph, int value) {
  return add_layer(graph, value, [&](NetworkBuilder& builder) { return builder.flatten(value); });
}

int burro_graph_add(burro_graph* graph, int left, int right) {
  return add_layer(graph, std::min(left, right),
                   [&](NetworkBuilder& builder) { return builder.add(left, right); });
}

burro_network* burro_graph_compile(const burro_graph* graph, const int* outputs, size_t count,
                                   int threads, int64_t memory_bytes) {
  return guarded([&]() -> burro_network* {
    if (count == 0) {
      fail("a network needs at least one output");
    }
    const std::vector<int> chosen(outputs, required(outputs, "the list of outputs") + count);
    if (std::ranges::count(chosen, -1) > 0) {
      return nullptr;
    }
    return new burro_network(required(graph, "the graph")->builder.finish(chosen), threads,
                             memory_bytes);
  });
}
