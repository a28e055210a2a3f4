#include "formats/fp8.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "tensor/codec.hpp"

namespace burro {
namespace {

constexpr ElementType result_type = ElementType::f32;

int64_t matrix_rows(const Weight& codes) {
  return codes.shape()[codes.shape().size() - 2];
}

class ScaledRows : public RowSource {
 public:
  ScaledRows(Weight codes, Weight scales, ScaleBlock block)
      : codes_(std::move(codes)), scales_(std::move(scales)), block_(block) {}

  std::span<const std::byte> read(int64_t first_row, int64_t row_count,
                                  std::vector<std::byte>& scratch) const override {
    const int64_t row_bytes = byte_size(result_type, codes_.columns());
    scratch.resize(row_count * row_bytes);
    std::vector<std::byte> code_scratch;
    std::vector<float> values(codes_.columns());
    for (int64_t row = 0; row < row_count; ++row) {
      decode(codes_.type(), codes_.read_rows(first_row + row, 1, code_scratch).data(), values);
      scale(values, scales_of_row(first_row + row));
      encode(result_type, values, &scratch[row * row_bytes]);
    }
    return scratch;
  }

  void release(int64_t first_row, int64_t row_count) const override {
    codes_.release_rows(first_row, row_count);
  }

 private:
  const float* scales_of_row(int64_t row) const {
    std::call_once(are_scales_read_, [this] { scale_values_ = scales_.to_floats(); });
    if (scale_values_.size() == 1) {
      return scale_values_.data();
    }
    const int64_t rows = matrix_rows(codes_);
    const int64_t band =
        row / rows * divide_rounding_up(rows, block_.rows) + row % rows / block_.rows;
    return &scale_values_[band * divide_rounding_up(codes_.columns(), block_.columns)];
  }

  void scale(std::span<float> values, const float* scales) const {
    while (!values.empty()) {
      const int64_t count = std::min<int64_t>(block_.columns, std::ssize(values));
      const float factor = *scales++;
      for (float& value : values.first(count)) {
        value *= factor;
      }
      values = values.subspan(count);
    }
  }

  Weight codes_;
  Weight scales_;
  ScaleBlock block_;
  mutable std::once_flag are_scales_read_;
  mutable std::vector<float> scale_values_;
};

Shape without_trailing_ones(Shape shape) {
  while (!shape.empty() && shape.back() == 1) {
    shape.pop_back();
  }
  return shape;
}

bool has_one_scale_for_each(ScaleBlock block, const Weight& codes, const Weight& scales) {
  Shape shape = codes.shape();
  shape.back() = divide_rounding_up(codes.columns(), block.columns);
  shape[shape.size() - 2] = divide_rounding_up(matrix_rows(codes), block.rows);
  return without_trailing_ones(shape) == without_trailing_ones(scales.shape());
}

std::optional<ScaleBlock> find_block(const Weight& codes, const Weight& scales,
                                     std::optional<ScaleBlock> stated) {
  if (codes.shape().size() < 2 || codes.bytes() == 0 || !is_float(scales.type())) {
    return std::nullopt;
  }
  const ScaleBlock row{1, codes.columns()};
  const ScaleBlock matrix{matrix_rows(codes), codes.columns()};
  for (const ScaleBlock block : {stated.value_or(matrix), row, matrix}) {
    if (has_one_scale_for_each(block, codes, scales)) {
      return block;
    }
  }
  return element_count(scales.shape()) == 1 ? std::optional(matrix) : std::nullopt;
}

}  // namespace

Weight scaled_fp8(const Weight& codes, const Weight& scales, std::optional<ScaleBlock> block) {
  block = find_block(codes, scales, block);
  if (!block) {
    fail(
        "tensor {} is {} {}, which is not a float for each block, row or matrix of {} {}; check "
        "weight_block_size in config.json",
        scales.name(), traits(scales.type()).name, to_string(scales.shape()), codes.name(),
        to_string(codes.shape()));
  }
  return {codes.name(), result_type, codes.shape(),
          std::make_shared<ScaledRows>(codes, scales, *block)};
}

}  // namespace burro
