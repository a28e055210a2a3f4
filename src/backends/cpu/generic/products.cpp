// Products of two computed values. A thread first copies the right one's matrix into panels.

#include <cmath>

#include "backends/cpu/generic/steps.hpp"
#include "backends/cpu/matrix_multiplier.hpp"

namespace burro::cpu {
namespace {

// Their sums should stay in the second cache.
constexpr int64_t most_block_rows = 48;

// Narrower products would leave most of a panel empty.
constexpr int64_t fewest_columns = 4;

// A stack of matrices [rows, depth], whatever axes make up each of the three.
class Matrices {
 public:
  Matrices(const Bound& value, const Layout& layout, int64_t rows, int64_t depth)
      : elements_(value.elements(layout)), rows_(rows), depth_(depth) {}

  // The last two axes are the matrix.
  explicit Matrices(const Bound& value)
      : Matrices(value, value.layout, value.layout.shape[value.layout.rank() - 2],
                 value.layout.shape.back()) {}

  int64_t count() const { return elements_.size() / (rows_ * depth_); }
  int64_t rows() const { return rows_; }
  int64_t depth() const { return depth_; }
  int64_t stride() const { return scratch_stride(depth_); }
  int64_t panel_count() const { return divide_rounding_up(rows_, panel_rows); }
  int64_t panel_floats() const { return panel_count() * panel_rows * depth_; }

  void copy_rows(int64_t matrix, int64_t first, int64_t count, float* target) const {
    for (int64_t row = 0; row < count; ++row) {
      elements_.read((matrix * rows_ + first + row) * depth_, depth_, target + row * stride());
    }
  }

  // `spare` has room for one panel's rows.
  void pack(int64_t matrix, float* panels, float* spare) const {
    for (int64_t first = 0; first < rows_; first += panel_rows, panels += depth_ * panel_rows) {
      const int64_t count = std::min<int64_t>(panel_rows, rows_ - first);
      copy_rows(matrix, first, count, spare);
      std::fill(spare + count * stride(), spare + panel_rows * stride(), 0.0F);
      copy_matrix(ConstMatrix{spare, panel_rows, depth_, stride()}.transposed(),
                  {panels, depth_, panel_rows, panel_rows});
    }
  }

 private:
  Elements elements_;
  int64_t rows_;
  int64_t depth_;
};

// Hands out consecutive parts of each thread's scratch, as offsets.
class Parts {
 public:
  explicit Parts(TensorMachine& machine) : machine_(machine) {}

  int64_t take(int64_t floats) {
    machine_.need_scratch(end_ + floats);
    return std::exchange(end_, end_ + floats);
  }

 private:
  TensorMachine& machine_;
  int64_t end_ = 0;
};

// One right operand, with the places in scratch for its panels and for the sums of a block.
struct Multiplier {
  Multiplier(Matrices matrices, int64_t block_rows, Parts& parts)
      : right(std::move(matrices)),
        sum_stride(scratch_stride(right.rows())),
        panels_at(parts.take(right.panel_floats())),
        spare_at(parts.take(panel_rows * right.stride())),
        sums_at(parts.take(block_rows * sum_stride)) {}

  void pack(int64_t matrix, float* scratch) const {
    right.pack(matrix, scratch + panels_at, scratch + spare_at);
  }

  float* multiply(const TensorKernels& kernels, const float* rows, int64_t count,
                  float* scratch) const {
    kernels.multiply({scratch + panels_at, right.panel_count(), right.depth(), rows, right.stride(),
                      static_cast<int>(count), scratch + sums_at, sum_stride});
    return scratch + sums_at;
  }

  void write(const float* sums, int64_t first_row, int64_t count, const Elements& result) const {
    for (int64_t row = 0; row < count; ++row) {
      result.write((first_row + row) * right.rows(), right.rows(), sums + row * sum_stride);
    }
  }

  Matrices right;
  int64_t sum_stride;
  int64_t panels_at;
  int64_t spare_at;
  int64_t sums_at;
};

// The result's axes by which operands vary along them, each followed by the summed ones.
struct ProductAxes {
  ProductAxes(const Layout& left, const Layout& right, int summed_rank) {
    for (int axis = 0; axis < left.rank(); ++axis) {
      const bool is_summed = axis >= left.rank() - summed_rank;
      (is_summed                   ? summed
       : !right.varies_along(axis) ? rows
       : !left.varies_along(axis)  ? columns
                                   : batch)
          .push_back(axis);
    }
  }

