// An input is an ONNX file, which runs on zeros.

#include <set>

#include "backends/cpu/cpu_backend.hpp"
#include "harness.hpp"
#include "onnx/file/fields.hpp"
#include "onnx/importer.hpp"
#include "support/onnx_writer.hpp"

namespace burro::fuzz {
namespace {

namespace fs = std::filesystem;
using namespace testing::onnx;

constexpr int64_t memory_bytes = 4 << 20;
constexpr int64_t most_elements = 1 << 16;
constexpr int64_t open_length = 2;
constexpr size_t longest_seed = 2000;
constexpr const char* node_cases = "/usr/share/libonnx-testdata/data/node";

void check_size(const Shape& shape) {
  if (checked_element_count(shape) > most_elements) {
    fail("a tensor is too large");
  }
}

Array zeros_for(const generic::Port& port) {
  Shape shape = port.shape.value_or(Shape{open_length});
  std::ranges::replace(shape, generic::any_length, open_length);
  check_size(shape);
  return {port.type, shape};
}

// A network takes as long as it asks for, and that is no hang.
void check_work(const generic::Definition& definition, const std::vector<Array>& arrays) {
  generic::Builder builder(memory_bytes);
  std::vector<generic::Term> terms;
  terms.reserve(arrays.size());
  for (const Array& array : arrays) {
    terms.push_back(builder.input(array.type, array.shape));
  }
  try {
    const std::vector<generic::Term> outputs = definition.build(builder, terms);
    const std::vector types(outputs.size(), ElementType::f32);
    const Graph graph = std::move(builder).finish(outputs, types);
    for (const Node& step : graph.nodes) {
      for (const generic::Operand& operand : generic::operands_of(step)) {
        check_size(operand.layout.shape);
      }
    }
  } catch (const generic::NeedsValues&) {
    return;
  }
}

void run(std::string_view input) {
  static ThreadTeam team(1);
  const auto backend = make_cpu_backend(team);
  generic::Network network(onnx::import_file(write_scratch("model.onnx", input)), *backend,
                           {.memory_bytes = memory_bytes});
  std::vector<Array> arrays;
  std::ranges::transform(network.definition().inputs, std::back_inserter(arrays), zeros_for);
  check_work(network.definition(), arrays);
  std::vector<ArrayView> views;
  std::ranges::transform(arrays, std::back_inserter(views), &Array::view);
  for (const ArrayView& output : network.run(views)) {
    output.values<double>();
  }
}

// All inputs but the first become constants, so that a change reaches their values.
std::string with_constants(const fs::path& folder) {
  constexpr int graph_field = 7;
  constexpr int initializer_field = 5;
  const std::string file = read_bytes(folder / "model.onnx");
  std::string graph(onnx::find_bytes(file, graph_field));
  const size_t graph_start = file.find(graph);
  const std::string rest = file.substr(graph_start + graph.size());
  for (int index = 1;; ++index) {
    const fs::path path = folder / fmt::format("test_data_set_0/input_{}.pb", index);
    if (!fs::exists(path)) {
      return field(graph_field, graph) + rest;
    }
    graph += field(initializer_field, read_bytes(path));
  }
}

std::string weight(const std::string& name, const Shape& shape) {
  return tensor(name, shape, raw(std::vector<float>(element_count(shape), 1)));
}

// What the passes fuse.
Inputs layers() {
  write_scratch("data", std::string(8, 'a'));
  return {model(input("x", float32, {-1, 2, 6, 6}) + weight("w", {4, 2, 3, 3}) + weight("b", {4}) +
                node("Conv", {"x", "w", "b"}, "c") +
                node("BatchNormalization", {"c", "b", "b", "b", "b"}, "n") +
                node("Relu", {"n"}, "r") + node("GlobalAveragePool", {"r"}, "y") + output("y")),
          model(input("x", float32, {1, 2, 4, 4}) + weight("w", {4, 4}) + weight("b", {4}) +
                node("LayerNormalization", {"x", "b", "b"}, "n") + node("MatMul", {"n", "w"}, "p") +
                node("Add", {"p", "b"}, "q") + node("MatMul", {"q", "x"}, "s") +
                node("Softmax", {"s"}, "a", attribute("axis", -1)) +
                node("MatMul", {"a", "x"}, "y") + output("y")),
          model(input("x", float32, {2}) + tensor("w", {2}, external("data")) +
                node("Mul", {"x", "w"}, "y") + output("y"))};
}

Inputs seeds() {
  Inputs all = layers();
  for (const fs::path& folder : std::set<fs::path>(fs::directory_iterator(node_cases), {})) {
    const std::string seed = with_constants(folder);
    if (seed.size() <= longest_seed && succeeds([&] { run(seed); })) {
      all.push_back(seed);
    }
  }
  return all;
}

}  // namespace

const Target target{run, seeds, mutate_protobuf};

}  // namespace burro::fuzz
