#include "formats/mxfp4.hpp"

#include <utility>

#include "base/error.hpp"

namespace burro {
namespace {

constexpr TypeTraits mxfp4 = traits(ElementType::mxfp4);
constexpr int code_bytes = mxfp4.block_elements / 2;

// In the source, byte i holds values 2i and 2i + 1. In a block, it holds values i and i + 16.
void regroup_nibbles(const std::byte* __restrict source, std::byte* __restrict block) {
  constexpr std::byte low{0x0F};
  for (int64_t pair = 0; pair < code_bytes / 2; ++pair) {
    const std::byte early = source[pair];
    const std::byte late = source[pair + code_bytes / 2];
    block[2 * pair] = (early & low) | late << 4;
    block[2 * pair + 1] = early >> 4 | (late & ~low);
  }
}

class JoinedRows : public RowSource {
 public:
  JoinedRows(Weight codes, Weight exponents)
      : codes_(std::move(codes)), exponents_(std::move(exponents)) {}

  std::span<const std::byte> read(int64_t first_row, int64_t row_count,
                                  std::vector<std::byte>& scratch) const override {
    const int64_t block_count = row_count * row_blocks();
    std::vector<std::byte> code_scratch;
    std::vector<std::byte> exponent_scratch;
    const auto codes = codes_.read_rows(first_row * row_blocks(), block_count, code_scratch);
    const auto exponents = exponents_.read_rows(first_row, row_count, exponent_scratch);
    scratch.resize(block_count * mxfp4.block_bytes);
    for (int64_t index = 0; index < block_count; ++index) {
      std::byte* block = &scratch[index * mxfp4.block_bytes];
      block[0] = exponents[index];
      regroup_nibbles(&codes[index * code_bytes], block + 1);
    }
    return scratch;
  }

  void release(int64_t first_row, int64_t row_count) const override {
    codes_.release_rows(first_row * row_blocks(), row_count * row_blocks());
    exponents_.release_rows(first_row, row_count);
  }

 private:
  int64_t row_blocks() const { return exponents_.columns(); }

  Weight codes_;
  Weight exponents_;
};

}  // namespace

Weight joined_mxfp4(std::string name, const Weight& codes, const Weight& exponents) {
  Shape shape = exponents.shape();
  Shape code_shape = shape;
  code_shape.push_back(code_bytes);
  if (codes.type() != ElementType::u8 || exponents.type() != ElementType::u8 || shape.empty() ||
      codes.shape() != code_shape) {
    fail("tensors {} ({} {}) and {} ({} {}) are not MXFP4's U8 [..., N, {}] and U8 [..., N]",
         codes.name(), traits(codes.type()).name, to_string(codes.shape()), exponents.name(),
         traits(exponents.type()).name, to_string(shape), code_bytes);
  }
  shape.back() *= mxfp4.block_elements;
  return {std::move(name), mxfp4.type, std::move(shape),
          std::make_shared<JoinedRows>(codes, exponents)};
}

}  // namespace burro
