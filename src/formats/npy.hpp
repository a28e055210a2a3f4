#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "base/atomic_file.hpp"
#include "tensor/weight.hpp"

namespace burro {

// Writes a NumPy file of float32, in pieces. Without a commit, `path` is left untouched.
class NpyWriter {
 public:
  NpyWriter(const std::filesystem::path& path, const Shape& shape);

  // Appends values in row-major order.
  void write(std::span<const float> values);

  // Call it once every element of the shape has been written.
  void commit();

 private:
  AtomicFile file_;
  int64_t missing_values_;
};

}  // namespace burro
