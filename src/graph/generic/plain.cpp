#include "graph/generic/plain.hpp"

#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <stdexcept>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "graph/generic/reduction.hpp"

namespace burro::generic {
namespace {

constexpr int64_t chunk = 1024;

using Operands = std::vector<Bound>;

template <class Wide>
Wide element_at(const Elements& elements, int64_t index, int64_t shift = 0) {
  Wide value;
  elements.read(index, 1, &value, shift);
  return value;
}

int64_t shift_for(const Take& op, int64_t index) {
  if (index < -op.length || index >= op.length) {
    fail("the index {} is outside an axis of length {}", index, op.length);
  }
  return (index < 0 ? index + op.length : index) * op.stride;
}

template <class Wide>
Tasks tasks_for(const Map& op, const Operands& operands, const Elements& result) {
  std::vector<Elements> sources;
  for (const Bound& operand : operands) {
    sources.push_back(operand.elements());
  }
  return in_ranges(result.size(), 1, [=](int64_t first, int64_t count) {
    std::array<std::array<Wide, chunk>, most_arguments> buffers;
    std::array<const Wide*, most_arguments> arguments{};
    for (int64_t start = first; start < first + count; start += chunk) {
      const int64_t length = std::min(chunk, first + count - start);
      for (size_t index = 0; index < sources.size(); ++index) {
        arguments[index] = sources[index].find(start, length, buffers[index].data());
      }
      apply(op.function, arguments.data(), length, buffers[0].data());
      result.write(start, length, buffers[0].data());
    }
  });
}

// Neighbours with one index, such as the row of an embedding, are read at once.
template <class Wide>
Tasks tasks_for(const Take& op, const Operands& operands, const Elements& result) {
  const Elements source = operands[0].elements();
  const Elements indices = operands[1].elements();
  return in_ranges(result.size(), 1, [=](int64_t first, int64_t count) {
    std::array<int64_t, chunk> chosen;
    std::array<Wide, chunk> values;
    for (int64_t start = first; start < first + count; start += chunk) {
      const int64_t length = std::min(chunk, first + count - start);
      indices.read(start, length, chosen.data());
      for (int64_t begin = 0, end = 0; begin < length; begin = end) {
        while (end < length && chosen[end] == chosen[begin]) {
          ++end;
        }
        source.read(start + begin, end - begin, &values[begin], shift_for(op, chosen[begin]));
      }
      result.write(start, length, values.data());
    }
  });
}

template <class Wide>
Tasks tasks_for(const Accumulate& /*op*/, const Operands& operands, const Elements& result) {
  const Elements source = operands[0].elements();
  const int64_t width = operands[0].layout.shape.back();
  return in_ranges(result.size() / width, width, [=](int64_t first, int64_t count) {
    Wide sum = 0;
    for (int64_t index = first * width; index < (first + count) * width; ++index) {
      const Wide earlier = index % width == 0 ? 0 : sum;
      const Wide value = element_at<Wide>(source, index);
      apply(Function::add, std::array{&earlier, &value}.data(), 1, &sum);
      result.write(index, 1, &sum);
    }
  });
}

// One task, since two updates may meet in one place.
template <class Wide>
Tasks put_tasks(const Put& op, const Operands& operands, const Bound& result) {
  const Elements source = operands[0].elements();
  const Elements indices = operands[1].elements();
  const Elements updates = operands[2].elements();
  const Elements whole = result.elements();
  const Elements places = result.elements(op.places);
  return {1, [=](int64_t /*task*/, int /*thread*/) {
            copy_elements(source, whole, 0, whole.size());
            for (int64_t index = 0; index < updates.size(); ++index) {
              const int64_t shift = shift_for(op.indexing, element_at<int64_t>(indices, index));
              const Wide update = element_at<Wide>(updates, index);
              const Wide earlier = element_at<Wide>(places, index, shift);
              Wide value;
              apply(op.function, std::array{&update, &earlier}.data(), 1, &value);
              places.write(index, 1, &value, shift);
            }
          }};
}

// A NaN is the largest, so that the order is a total one.
template <class Wide>
Tasks sort_tasks(const Sort& op, const Bound& operand, const Bound& result) {
  const Elements source = operand.elements();
  const int64_t width = operand.layout.shape.back();
  auto* all = reinterpret_cast<int64_t*>(const_cast<std::byte*>(result.memory));
  return in_ranges(source.size() / width, width, [=](int64_t first, int64_t count) {
    for (int64_t row = first; row < first + count; ++row) {
      const auto key = [&](int64_t index) {
        const Wide value = element_at<Wide>(source, row * width + index);
        return std::isnan(value) ? std::pair<bool, Wide>(true, 0) : std::pair(false, value);
      };
      const std::span order(all + row * width, width);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::sort(order, [&](int64_t left, int64_t right) {
        return std::pair(key(op.descending ? right : left), left) <
               std::pair(key(op.descending ? left : right), right);
      });
    }
  });
}

// The operands' elements are numbered one after another.
Tasks assemble_tasks(const Assemble& op, const Operands& operands, const Bound& result) {
  std::vector<std::pair<Elements, Elements>> copies;
  for (size_t index = 0; index < operands.size(); ++index) {
    copies.emplace_back(operands[index].elements(), result.elements(op.places[index]));
  }
  return in_ranges(result.layout.size(), 1, [=](int64_t first, int64_t count) {
    for (const auto& [source, target] : copies) {
      const int64_t length = std::clamp<int64_t>(source.size() - first, 0, count);
      copy_elements(source, target, first, length);
      first = std::max<int64_t>(first - source.size(), 0);
      count -= length;
    }
  });
}

template <class Wide, class Op>
Tasks dispatch(const Op& op, const Operands& operands, const Bound& result) {
  if constexpr (std::is_same_v<Op, Reduce>) {
    return reduction_tasks(op, operands, result);
  } else if constexpr (std::is_same_v<Op, Assemble>) {
    return assemble_tasks(op, operands, result);
  } else if constexpr (std::is_same_v<Op, Put>) {
    return put_tasks<Wide>(op, operands, result);
  } else if constexpr (std::is_same_v<Op, Sort>) {
    return sort_tasks<Wide>(op, operands.front(), result);
  } else if constexpr (requires { tasks_for<Wide>(op, operands, result.elements()); }) {
    return tasks_for<Wide>(op, operands, result.elements());
  } else {
    throw std::logic_error("a fused op has no plain form");
  }
}

}  // namespace

Tasks plain_tasks(const TensorOp::Kind& kind, const Operands& operands, const Bound& result) {
  if (result.layout.size() == 0) {
    return {};
  }
  // The first operand of `select` is its condition.
  const Bound& typical = std::holds_alternative<Map>(kind) ? operands.back() : operands.front();
  return with_wide_type(typical.type, [&]<class Wide>() {
    return std::visit([&](const auto& op) { return dispatch<Wide>(op, operands, result); }, kind);
  });
}

}  // namespace burro::generic
