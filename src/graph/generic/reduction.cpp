#include "graph/generic/reduction.hpp"

#include <array>
#include <limits>

#include "base/arithmetic.hpp"

namespace burro::generic {
namespace {

constexpr int64_t reduction_chunk = 512;

// Shorter stretches than this are not worth a vector loop.
constexpr int64_t short_stretch = 16;

// Longer sums of floats are made in double precision.
constexpr int64_t longest_float_sum = 64;

template <class Wide>
Wide neutral_element(Function function, ElementType type) {
  using Limits = std::numeric_limits<Wide>;
  switch (function) {
    case Function::multiply:
      return 1;
    case Function::minimum:
      return Limits::has_infinity ? Limits::infinity() : highest_value(type);
    case Function::maximum:
      return Limits::has_infinity ? -Limits::infinity() : lowest_value(type);
    default:
      return 0;
  }
}

// A vector runs either `along` the reduced axes of one result, or across neighbouring results.
template <class Wide>
class Reduction {
 public:
  Reduction(const Reduce& op, const std::vector<Bound>& operands, const Bound& result, bool along)
      : op_(op), result_(result.elements()) {
    for (const Bound& operand : operands) {
      const int kept_rank = operand.layout.rank() - op.rank;
      const Layout kept = operand.layout.axes(0, kept_rank);
      Layout reduced = operand.layout.axes(kept_rank, operand.layout.rank());
      reduced.offset = 0;
      depth_ = reduced.size();
      sources_.push_back(
          {operand.elements(along ? reduced : kept), (along ? kept : reduced).merged()});
    }
  }

  void run_along(int64_t first, int64_t count) const {
    for (int64_t index = first; index < first + count; ++index) {
      Chunk totals = start(std::clamp<int64_t>(depth_, 1, reduction_chunk));
      for (int64_t done = 0; done < depth_; done += reduction_chunk) {
        include(index, done, std::min(reduction_chunk, depth_ - done), totals);
      }
      for (int64_t left = std::min(depth_, reduction_chunk); left > 1; left -= left / 2) {
        combine(op_.function, totals.data(), &totals[left - left / 2], left / 2, totals.data());
      }
      finish(index, 1, totals);
    }
  }

  void run_across(int64_t first, int64_t count) const {
    Chunk totals = start(count);
    for (int64_t step = 0; step < depth_; ++step) {
      include(step, first, count, totals);
    }
    finish(first, count, totals);
  }

 private:
  using Chunk = std::array<Wide, reduction_chunk>;

  struct Source {
    Elements inner;
    Layout outer;
  };

  static void combine(Function function, const Wide* left, const Wide* right, int64_t count,
                      Wide* result) {
    apply(function, std::array{left, right}.data(), count, result);
  }

  Chunk start(int64_t count) const {
    Chunk totals;
    std::fill_n(totals.begin(), count, neutral_element<Wide>(op_.function, result_.type()));
    return totals;
  }

  void include(int64_t outer, int64_t first, int64_t count, Chunk& totals) const {
    const auto find = [&](const Source& source, Chunk& buffer) {
      return source.inner.find(first, count, buffer.data(), source.outer.offset_of(outer));
    };
    Chunk buffer;
    const Wide* terms = find(sources_.front(), buffer);
    if (sources_.size() > 1) {
      Chunk other;
      combine(Function::multiply, terms, find(sources_.back(), other), count, buffer.data());
      terms = buffer.data();
    }
    combine(op_.function, totals.data(), terms, count, totals.data());
  }

  void finish(int64_t first, int64_t count, Chunk& totals) const {
    if (op_.averages) {
      Chunk depths;
      std::fill_n(depths.begin(), count, static_cast<Wide>(depth_));
      combine(Function::divide, totals.data(), depths.data(), count, totals.data());
    }
    result_.write(first, count, totals.data());
  }

  Reduce op_;
  Elements result_;
  std::vector<Source> sources_;
  int64_t depth_ = 0;
};

}  // namespace

Tasks reduction_tasks(const Reduce& op, const std::vector<Bound>& operands, const Bound& result) {
  const Layout& layout = operands.front().layout;
  const Layout reduced = layout.axes(layout.rank() - op.rank, layout.rank()).merged();
  const int64_t depth = reduced.size();
  const int64_t results = result.layout.size();
  const bool along = results < short_stretch ||
                     (reduced.strides.back() == 1 && reduced.shape.back() >= short_stretch);
  const bool needs_double =
      is_float(result.type) && op.function == Function::add && depth > longest_float_sum;
  return with_wide_type(needs_double ? ElementType::f64 : result.type, [&]<class Wide>() -> Tasks {
    const Reduction<Wide> reduction(op, operands, result, along);
    if (along) {
      return in_ranges(results, depth,
                       [=](int64_t first, int64_t count) { reduction.run_along(first, count); });
    }
    return {divide_rounding_up(results, reduction_chunk), [=](int64_t task, int /*thread*/) {
              reduction.run_across(task * reduction_chunk,
                                   std::min(reduction_chunk, results - task * reduction_chunk));
            }};
  });
}

}  // namespace burro::generic
