#include "formats/npy.hpp"

#include <stdexcept>
#include <string>
#include <string_view>

#include "base/arithmetic.hpp"
#include "base/error.hpp"

namespace burro {
namespace {

constexpr std::string_view magic_and_version{"\x93NUMPY\x01\x00", 8};
constexpr int64_t data_alignment = 64;

// A Python dictionary, padded so that the values after it are aligned.
std::string header_for(ElementType type, const Shape& shape) {
  const auto* code =
      std::ranges::find(npy_types, type, [](const auto& entry) { return entry.first; });
  std::string text =
      fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': (", code->second);
  for (const int64_t size : shape) {
    text += fmt::format("{}, ", size);
  }
  text += ")}";
  const int64_t preamble = magic_and_version.size() + sizeof(uint16_t);
  text.resize(round_up(preamble + std::ssize(text) + 1, data_alignment) - preamble, ' ');
  text.back() = '\n';
  return text;
}

void write_header(AtomicFile& file, ElementType type, const Shape& shape) {
  const std::string description = header_for(type, shape);
  const auto length = static_cast<uint16_t>(description.size());
  file.write(magic_and_version);
  file.write(std::as_bytes(std::span(&length, 1)));
  file.write(description);
}

}  // namespace

void write_npy(const std::filesystem::path& path, const ArrayView& array) {
  if (array.type == ElementType::bf16) {
    return write_npy(path, Array(ElementType::f32, array).view());
  }
  AtomicFile file(path);
  write_header(file, array.type, array.shape);
  file.write(array.bytes());
  file.commit();
}

NpyWriter::NpyWriter(const std::filesystem::path& path, const Shape& shape)
    : file_(path), missing_values_(element_count(shape)) {
  write_header(file_, ElementType::f32, shape);
}

void NpyWriter::write(std::span<const float> values) {
  file_.write(std::as_bytes(values));
  missing_values_ -= std::ssize(values);
}

void NpyWriter::commit() {
  if (missing_values_ != 0) {
    throw std::logic_error("the values written to a NumPy file do not match its shape");
  }
  file_.commit();
}

}  // namespace burro
