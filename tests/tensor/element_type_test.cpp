#include "tensor/element_type.hpp"

#include <gtest/gtest.h>

namespace burro {
namespace {

TEST(ElementType, TheTableIsInTheOrderOfTheEnum) {
  for (const TypeTraits& entry : all_element_types()) {
    EXPECT_EQ(traits(entry.type).name, entry.name);
  }
}

TEST(ElementType, IsFoundByItsWholeNameInAnyCase) {
  EXPECT_EQ(find_element_type("q4_K"), ElementType::q4_k);
  EXPECT_EQ(find_element_type("BF16"), ElementType::bf16);
  EXPECT_EQ(find_element_type("q4"), std::nullopt);
  EXPECT_EQ(find_element_type("q4_k_m"), std::nullopt);
}

TEST(ElementType, SizesCountWholeBlocks) {
  static_assert(byte_size(ElementType::q6_k, 512) == 420);
  EXPECT_EQ(byte_size(ElementType::f16, int64_t{1} << 40), int64_t{1} << 41);
}

}  // namespace
}  // namespace burro
