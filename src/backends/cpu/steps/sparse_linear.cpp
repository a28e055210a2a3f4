// ops::Linear for inputs with many zeros. For a few tokens, the threads share the slices of
// columns, and then add up what they found. For more, each turns some rows into panels and takes
// them whole.

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

#include "backends/cpu/steps/column_matrix.hpp"

namespace burro::cpu {
namespace {

using Bands = ColumnMatrix::Bands;

// Turning columns into panels costs about one skipping pass over all of them, and each token then
// costs this much of one.
constexpr double token_cost_in_passes = 0.125;
constexpr int64_t most_skipping_tokens = 16;

constexpr int64_t tasks_per_thread = 2;
constexpr int64_t fewest_task_bands = 8;

// The outputs that one task finishes.
constexpr int64_t part_bands = 4;
constexpr int64_t part_sum_bytes = most_group_tokens * part_bands * band_rows * sizeof(float);

class SparseLinearStep final : public Step {
 public:
  SparseLinearStep(Machine& machine, const Node& node, const ops::Linear& op)
      : machine_(machine),
        input_(machine.workspace.buffer(op.input)),
        matrix_(machine, op.projections.front().weight, input_.capacity),
        epilogue_(machine, op.projections.front(), node.outputs.front()),
        active_(input_.capacity) {
    machine.workspace.need_shared_scratch(
        matrix_.inputs().end + byte_size(ElementType::f32, most_skipping_tokens * token_sums()));
    machine.workspace.need_thread_scratch(ColumnMatrix::scratch_bytes() + part_sum_bytes);
  }

  void run(const Rows& rows) override {
    for_each_row(machine_.team, rows,
                 [&](int64_t row, int /*thread*/) { prepare(input_.row(row), row - rows.first); });
    const bool skips = should_skip(rows.count);
    if (skips) {
      multiply_slices(rows.count);
    }
    const int64_t groups = divide_rounding_up(rows.count, most_group_tokens);
    const int64_t parts = divide_rounding_up(matrix_.bands(), part_bands);
    machine_.team.for_each(groups * parts, [&](int64_t task, int thread) {
      const int64_t first = rows.count * (task / parts) / groups;
      const int64_t count = rows.count * (task / parts + 1) / groups - first;
      const int64_t band = task % parts * part_bands;
      const Bands bands{band, std::min(part_bands, matrix_.bands() - band)};
      auto* sums = reinterpret_cast<float*>(machine_.workspace.thread_scratch(thread) +
                                            ColumnMatrix::scratch_bytes());
      if (skips) {
        add_up_slices(bands, count, sums);
      } else {
        matrix_.multiply_as_panels(first, count, bands, sums, thread);
      }
      finish(bands, sums, rows.first + first, count);
    });
  }

  std::string details() const override {
    const PackedMatrix& packed = matrix_.packed();
    return fmt::format(" by column {} {}x{}", traits(packed.type()).name, packed.rows(),
                       packed.columns());
  }

  Work work(const Rows& rows) const override {
    const int64_t elements = matrix_.packed().rows() * matrix_.packed().columns();
    const double passes = should_skip(rows.count) ? passes_of(rows.count) : rows.count;
    return {std::min(passes, 1.0) * byte_size(matrix_.packed().type(), elements),
            passes * elements};
  }

 private:
  int64_t token_sums() const { return matrix_.slices() * matrix_.bands() * band_rows; }

  float* slice_sums(int64_t token, int64_t slice, int64_t band) const {
    auto* all =
        reinterpret_cast<float*>(machine_.workspace.shared_scratch() + matrix_.inputs().end);
    return all + token * token_sums() + (slice * matrix_.bands() + band) * band_rows;
  }

  void prepare(const float* row, int64_t token) {
    active_[token] = input_.width - std::count(row, row + input_.width, 0.0F);
    matrix_.inputs().prepare(row, input_.width, matrix_.inputs().token(machine_.workspace, token));
  }

  double passes_of(int64_t tokens) const {
    return std::reduce(active_.begin(), active_.begin() + tokens, 0.0) / input_.width;
  }

  bool should_skip(int64_t tokens) const {
    return tokens <= most_skipping_tokens && passes_of(tokens) <= 1 + token_cost_in_passes * tokens;
  }

  // Whole columns are read fastest, so they are cut only for the kernel's limit or for more
  // threads.
  void multiply_slices(int64_t tokens) const {
    const int64_t bands = matrix_.bands();
    const int64_t wished = tasks_per_thread * machine_.team.size() / matrix_.slices();
    const int64_t cuts = std::max(divide_rounding_up(bands, most_bands),
                                  std::min(wished, bands / fewest_task_bands));
    machine_.team.for_each(matrix_.slices() * cuts, [&](int64_t task, int thread) {
      const int64_t first = bands * (task % cuts) / cuts;
      const Bands own{first, bands * (task % cuts + 1) / cuts - first};
      for (int64_t token = 0; token < tokens; ++token) {
        matrix_.multiply_slice(token, task / cuts, own, slice_sums(token, task / cuts, first),
                               thread);
      }
    });
  }

  // `sums` are [panel][token][panel_rows].
  void add_up_slices(Bands bands, int64_t tokens, float* sums) const {
    const int64_t rows = bands.count * band_rows;
    for (int64_t token = 0; token < tokens; ++token) {
      float* totals = slice_sums(token, 0, bands.first);
      for (int64_t slice = 1; slice < matrix_.slices(); ++slice) {
        std::transform(totals, totals + rows, slice_sums(token, slice, bands.first), totals,
                       std::plus());
      }
      for (int64_t row = 0; row < rows; row += panel_rows) {
        std::copy_n(totals + row, panel_rows, sums + row * tokens + token * panel_rows);
      }
    }
  }

  void finish(Bands bands, const float* sums, int64_t first_row, int64_t tokens) const {
    const Epilogue parts = epilogue_.from_row(first_row);
    const int64_t first = bands.first * band_rows;
    const int64_t count = std::min(bands.count * band_rows, matrix_.packed().rows() - first);
    for (int64_t output = 0; output < count; output += panel_rows) {
      machine_.kernels.finish(
          for_panel(parts, first + output, sums + output * tokens, nullptr, tokens));
    }
  }

  Machine& machine_;
  Buffer input_;
  ColumnMatrix matrix_;
  BoundEpilogue epilogue_;
  std::vector<int64_t> active_;  // by token: how many of its inputs are not zero
};

}  // namespace

StepPointer make_sparse_step(Machine& machine, const Node& node, const ops::Linear& op) {
  return std::make_unique<SparseLinearStep>(machine, node, op);
}

}  // namespace burro::cpu
