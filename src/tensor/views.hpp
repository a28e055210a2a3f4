#pragma once

#include <cstdint>
#include <vector>

#include "tensor/weight.hpp"

// Lazy views: each computes its rows from another weight's when they are read.
namespace burro {

// The same values in another type. Returns `weight` itself if it has that type.
Weight converted(const Weight& weight, ElementType type);

// A matrix of floats with rows and columns exchanged.
Weight transposed(const Weight& weight);

// Entry i along the first dimension is entry `order[i]` of `weight`, a vector of floats or a
// matrix.
Weight reordered(const Weight& weight, std::vector<int64_t> order);

}  // namespace burro
