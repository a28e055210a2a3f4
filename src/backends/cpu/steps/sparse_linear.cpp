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

constexpr int64_t part_sum_bytes =
    most_group_tokens * ColumnMatrix::panel_task_bands * band_rows * sizeof(float);

class SparseLinearStep final : public Step {
 public:
  SparseLinearStep(Machine& machine, const Node& node, const ops::Linear& op)
      : machine_(machine), input_(machine, op), active_(input_.buffer().capacity) {
    for (size_t index = 0; index < op.projections.size(); ++index) {
      add_projection(op.projections[index], node.outputs[index]);
    }
    for (size_t matrix = 0; matrix < matrices_.size(); ++matrix) {
      add_slice_tasks(matrix);
    }
    machine.workspace.need_shared_scratch(shared_bytes_);
    machine.workspace.need_thread_scratch(ColumnMatrix::scratch_bytes() + 2 * part_sum_bytes);
  }

  void run(const Rows& rows) override {
    for_each_row(machine_.team, rows,
                 [&](int64_t row, int thread) { prepare(row, row - rows.first, thread); });
    const bool skips = should_skip(rows.count);
    if (skips) {
      machine_.team.for_each(std::ssize(slice_tasks_), [&](int64_t task, int thread) {
        multiply_slice(slice_tasks_[task], rows.count, thread);
      });
    }
    const int64_t groups = divide_rounding_up(rows.count, most_group_tokens);
    machine_.team.for_each(groups * std::ssize(parts_), [&](int64_t task, int thread) {
      const int64_t group = task / std::ssize(parts_);
      const int64_t first = rows.count * group / groups;
      const Tokens tokens{first, rows.count * (group + 1) / groups - first, skips};
      finish(parts_[task % parts_.size()], tokens, rows.first, thread);
    });
  }

  std::string details() const override {
    std::string text = " by column";
    for (const ColumnMatrix& matrix : matrices_) {
      const PackedMatrix& packed = matrix.packed();
      text += fmt::format(" {} {}x{}", traits(packed.type()).name, packed.rows(), packed.columns());
    }
    return text;
  }

  Work work(const Rows& rows) const override {
    const double passes = passes_of(rows.count);
    const bool skips = should_skip(rows.count);
    Work total;
    for (const ColumnMatrix& matrix : matrices_) {
      const int64_t elements = matrix.packed().rows() * matrix.packed().columns();
      total += {(skips ? std::min(passes, 1.0) : 1) * byte_size(matrix.packed().type(), elements),
                (skips ? passes : rows.count) * elements};
    }
    return total;
  }

 private:
  struct Projection {
    size_t matrix;  // with an up matrix, that is the next one
    bool has_up;
    BoundEpilogue epilogue;
  };

  // Some outputs of one projection.
  struct Part {
    size_t projection;
    Bands bands;
  };

  struct SliceTask {
    size_t matrix;
    int64_t slice;
    Bands bands;
  };

  struct Tokens {
    int64_t first;
    int64_t count;
    bool have_slice_sums;
  };

  void add_projection(const ops::Projection& op, ValueId output) {
    projections_.push_back({matrices_.size(), op.up_weight != no_value, {machine_, op, output}});
    add_matrix(op.weight);
    if (op.up_weight != no_value) {
      add_matrix(op.up_weight);
    }
    const int64_t bands = matrices_.back().bands();
    for (int64_t first = 0; first < bands; first += ColumnMatrix::panel_task_bands) {
      const int64_t count = std::min(ColumnMatrix::panel_task_bands, bands - first);
      parts_.push_back({projections_.size() - 1, {first, count}});
    }
  }

  void add_matrix(ValueId weight) {
    ColumnMatrix matrix(machine_, weight, shared_bytes_, input_.buffer().capacity);
    if (std::ranges::none_of(matrices_, [&](auto& other) { return matrix.share_inputs(other); })) {
      forms_.push_back(matrix.inputs());
      shared_bytes_ = matrix.inputs().end;
    }
    matrices_.push_back(matrix);
    sum_offsets_.push_back(shared_bytes_);
    shared_bytes_ += byte_size(ElementType::f32, most_skipping_tokens * token_sums(matrix));
  }

  // Whole columns are read fastest, so they are cut only for the kernel's limit or for more
  // threads.
  void add_slice_tasks(size_t index) {
    const ColumnMatrix& matrix = matrices_[index];
    const int64_t wished =
        tasks_per_thread * machine_.team.size() / (matrix.slices() * std::ssize(matrices_));
    const int64_t cuts = std::max(divide_rounding_up(matrix.bands(), most_bands),
                                  std::min(wished, matrix.bands() / fewest_task_bands));
    for (int64_t task = 0; task < matrix.slices() * cuts; ++task) {
      const int64_t first = matrix.bands() * (task % cuts) / cuts;
      const int64_t end = matrix.bands() * (task % cuts + 1) / cuts;
      slice_tasks_.push_back({index, task / cuts, {first, end - first}});
    }
  }

