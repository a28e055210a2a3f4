#include "cluster/agreement.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace burro::cluster {
namespace {

// Raise the second number with any change to a message, or to what the passes make of a graph.
constexpr std::string_view version = BURRO_VERSION " (pipeline 1)";

// Reading all of a model would cost each rank more than loading its share.
constexpr int64_t sampled_rows = 16;

// It has the same size in every version.
struct Greeting {
  std::array<char, 64> version{};
  Hash model;
  int64_t room = 0;
};

Hash with_sample_of(const Weight& weight, Hash hash) {
  std::vector<std::byte> scratch;
  const int64_t count = std::min(sampled_rows, weight.rows());
  for (int64_t sample = 0; sample < count; ++sample) {
    hash = hash.then(weight.read_rows(sample * weight.rows() / count, 1, scratch));
  }
  weight.release_rows(0, weight.rows());
  return hash;
}

Hash fingerprint_of(const Graph& graph) {
  Hash hash = Hash().then(std::as_bytes(std::span(graph.caches)));
  for (const Node& node : graph.nodes) {
    const std::vector<ValueId> inputs = inputs_of(node.op);
    hash = hash.then(name_of(node.op)).then(std::as_bytes(std::span(inputs)));
    if (const auto* norm = std::get_if<ops::Norm>(&node.op)) {
      hash = hash.then(bytes_of(norm->epsilon));
    } else if (const auto* attention = std::get_if<ops::Attention>(&node.op)) {
      hash = hash.then(bytes_of(attention->scale)).then(bytes_of(attention->cap));
    }
  }
  for (const Value& value : graph.values) {
    hash = hash.then(bytes_of(value.type)).then(to_string(value.shape));
    hash = value.constant ? with_sample_of(*value.constant, hash) : hash;
  }
  return hash;
}

}  // namespace

std::vector<int64_t> agree(Link& link, const Graph& graph, int64_t room) {
  Greeting own{.model = fingerprint_of(graph), .room = room};
  std::ranges::copy(version, own.version.begin());
  const Bytes bytes = link.gather(bytes_of(own));
  std::vector<Greeting> all(link.size());
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(all)).begin());
  std::vector<int64_t> rooms;
  for (Greeting& other : all) {
    other.version.back() = '\0';
    if (other.version != all.front().version) {
      fail("rank {} runs burro {}, and rank 0 runs {}", rooms.size(), other.version.data(),
           all.front().version.data());
    }
    if (other.model != all.front().model) {
      fail("rank {} has a different model from rank 0; give all the same file and options",
           rooms.size());
    }
    rooms.push_back(other.room);
  }
  return rooms;
}

}  // namespace burro::cluster