  Shape batch_then(const Shape& second, const Shape& third) const {
    Shape order = batch;
    order.insert(order.end(), second.begin(), second.end());
    order.insert(order.end(), third.begin(), third.end());
    return order;
  }

  Shape batch;
  Shape rows;
  Shape columns;
  Shape summed;
};

void turn_into_shares(const TensorKernels& kernels, const SoftmaxRow& row, bool zeroes_nan) {
  kernels.softmax(row);
  if (zeroes_nan && std::isnan(*row.output)) {
    std::fill_n(row.output, row.width, 0.0F);
  }
}

}  // namespace

std::optional<Tasks> product_tasks(TensorMachine& machine, const generic::Reduce& op,
                                   const std::vector<Bound>& operands, const Bound& result) {
  const Layout& all = operands.front().layout;
  if (operands.size() != 2 || result.type != ElementType::f32 || all.size() == 0) {
    return std::nullopt;
  }
  const ProductAxes axes(all, operands[1].layout, op.rank);
  const auto side = [&](const Bound& value, const Shape& own) {
    return Matrices(value, value.layout.permuted(axes.batch_then(own, axes.summed)),
                    all.permuted(own).size(), all.permuted(axes.summed).size());
  };
  if (all.permuted(axes.columns).size() < fewest_columns) {
    return std::nullopt;
  }
  const Matrices left = side(operands[0], axes.rows);
  const EvenParts blocks(left.rows(), most_block_rows);
  Parts parts(machine);
  const int64_t rows_at = parts.take(blocks.largest() * left.stride());
  const Multiplier multiplier(side(operands[1], axes.columns), blocks.largest(), parts);
  const Layout stored = Layout::dense(all.axes(0, all.rank() - op.rank).shape);
  const Elements output =
      result.elements(stored.permuted(axes.batch_then(axes.rows, axes.columns)));
  return Tasks{left.count() * blocks.count, [=, &machine](int64_t task, int thread) {
                 const int64_t matrix = task / blocks.count;
                 const int64_t first = blocks.first(task % blocks.count);
                 const int64_t count = blocks.size(task % blocks.count);
                 float* scratch = machine.scratch[thread].floats;
                 machine.scratch[thread].hold(matrix, [&] { multiplier.pack(matrix, scratch); });
                 left.copy_rows(matrix, first, count, scratch + rows_at);
                 const float* sums = multiplier.multiply(*machine.kernels.tensors,
                                                         scratch + rows_at, count, scratch);
                 multiplier.write(sums, matrix * left.rows() + first, count, output);
               }};
}

Tasks attention_tasks(TensorMachine& machine, const generic::Attention& op,
                      const std::vector<Bound>& operands, const Bound& result) {
  const Matrices queries(operands[0]);
  const EvenParts blocks(queries.rows(), most_block_rows);
  Parts parts(machine);
  const int64_t rows_at = parts.take(blocks.largest() * queries.stride());
  const Multiplier keys(Matrices(operands[1]), blocks.largest(), parts);
  const Multiplier values(Matrices(operands[2]), blocks.largest(), parts);
  const int64_t bias_at = parts.take(keys.sum_stride);
  const auto bias = operands.size() > 3 ? std::optional(operands[3].elements()) : std::nullopt;
  const Elements output = result.elements();
  const auto run = [=, &machine](int64_t task, int thread) {
    const TensorKernels& kernels = *machine.kernels.tensors;
    const int64_t head = task / blocks.count;
    const int64_t first = blocks.first(task % blocks.count);
    const int64_t count = blocks.size(task % blocks.count);
    const int64_t first_row = head * queries.rows() + first;
    const int64_t width = keys.right.rows();
    float* scratch = machine.scratch[thread].floats;
    machine.scratch[thread].hold(head, [&] {
      keys.pack(head, scratch);
      values.pack(head, scratch);
    });
    queries.copy_rows(head, first, count, scratch + rows_at);
    float* scores = keys.multiply(kernels, scratch + rows_at, count, scratch);
    for (int64_t row = 0; row < count; ++row) {
      float* own = scores + row * keys.sum_stride;
      if (bias) {
        bias->read((first_row + row) * width, width, scratch + bias_at);
      }
      turn_into_shares(kernels, {own, width, own, op.scale, bias ? scratch + bias_at : nullptr},
                       op.zeroes_nan);
    }
    values.write(values.multiply(kernels, scores, count, scratch), first_row, count, output);
  };
  return {queries.count() * blocks.count, run};
}

}  // namespace burro::cpu
