#include "tensor/transpose.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace burro {
namespace {

// Odd strides leave the rows unaligned, and gaps between them that must stay as they are.
template <class Element>
void expect_transposed(int rows, int columns) {
  constexpr int64_t size = sizeof(Element);
  const int64_t source_stride = columns * size + 1;
  const int64_t target_stride = rows * size + 3;
  std::vector<std::byte> source(rows * source_stride);
  std::mt19937 random(1);
  std::ranges::generate(source, [&] { return static_cast<std::byte>(random()); });
  std::vector<std::byte> target(columns * target_stride, std::byte{1});
  std::vector<std::byte> expected = target;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      std::copy_n(&source[row * source_stride + column * size], size,
                  &expected[column * target_stride + row * size]);
    }
  }
  transpose<Element>({source.data(), source_stride}, rows, columns, {target.data(), target_stride});
  EXPECT_EQ(target, expected) << rows << " by " << columns << " of " << size << " bytes";
}

TEST(TransposeTest, MovesEveryElementOfWholeSquaresAndOfTheEdges) {
  for (const int rows : {1, 3, 4, 8, 15, 16}) {
    for (const int columns : {1, 7, 8, 17, 24}) {
      expect_transposed<uint16_t>(rows, columns);
      expect_transposed<float>(rows, columns);
    }
  }
}

}  // namespace
}  // namespace burro
