#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/hash.hpp"
#include "toolchain/gguf_model.hpp"

namespace burro {

// A change to a matrix: up times down, both in float32.
struct LowRank {
  Weight down;  // [rank, inputs]
  Weight up;    // [outputs, rank]
};

// A LoRA adapter, fitted to one model.
struct Adapter {
  std::map<std::string, LowRank> changes;  // by GGUF tensor, and in its order
  float scale = 1;

  int64_t bytes() const;
};

// `graph` is the model's, perhaps with its weights in another type.
void apply_adapters(const GgufModel& model, std::span<const Adapter> adapters, Graph& graph);

Hash fingerprint_of(std::span<const Adapter> adapters);

// The weights of the graph's plain products, with where each comes from.
std::map<ValueId, WeightSource> product_weights(const GgufModel& model, const Graph& graph);

// Its floats times `factor`.
Weight scaled_copy(const Weight& weight, float factor);

// Fails unless `change` has the shapes for a matrix of `rows` by `columns`.
void check_shapes(const LowRank& change, int64_t rows, int64_t columns, std::string_view name);

}  // namespace burro
