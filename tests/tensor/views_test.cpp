#include "tensor/views.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "support/errors.hpp"
#include "tensor/codec.hpp"

namespace burro {
namespace {

using ::testing::ElementsAre;
using testing::fails_with;
using ::testing::IsEmpty;
using ::testing::Pair;

// Holds 0, 1, 2 and so on, up to what every float type can count to.
Weight counting(const Shape& shape) {
  std::vector<float> values(element_count(shape));
  for (size_t index = 0; index < values.size(); ++index) {
    values[index] = index % 251;
  }
  return Weight::from_floats("w", shape, values);
}

std::vector<float> rows_of(const Weight& weight, int64_t first, int64_t count) {
  std::vector<std::byte> scratch;
  std::vector<float> values(count * weight.columns());
  decode(weight.type(), weight.read_rows(first, count, scratch).data(), values);
  return values;
}

// Computes rows of 32 zeros, and records how it is used.
struct RecordingRows : RowSource {
  std::span<const std::byte> read(int64_t /*first_row*/, int64_t row_count,
                                  std::vector<std::byte>& scratch) const override {
    largest_read = std::max(largest_read, row_count);
    scratch.assign(byte_size(ElementType::f32, row_count * 32), std::byte{0});
    return scratch;
  }

  void release(int64_t first_row, int64_t row_count) const override {
    released.emplace_back(first_row, row_count);
  }

  mutable int64_t largest_read = 0;
  mutable std::vector<std::pair<int64_t, int64_t>> released;
};

class RecordedViews : public ::testing::Test {
 protected:
  const std::shared_ptr<RecordingRows> source = std::make_shared<RecordingRows>();
  const Weight weight{"w", ElementType::f32, {1024, 32}, source};
};

TEST(Views, ConvertedEncodesTheRowsAskedFor) {
  const Weight weight = counting({150, 64});
  std::vector<std::byte> expected(byte_size(ElementType::q4_0, 140 * 64));
  encode(ElementType::q4_0, rows_of(weight, 7, 140), expected.data());
  std::vector<std::byte> scratch;
  const auto rows = converted(weight, ElementType::q4_0).read_rows(7, 140, scratch);
  EXPECT_EQ(std::vector(rows.begin(), rows.end()), expected);
  EXPECT_EQ(converted(weight, ElementType::f32).identity(), weight.identity());
}

TEST(Views, TransposedExchangesRowsAndColumns) {
  const std::vector<float> original = counting({131, 45}).to_floats();
  for (const ElementType type : {ElementType::f32, ElementType::f16, ElementType::bf16}) {
    const Weight view = transposed(converted(counting({131, 45}), type));
    ASSERT_EQ(view.shape(), (Shape{45, 131}));
    const std::vector<float> values = rows_of(view, 5, 19);
    for (size_t index = 0; index < values.size(); ++index) {
      ASSERT_EQ(values[index], original[index % 131 * 45 + 5 + index / 131]);
    }
  }
}

TEST(Views, ReorderedPicksRowsOrElements) {
  const Weight matrix = reordered(counting({4, 2}), {3, 0, 1, 1, 2});
  EXPECT_EQ(matrix.shape(), (Shape{5, 2}));
  EXPECT_THAT(matrix.to_floats(), ElementsAre(6, 7, 0, 1, 2, 3, 2, 3, 4, 5));
  EXPECT_THAT(rows_of(matrix, 1, 2), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(reordered(converted(counting({4}), ElementType::f16), {2, 0, 3}).to_floats(),
              ElementsAre(2, 0, 3));
}

TEST(Views, RefuseWhatTheyCannotCompute) {
  const Weight quantized = converted(counting({2, 32}), ElementType::q8_0);
  EXPECT_THAT(
      [] {
        converted(counting({2, 576}), ElementType::q4_k);
      },
      fails_with("tensor w", "Q4_K", "576", "256"));
  EXPECT_THAT([] { converted(counting({2}), ElementType::i32); }, fails_with("I32"));
  EXPECT_THAT([&] { transposed(quantized); }, fails_with("Q8_0", "transposed"));
  EXPECT_THAT([] { reordered(counting({2, 2, 2}), {0}); }, fails_with("reordered"));
  EXPECT_THAT([&] { reordered(quantized, {2}); }, fails_with("no entry 2"));
}

TEST_F(RecordedViews, NestedViewsReadAFewRowsAtATime) {
  std::vector<int64_t> order(1024);
  std::iota(order.begin(), order.end(), 0);
  std::swap(order.front(), order.back());
  converted(weight, ElementType::q8_0).to_floats();
  reordered(weight, order).to_floats();
  converted(transposed(reordered(weight, order)), ElementType::f16).to_floats();
  EXPECT_EQ(source->largest_read, 64);
}

TEST_F(RecordedViews, ReleaseReachesTheRowsBehindAView) {
  converted(reordered(weight, {0, 6, 4, 5, 9}), ElementType::f16).release_rows(1, 4);
  EXPECT_THAT(source->released, ElementsAre(Pair(4, 3), Pair(9, 1)));
}

TEST_F(RecordedViews, TransposedReleasesOnceAllItsRowsAreReleased) {
  const Weight view = transposed(weight);
  view.release_rows(16, 16);
  EXPECT_THAT(source->released, IsEmpty());
  view.release_rows(0, 16);
  EXPECT_THAT(source->released, ElementsAre(Pair(0, 1024)));
}

}  // namespace
}  // namespace burro
