#include "tensor/views.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/error.hpp"
#include "tensor/codec.hpp"
#include "tensor/transpose.hpp"

namespace burro {
namespace {

// A view reads no more rows of its source at once, which bounds the scratch of nested views.
constexpr int64_t rows_per_step = 64;

// Calls `visit(done, count, bytes)` for each step of `count` rows, of which `done` came before.
template <class Visitor>
void read_in_steps(const Weight& weight, int64_t first_row, int64_t row_count,
                   const Visitor& visit) {
  std::vector<std::byte> scratch;
  for (int64_t done = 0; done < row_count; done += rows_per_step) {
    const int64_t count = std::min(rows_per_step, row_count - done);
    visit(done, count, weight.read_rows(first_row + done, count, scratch).data());
  }
}

// Calls `visit(position, length)` for each run of consecutive numbers.
template <class Visitor>
void for_each_run(std::span<const int64_t> numbers, const Visitor& visit) {
  size_t start = 0;
  for (size_t end = 1; end <= numbers.size(); ++end) {
    if (end == numbers.size() || numbers[end] != numbers[end - 1] + 1) {
      visit(start, end - start);
      start = end;
    }
  }
}

class ConvertedRows : public RowSource {
 public:
  ConvertedRows(Weight source, ElementType type) : source_(std::move(source)), type_(type) {}

  std::span<const std::byte> read(int64_t first_row, int64_t row_count,
                                  std::vector<std::byte>& scratch) const override {
    const int64_t row_bytes = byte_size(type_, source_.columns());
    scratch.resize(row_count * row_bytes);
    std::vector<float> values(source_.columns());
    const auto convert = [&](int64_t done, int64_t count, const std::byte* rows) {
      for (int64_t row = 0; row < count; ++row) {
        decode(source_.type(), rows + row * source_.row_bytes(), values);
        encode(type_, values, &scratch[(done + row) * row_bytes]);
      }
    };
    read_in_steps(source_, first_row, row_count, convert);
    return scratch;
  }

  void release(int64_t first_row, int64_t row_count) const override {
    source_.release_rows(first_row, row_count);
  }

  std::optional<RowOrigin> origin(int64_t row) const override { return RowOrigin{&source_, row}; }

 private:
  Weight source_;
  ElementType type_;
};

// `Element` is an integer of the size of the source's floats.
template <class Element>
class TransposedRows : public RowSource {
 public:
  explicit TransposedRows(Weight source) : source_(std::move(source)) {}

  std::span<const std::byte> read(int64_t first_row, int64_t row_count,
                                  std::vector<std::byte>& scratch) const override {
    const int64_t row_bytes = source_.rows() * sizeof(Element);
    const int64_t source_row_bytes = source_.row_bytes();
    scratch.resize(row_count * row_bytes);
    const auto copy = [&](int64_t done, int64_t count, const std::byte* rows) {
      transpose<Element>({rows + first_row * sizeof(Element), source_row_bytes}, count, row_count,
                         {&scratch[done * sizeof(Element)], row_bytes});
    };
    read_in_steps(source_, 0, source_.rows(), copy);
    return scratch;
  }

  // Every row needs every page of the source, so those stay until all rows have been released.
  void release(int64_t /*first_row*/, int64_t row_count) const override {
    const int64_t before = released_rows_.fetch_add(row_count);
    if ((before + row_count) / source_.columns() > before / source_.columns()) {
      source_.release_rows(0, source_.rows());
    }
  }

 private:
  Weight source_;
  mutable std::atomic<int64_t> released_rows_ = 0;
};

class ReorderedRows : public RowSource {
 public:
  ReorderedRows(Weight source, std::vector<int64_t> order)
      : source_(std::move(source)), order_(std::move(order)) {}

  std::span<const std::byte> read(int64_t first_row, int64_t row_count,
                                  std::vector<std::byte>& scratch) const override {
    const std::span<const int64_t> wanted = std::span(order_).subspan(first_row, row_count);
    const auto is_gap = [](int64_t row, int64_t next) { return next != row + 1; };
    if (std::adjacent_find(wanted.begin(), wanted.end(), is_gap) == wanted.end()) {
      return source_.read_rows(wanted.front(), row_count, scratch);
    }
    const int64_t row_bytes = source_.row_bytes();
    scratch.resize(row_count * row_bytes);
    for_each_run(wanted, [&](int64_t position, int64_t length) {
      const auto copy = [&](int64_t done, int64_t count, const std::byte* rows) {
        std::copy_n(rows, count * row_bytes, &scratch[(position + done) * row_bytes]);
      };
      read_in_steps(source_, wanted[position], length, copy);
    });
    return scratch;
  }

