#include <cstdlib>

#include "kernel_test.hpp"
#include "support/errors.hpp"
#include "support/scoped_variable.hpp"

namespace burro::cpu {
namespace {

TEST(InstructionSet, CanBeForcedButOnlyToOneThatRuns) {
  const std::string slowest(supported_instruction_sets().back());
  const testing::ScopedVariable forced("BURRO_ISA", slowest);
  EXPECT_EQ(chosen_instruction_set(), slowest);
  const testing::ScopedVariable unknown("BURRO_ISA", "mmx");
  EXPECT_THAT(chosen_instruction_set, testing::fails_with("mmx", slowest));
}

TEST(InstructionSet, IsTheBestOfAnEmulatedProcessor) {
  const char* expected = std::getenv("EXPECTED_ISA");
  if (expected == nullptr) {
    GTEST_SKIP() << "the processor is not known";
  }
  EXPECT_EQ(supported_instruction_sets().front(), expected);
}

}  // namespace
}  // namespace burro::cpu
