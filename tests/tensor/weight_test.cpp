#include "tensor/weight.hpp"

#include <gtest/gtest.h>

#include "support/errors.hpp"
#include "support/temporary_folder.hpp"

namespace burro {
namespace {

using testing::fails_with;

TEST(Weight, HasRowsAlongItsLastDimension) {
  const Weight weight("w", ElementType::q8_0, {2, 3, 64}, nullptr);
  EXPECT_EQ(weight.rows(), 6);
  EXPECT_EQ(weight.columns(), 64);
  EXPECT_EQ(weight.row_bytes(), 68);
  EXPECT_EQ(weight.bytes(), 408);
  EXPECT_EQ(to_string(weight.shape()), "[2, 3, 64]");
}

TEST(Weight, MayBeAScalarOrEmpty) {
  EXPECT_EQ(Weight::from_floats("w", {}, std::vector{5.0F}).to_floats(), std::vector{5.0F});
  EXPECT_TRUE(Weight::from_floats("w", {3, 0}, {}).to_floats().empty());
}

TEST(Weight, ReadsAFileInPlaceEvenAfterRelease) {
  const testing::TemporaryFolder folder;
  const auto file = std::make_shared<MappedFile>(folder.write("data", "xabcdef"));
  const Weight weight = Weight::from_file("w", ElementType::u8, {3, 2}, file, 1);
  weight.release_rows(0, 3);
  std::vector<std::byte> scratch;
  const std::span<const std::byte> rows = weight.read_rows(1, 2, scratch);
  EXPECT_EQ(rows.data(), &file->bytes()[3]);
  EXPECT_EQ(rows.size(), 4);
  EXPECT_EQ(rows[0], std::byte{'c'});
  EXPECT_THROW(weight.read_rows(2, 2, scratch), std::out_of_range);
  EXPECT_THAT(
      [&] {
        Weight::from_file("w", ElementType::u8, {3, 2}, file, 2);
      },
      fails_with("data", "truncated"));
}

TEST(Weight, OnlyCopiesShareAnIdentity) {
  const std::vector<Weight> copies(2, Weight::from_floats("w", {1}, std::vector{1.0F}));
  EXPECT_EQ(copies[0].identity(), copies[1].identity());
  EXPECT_NE(copies[0].identity(), Weight::from_floats("w", {1}, std::vector{1.0F}).identity());
}

TEST(Weight, RefusesWhatDoesNotFitItsType) {
  EXPECT_THAT([] { Weight::from_floats("w", {2}, std::vector{1.0F}); }, fails_with("4 bytes"));
  EXPECT_THAT([] { Weight::from_bytes("w", ElementType::u8, {1}, {std::byte{1}}).to_floats(); },
              fails_with("tensor w is U8"));
}

}  // namespace
}  // namespace burro