  static int64_t token_sums(const ColumnMatrix& matrix) {
    return matrix.slices() * matrix.bands() * band_rows;
  }

  float* slice_sums(size_t index, int64_t token, int64_t slice, int64_t band) const {
    const ColumnMatrix& matrix = matrices_[index];
    auto* all = reinterpret_cast<float*>(machine_.workspace.shared_scratch() + sum_offsets_[index]);
    return all + token * token_sums(matrix) + (slice * matrix.bands() + band) * band_rows;
  }

  void prepare(int64_t row, int64_t token, int thread) {
    const int64_t width = input_.buffer().width;
    const float* floats = input_.row(row, thread);
    active_[token] = width - std::count(floats, floats + width, 0.0F);
    for (const PreparedInputs& form : forms_) {
      form.prepare(floats, width, form.token(machine_.workspace, token));
    }
  }

  double passes_of(int64_t tokens) const {
    return std::reduce(active_.begin(), active_.begin() + tokens, 0.0) / input_.buffer().width;
  }

  bool should_skip(int64_t tokens) const {
    return tokens <= most_skipping_tokens && passes_of(tokens) <= 1 + token_cost_in_passes * tokens;
  }

  void multiply_slice(const SliceTask& task, int64_t tokens, int thread) const {
    for (int64_t token = 0; token < tokens; ++token) {
      float* sums = slice_sums(task.matrix, token, task.slice, task.bands.first);
      matrices_[task.matrix].multiply_slice(token, task.slice, task.bands, sums, thread);
    }
  }

  // `sums` are [panel][token][panel_rows].
  void add_up_slices(size_t matrix, Bands bands, int64_t tokens, float* sums) const {
    const int64_t rows = bands.count * band_rows;
    for (int64_t token = 0; token < tokens; ++token) {
      float* totals = slice_sums(matrix, token, 0, bands.first);
      for (int64_t slice = 1; slice < matrices_[matrix].slices(); ++slice) {
        std::transform(totals, totals + rows, slice_sums(matrix, token, slice, bands.first), totals,
                       std::plus());
      }
      for (int64_t row = 0; row < rows; row += panel_rows) {
        std::copy_n(totals + row, panel_rows, sums + row * tokens + token * panel_rows);
      }
    }
  }

  // `place` is 0 or 1, for one of two places in the thread's scratch.
  const float* sums_of(size_t matrix, Bands bands, const Tokens& tokens, int place,
                       int thread) const {
    auto* sums = reinterpret_cast<float*>(machine_.workspace.thread_scratch(thread) +
                                          ColumnMatrix::scratch_bytes() + place * part_sum_bytes);
    if (tokens.have_slice_sums) {
      add_up_slices(matrix, bands, tokens.count, sums);
    } else {
      matrices_[matrix].multiply_as_panels(tokens.first, tokens.count, bands, sums, thread);
    }
    return sums;
  }

  void finish(const Part& part, const Tokens& tokens, int64_t first_row, int thread) const {
    const Projection& projection = projections_[part.projection];
    const float* sums = sums_of(projection.matrix, part.bands, tokens, 0, thread);
    const float* up_sums =
        projection.has_up ? sums_of(projection.matrix + 1, part.bands, tokens, 1, thread) : nullptr;
    const Epilogue parts = projection.epilogue.from_row(first_row + tokens.first);
    const int64_t first = part.bands.first * band_rows;
    const int64_t count = std::min(part.bands.count * band_rows,
                                   matrices_[projection.matrix].packed().rows() - first);
    for (int64_t output = 0; output < count; output += panel_rows) {
      const int64_t offset = output * tokens.count;
      machine_.kernels.finish(
          for_panel(parts, first + output, sums + offset, advanced(up_sums, offset), tokens.count));
    }
  }

  Machine& machine_;
  BoundInput input_;
  std::vector<int64_t> active_;  // by token: how many of its inputs are not zero
  std::vector<ColumnMatrix> matrices_;
  std::vector<int64_t> sum_offsets_;  // by matrix, in the shared scratch
  std::vector<PreparedInputs> forms_;
  std::vector<Projection> projections_;
  std::vector<Part> parts_;
  std::vector<SliceTask> slice_tasks_;
  int64_t shared_bytes_ = 0;
};

}  // namespace

StepPointer make_sparse_step(Machine& machine, const Node& node, const ops::Linear& op) {
  return std::make_unique<SparseLinearStep>(machine, node, op);
}

}  // namespace burro::cpu
