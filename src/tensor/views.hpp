#pragma once

#include <cstdint>
#include <vector>

#include "tensor/weight.hpp"

// Lazy views: each computes its rows from another weight's when they are read.
namespace burro {

// The same values in another type. Returns `weight` itself if it has that type.
Weight converted(const Weight& weight, ElementType type);

// A matrix of floats with rows and columns exchanged. Each read passes over all rows of `weight`,
// so read 16 rows or more at a time, and convert after transposing, not before.
Weight transposed(const Weight& weight);

// Entry i along the first dimension is entry `order[i]` of `weight`, a vector of floats or a
// matrix. `order` may leave entries out or repeat them.
Weight reordered(const Weight& weight, std::vector<int64_t> order);

// The same along the last dimension, for floats.
Weight reordered_columns(const Weight& weight, std::vector<int64_t> order);

// An order: `length` consecutive indices from `first` on, and `count` such stretches `stride`
// apart.
std::vector<int64_t> stretches(int64_t first, int64_t length, int64_t count = 1,
                               int64_t stride = 0);

}  // namespace burro
