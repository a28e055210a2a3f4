#include "tensor/weight.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "base/error.hpp"
#include "tensor/codec.hpp"

namespace burro {
namespace {

int64_t columns_of(const Shape& shape) {
  return shape.empty() ? 1 : shape.back();
}

class FileRows : public RowSource {
 public:
  FileRows(std::shared_ptr<const MappedFile> file, int64_t offset, int64_t row_bytes)
      : file_(std::move(file)), offset_(offset), row_bytes_(row_bytes) {}

  std::span<const std::byte> read(int64_t first_row, int64_t row_count,
                                  std::vector<std::byte>& /*scratch*/) const override {
    return range(first_row, row_count);
  }

  void release(int64_t first_row, int64_t row_count) const override {
    file_->release(range(first_row, row_count));
  }

 private:
  std::span<const std::byte> range(int64_t first_row, int64_t row_count) const {
    return file_->bytes().subspan(offset_ + first_row * row_bytes_, row_count * row_bytes_);
  }

  std::shared_ptr<const MappedFile> file_;
  int64_t offset_;
  int64_t row_bytes_;
};

class OwnedRows : public RowSource {
 public:
  OwnedRows(std::vector<std::byte> bytes, int64_t row_bytes)
      : bytes_(std::move(bytes)), row_bytes_(row_bytes) {}

  std::span<const std::byte> read(int64_t first_row, int64_t row_count,
                                  std::vector<std::byte>& /*scratch*/) const override {
    return std::span(bytes_).subspan(first_row * row_bytes_, row_count * row_bytes_);
  }

  void release(int64_t /*first_row*/, int64_t /*row_count*/) const override {}

 private:
  std::vector<std::byte> bytes_;
  int64_t row_bytes_;
};

void check_rows(const Weight& weight, int64_t first_row, int64_t row_count) {
  if (first_row < 0 || row_count < 0 || row_count > weight.rows() - first_row) {
    throw std::out_of_range(fmt::format("{} rows from row {} are outside tensor {} {}", row_count,
                                        first_row, weight.name(), to_string(weight.shape())));
  }
}

}  // namespace

int64_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

std::string to_string(const Shape& shape) {
  return fmt::format("[{}]", fmt::join(shape, ", "));
}

Weight::Weight(std::string name, ElementType type, Shape shape,
               std::shared_ptr<const RowSource> source)
    : name_(std::move(name)), type_(type), shape_(std::move(shape)), source_(std::move(source)) {
  if (columns() % traits(type_).block_elements != 0) {
    fail("tensor {} cannot be {}: its rows have {} values, which is not a multiple of {}", name_,
         traits(type_).name, columns(), traits(type_).block_elements);
  }
}

Weight Weight::from_file(std::string name, ElementType type, Shape shape,
                         std::shared_ptr<const MappedFile> file, int64_t offset) {
  const int64_t bytes = byte_size(type, element_count(shape));
  if (offset < 0 || bytes > std::ssize(file->bytes()) - offset) {
    fail("{} is truncated: it ends before the end of tensor {}; download it again",
         file->path().string(), name);
  }
  const int64_t row_bytes = byte_size(type, columns_of(shape));
  return {std::move(name), type, std::move(shape),
          std::make_shared<FileRows>(std::move(file), offset, row_bytes)};
}

Weight Weight::from_bytes(std::string name, ElementType type, Shape shape,
                          std::vector<std::byte> bytes) {
  if (std::ssize(bytes) != byte_size(type, element_count(shape))) {
    fail("tensor {} has {} bytes, which is wrong for {} {}", name, bytes.size(), traits(type).name,
         to_string(shape));
  }
  const int64_t row_bytes = byte_size(type, columns_of(shape));
  return {std::move(name), type, std::move(shape),
          std::make_shared<OwnedRows>(std::move(bytes), row_bytes)};
}

Weight Weight::from_floats(std::string name, Shape shape, std::span<const float> values) {
  const std::span<const std::byte> bytes = std::as_bytes(values);
  return from_bytes(std::move(name), ElementType::f32, std::move(shape),
                    {bytes.begin(), bytes.end()});
}

int64_t Weight::columns() const {
  return columns_of(shape_);
}

int64_t Weight::rows() const {
  const auto end = shape_.empty() ? shape_.end() : shape_.end() - 1;
  return std::accumulate(shape_.begin(), end, int64_t{1}, std::multiplies());
}

int64_t Weight::row_bytes() const {
  return byte_size(type_, columns());
}

int64_t Weight::bytes() const {
  return rows() * row_bytes();
}

std::span<const std::byte> Weight::read_rows(int64_t first_row, int64_t row_count,
                                             std::vector<std::byte>& scratch) const {
  check_rows(*this, first_row, row_count);
  if (row_count == 0 || columns() == 0) {
    return {};
  }
  return source_->read(first_row, row_count, scratch);
}

void Weight::release_rows(int64_t first_row, int64_t row_count) const {
  check_rows(*this, first_row, row_count);
  if (row_count > 0) {
    source_->release(first_row, row_count);
  }
}

std::vector<float> Weight::to_floats() const {
  if (!is_float(type_) && !is_quantized(type_)) {
    fail("tensor {} is {}, but a float or quantized type is needed", name_, traits(type_).name);
  }
  std::vector<float> values(element_count(shape_));
  std::vector<std::byte> scratch;
  decode(type_, read_rows(0, rows(), scratch).data(), values);
  return values;
}

}  // namespace burro
