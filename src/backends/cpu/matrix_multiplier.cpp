#include "backends/cpu/matrix_multiplier.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "backends/cpu/kernels.hpp"
#include "backends/cpu/tensor_kernels.hpp"
#include "base/arithmetic.hpp"
#include "tensor/transpose.hpp"

namespace burro::cpu {
namespace {

constexpr int64_t block_size = MatrixMultiplier::block_size;
constexpr int64_t rows_at_once = 96;

// The padding keeps rows in different cache sets.
constexpr int64_t padded_row_floats = block_size + panel_rows;

constexpr int quad_size = 4;
using Quad = float __attribute__((vector_size(16)));

Quad load_quad(const float* source) {
  Quad quad;
  std::memcpy(&quad, source, sizeof quad);
  return quad;
}

// `source` has contiguous columns.
void copy_across(const ConstMatrix& source, const Matrix& target) {
  constexpr int64_t size = sizeof(float);
  transpose<float>({reinterpret_cast<const std::byte*>(source.first), source.column_stride * size},
                   source.columns, source.rows,
                   {reinterpret_cast<std::byte*>(target.first), target.row_stride * size});
}

float* aligned(std::vector<float>& floats) {
  void* first = floats.data();
  size_t room = floats.size() * sizeof(float);
  return static_cast<float*>(std::align(line_bytes, sizeof(float), first, room));
}

}  // namespace

void copy_matrix(const ConstMatrix& source, const Matrix& target) {
  if (source.column_stride != 1) {
    copy_across(source, target);
    return;
  }
  for (int64_t row = 0; row < source.rows; ++row) {
    if (source.columns == panel_rows) {
      std::memcpy(target.row(row), source.row(row), panel_rows * sizeof(float));
    } else {
      std::copy_n(source.row(row), source.columns, target.row(row));
    }
  }
}

float dot(const float* left, const float* right, int64_t count) {
  std::array<Quad, 4> sums{};
  constexpr int64_t step = sums.size() * quad_size;
  int64_t index = 0;
  for (; index + step <= count; index += step) {
    for (size_t quad = 0; quad < sums.size(); ++quad) {
      const int64_t place = index + quad * quad_size;
      sums[quad] += load_quad(left + place) * load_quad(right + place);
    }
  }
  const Quad lanes = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  float sum = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
  for (; index < count; ++index) {
    sum += left[index] * right[index];
  }
  return sum;
}

MatrixMultiplier::MatrixMultiplier(const Kernels& kernels)
    : kernels_(&kernels),
      panels_(block_size * block_size + panel_rows),
      left_rows_(rows_at_once * padded_row_floats),
      ragged_sums_(rows_at_once * padded_row_floats) {}

void MatrixMultiplier::multiply(const ConstMatrix& left, const ConstMatrix& right,
                                const Matrix& result, Result mode) {
  for (int64_t column = 0; column < right.columns; column += block_size) {
    const int64_t columns = std::min(block_size, right.columns - column);
    for (int64_t row = 0; row < right.rows; row += block_size) {
      const int64_t depth = std::min(block_size, right.rows - row);
      load_right(right.some_rows(row, depth).some_columns(column, columns), depth, 0, 0);
      multiply_by_loaded(left.some_columns(row, depth), result.some_columns(column, columns),
                         row == 0 ? mode : Result::add);
    }
  }
}

void MatrixMultiplier::load_right(const ConstMatrix& piece, int64_t depth, int64_t row,
                                  int64_t column) {
  for (int64_t first = 0; first < piece.columns; first += panel_rows) {
    const int64_t count = std::min<int64_t>(panel_rows, piece.columns - first);
    float* target = aligned(panels_) + (column + first) * depth + row * panel_rows;
    if (count < panel_rows) {
      std::fill_n(target, piece.rows * panel_rows, 0.0F);
    }
    copy_matrix(piece.some_columns(first, count), {target, piece.rows, count, panel_rows});
  }
}

void MatrixMultiplier::multiply_by_loaded(const ConstMatrix& left, const Matrix& result,
                                          Result mode) {
  for (int64_t row = 0; row < left.rows; row += rows_at_once) {
    const int64_t count = std::min(rows_at_once, left.rows - row);
    multiply_rows(left.some_rows(row, count), result.some_rows(row, count), mode);
  }
}

void MatrixMultiplier::multiply_rows(ConstMatrix left, const Matrix& result, Result mode) {
  if (left.column_stride != 1) {
    const Matrix copy{left_rows_.data(), left.rows, left.columns, padded_row_floats};
    copy_matrix(left, copy);
    left = copy;
  }
  // The tile writes whole panels.
  const bool is_ragged = result.columns % panel_rows != 0;
  const Matrix sums =
      is_ragged ? Matrix{ragged_sums_.data(), result.rows, result.columns, padded_row_floats}
                : result;
  if (is_ragged && mode == Result::add) {
    copy_matrix(result, sums);
  }
  kernels_->tensors->multiply({.panels = aligned(panels_),
                               .panel_count = divide_rounding_up(result.columns, panel_rows),
                               .depth = left.columns,
                               .rows = left.first,
                               .row_stride = left.row_stride,
                               .row_count = static_cast<int>(left.rows),
                               .sums = sums.first,
                               .sum_stride = sums.row_stride,
                               .adds = mode == Result::add});
  if (is_ragged) {
    copy_matrix(sums, result);
  }
}

}  // namespace burro::cpu
