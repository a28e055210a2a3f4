#include "tensor/views.hpp"
#include "base/error.hpp"
#include "graph/generic/algebra/order.hpp"

namespace burro::generic {
namespace {

bool repeats_elements(const Layout& layout) {
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape[axis] > 1 && layout.strides[axis] == 0) {
      return true;
    }
  }
  return false;
}

}  // namespace

Shape memory_order(const std::vector<Layout>& layouts) {
  Shape order = stretches(0, layouts.front().rank());
  const auto leader = std::ranges::find_if_not(layouts, repeats_elements);
  if (leader != layouts.end()) {
    std::ranges::stable_sort(order, std::greater(), [&](int64_t axis) {
      return leader->shape[axis] == 1 ? INT64_MAX : std::abs(leader->strides[axis]);
    });
  }
  return order;
}

Term restore_order(const Term& term, const Shape& order) {
  Shape inverse(order.size());
  for (int64_t axis = 0; axis < std::ssize(order); ++axis) {
    inverse[order[axis]] = axis;
  }
  return permute(term, inverse);
}

Shape common_shape(const Shape& left, const Shape& right) {
  const bool is_left_longer = left.size() > right.size();
  Shape shape = is_left_longer ? left : right;
  const Shape& other = is_left_longer ? right : left;
  for (size_t index = 0; index < other.size(); ++index) {
    int64_t& length = shape[shape.size() - other.size() + index];
    if (length == 1) {
      length = other[index];
    } else if (other[index] != 1 && other[index] != length) {
      fail("the shapes {} and {} do not go together", to_string(left), to_string(right));
    }
  }
  return shape;
}

Term dense(const Term& term) {
  if (term.layout.is_dense()) {
    return term;
  }
  return term.builder->add(Assemble{{Layout::dense(term.shape())}}, {term}, term.type,
                           term.shape());
}

Term reshape(const Term& term, const Shape& shape) {
  if (std::optional<Layout> layout = term.layout.reshaped(shape)) {
    return term.seen_as(std::move(*layout));
  }
  return reshape(dense(term), shape);
}

Term broadcast(const Term& term, const Shape& shape) {
  return term.seen_as(term.layout.broadcast(shape));
}

Term permute(const Term& term, const Shape& order) {
  if (!std::ranges::is_permutation(order, stretches(0, term.rank()))) {
    fail("{} is no order for the axes of {}", to_string(order), to_string(term.shape()));
  }
  return term.seen_as(term.layout.permuted(order));
}

Term move_axis(const Term& term, int64_t from, int64_t to) {
  Shape order = stretches(0, term.rank());
  order.erase(order.begin() + term.axis(from));
  order.insert(order.begin() + term.axis(to), term.axis(from));
  return permute(term, order);
}

Term insert_axis(const Term& term, int64_t axis, int64_t length) {
  const int place = term.seen_as(term.layout.with_axis(0, 1)).axis(axis);
  return term.seen_as(term.layout.with_axis(place, length));
}

Term slice(const Term& term, int64_t axis, int64_t first, int64_t count, int64_t step) {
  const int64_t length = term.length(axis);
  const double last = first + (static_cast<double>(count) - 1) * step;
  if (count < 0 || (count > 0 && (first < 0 || first >= length || last < 0 || last >= length))) {
    fail("{} elements from number {} on are not within an axis of length {}", count, first, length);
  }
  return term.seen_as(term.layout.sliced(term.axis(axis), first, count, step));
}

Term at(const Term& term, int64_t axis, int64_t index) {
  return term.seen_as(slice(term, axis, index, 1).layout.without_axis(term.axis(axis)));
}

Term along(const Term& vector, const Term& like, int64_t axis) {
  if (vector.size() == 1) {
    return reshape(vector, {});
  }
  Shape shape(like.rank() - like.axis(axis), 1);
  shape.front() = like.length(axis);
  return reshape(vector, shape);
}

Term positions(const Term& like, int64_t axis) {
  like.builder->check_room(like.length(axis));
  return along(like.builder->integers(stretches(0, like.length(axis))), like, axis);
}

Term drop_axes(const Term& term, const Shape& axes) {
  Shape kept = stretches(0, term.rank());
  for (const int64_t axis : axes) {
    if (term.length(axis) != 1) {
      fail("axis {} of {} cannot be dropped, since its length is not 1", axis,
           to_string(term.shape()));
    }
    std::erase(kept, term.axis(axis));
  }
  return term.seen_as(term.layout.permuted(kept));
}

}  // namespace burro::generic