  void release(int64_t first_row, int64_t row_count) const override {
    std::vector<int64_t> rows(order_.begin() + first_row, order_.begin() + first_row + row_count);
    std::sort(rows.begin(), rows.end());
    for_each_run(rows, [&](int64_t position, int64_t length) {
      source_.release_rows(rows[position], length);
    });
  }

  std::optional<RowOrigin> origin(int64_t row) const override {
    return RowOrigin{&source_, order_[row]};
  }

 private:
  Weight source_;
  std::vector<int64_t> order_;
};

class ReorderedColumns : public RowSource {
 public:
  ReorderedColumns(Weight source, std::vector<int64_t> order)
      : source_(std::move(source)), order_(std::move(order)) {}

  std::span<const std::byte> read(int64_t first_row, int64_t row_count,
                                  std::vector<std::byte>& scratch) const override {
    const int64_t element_bytes = traits(source_.type()).block_bytes;
    scratch.resize(row_count * order_.size() * element_bytes);
    std::byte* next = scratch.data();
    const auto reorder = [&](int64_t /*done*/, int64_t count, const std::byte* row) {
      for (; count > 0; --count, row += source_.row_bytes()) {
        for (const int64_t column : order_) {
          next = std::copy_n(row + column * element_bytes, element_bytes, next);
        }
      }
    };
    read_in_steps(source_, first_row, row_count, reorder);
    return scratch;
  }

  void release(int64_t first_row, int64_t row_count) const override {
    source_.release_rows(first_row, row_count);
  }

 private:
  Weight source_;
  std::vector<int64_t> order_;
};

[[noreturn]] void refuse(const Weight& weight, std::string_view change) {
  fail("tensor {} is {} {}, which cannot be {}", weight.name(), traits(weight.type()).name,
       to_string(weight.shape()), change);
}

void check_order(const Weight& weight, const std::vector<int64_t>& order, int64_t length) {
  for (const int64_t index : order) {
    if (index < 0 || index >= length) {
      fail("tensor {} {} has no entry {}", weight.name(), to_string(weight.shape()), index);
    }
  }
}

bool can_decode(ElementType type) {
  return is_float(type) || is_quantized(type);
}

}  // namespace

Weight converted(const Weight& weight, ElementType type) {
  if (weight.type() == type) {
    return weight;
  }
  if (!can_decode(weight.type()) || !can_encode(type)) {
    refuse(weight, fmt::format("converted to {}", traits(type).name));
  }
  return {weight.name(), type, weight.shape(), std::make_shared<ConvertedRows>(weight, type)};
}

Weight transposed(const Weight& weight) {
  if (weight.shape().size() != 2 || !is_float(weight.type())) {
    refuse(weight, "transposed");
  }
  std::shared_ptr<const RowSource> source;
  if (weight.type() == ElementType::f32) {
    source = std::make_shared<TransposedRows<uint32_t>>(weight);
  } else {
    source = std::make_shared<TransposedRows<uint16_t>>(weight);
  }
  return {weight.name(), weight.type(), {weight.columns(), weight.rows()}, std::move(source)};
}

Weight reordered(const Weight& weight, std::vector<int64_t> order) {
  if (weight.shape().size() == 1) {
    return reordered_columns(weight, std::move(order));
  }
  if (weight.shape().size() != 2) {
    refuse(weight, "reordered");
  }
  check_order(weight, order, weight.rows());
  const Shape shape{std::ssize(order), weight.columns()};
  return {weight.name(), weight.type(), shape,
          std::make_shared<ReorderedRows>(weight, std::move(order))};
}

Weight reordered_columns(const Weight& weight, std::vector<int64_t> order) {
  if (weight.shape().empty() || !is_float(weight.type())) {
    refuse(weight, "reordered");
  }
  check_order(weight, order, weight.columns());
  Shape shape = weight.shape();
  shape.back() = std::ssize(order);
  return {weight.name(), weight.type(), std::move(shape),
          std::make_shared<ReorderedColumns>(weight, std::move(order))};
}

std::vector<int64_t> stretches(int64_t first, int64_t length, int64_t count, int64_t stride) {
  std::vector<int64_t> indices(length * count);
  for (int64_t index = 0; index < std::ssize(indices); ++index) {
    indices[index] = first + index / length * stride + index % length;
  }
  return indices;
}

}  // namespace burro
