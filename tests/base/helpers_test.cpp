#include <gmock/gmock.h>

#include "base/arithmetic.hpp"
#include "base/function_ref.hpp"
#include "base/letters.hpp"
#include "base/log.hpp"
#include "base/units.hpp"
#include "support/errors.hpp"

namespace burro::testing {
namespace {

TEST(Arithmetic, RoundsUp) {
  EXPECT_EQ(divide_rounding_up(0, 16), 0);
  EXPECT_EQ(divide_rounding_up(17, 16), 2);
  EXPECT_EQ(round_up(16, 16), 16);
  EXPECT_EQ(round_up((int64_t{1} << 40) + 1, 16), (int64_t{1} << 40) + 16);
}

TEST(Units, ChoosesTheLargestThatFits) {
  EXPECT_EQ(format_bytes(1023), "1023 B");
  EXPECT_EQ(format_bytes(1024), "1.0 KiB");
  EXPECT_EQ(format_bytes(int64_t{3} << 29), "1.5 GiB");
  EXPECT_EQ(format_bytes(int64_t{1} << 50), "1024.0 TiB");
}

TEST(Errors, AddTheSystemsReason) {
  const auto run_out_of_space = [] {
    errno = ENOSPC;
    fail_with_errno("cannot write {}", "out.gguf");
  };
  EXPECT_THAT(run_out_of_space, fails_with("cannot write out.gguf: No space left on device"));
}

TEST(FunctionRef, CallsTheBorrowedCallable) {
  int total = 0;
  const auto add = [&](int amount) { return total += amount; };
  const FunctionRef<int(int)> reference = add;
  reference(2);
  EXPECT_EQ(reference(3), 5);
}

TEST(Log, DropsWhatIsBelowItsLevel) {
  ::testing::internal::CaptureStderr();
  log::debug("hidden");
  log::info("{} threads", 2);
  log::set_level(log::Level::warning);
  log::info("hidden");
  log::warn("low on {}", "memory");
  log::set_level(log::Level::silent);
  log::warn("hidden");
  log::set_level(log::Level::info);
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "2 threads\nwarning: low on memory\n");
}

TEST(Log, ShowsControlCharactersAsEscapes) {
  ::testing::internal::CaptureStderr();
  log::warn("{} is odd", "caf\u00E9\x1B[2J\r\n\u009B\xFF");
  EXPECT_EQ(::testing::internal::GetCapturedStderr(),
            "warning: caf\u00E9\\x1b[2J\\r\\n\\x9b\uFFFD is odd\n");
}

TEST(Letters, ChangeCaseOnlyInAscii) {
  EXPECT_EQ(in_capitals("q4_K\u00E9"), "Q4_K\u00E9");
  EXPECT_EQ(in_lower_case("Q4_k\u00C9"), "q4_k\u00C9");
}

}  // namespace
}  // namespace burro::testing
