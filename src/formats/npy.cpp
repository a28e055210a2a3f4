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
std::string describe(const Shape& shape) {
  std::string text = "{'descr': '<f4', 'fortran_order': False, 'shape': (";
  for (const int64_t size : shape) {
    text += fmt::format("{}, ", size);
  }
  text += ")}";
  const int64_t preamble = magic_and_version.size() + sizeof(uint16_t);
  text.resize(round_up(preamble + std::ssize(text) + 1, data_alignment) - preamble, ' ');
  text.back() = '\n';
  return text;
}

}  // namespace

NpyWriter::NpyWriter(const std::filesystem::path& path, const Shape& shape)
    : file_(path), missing_values_(element_count(shape)) {
  const std::string description = describe(shape);
  const auto length = static_cast<uint16_t>(description.size());
  file_.write(magic_and_version);
  file_.write(std::as_bytes(std::span(&length, 1)));
  file_.write(description);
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
