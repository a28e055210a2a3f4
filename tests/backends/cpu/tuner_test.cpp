#include "backends/cpu/tuner.hpp"

#include <gmock/gmock.h>

#include <array>
#include <random>

namespace burro::cpu {
namespace {

constexpr Tuning start{.prefill_threads = 8, .decode_threads = 8};
constexpr std::array<int64_t, 4> thread_counts{2, 4, 8, 16};

// Decode fills the memory bus with four threads, and suffers from more.
constexpr auto seconds_on_a_laptop = [](const Tuning& tuning, int64_t tokens) {
  if (tokens == 1) {
    const double crowding = 1 + 0.1 * std::abs(tuning.decode_threads - 4);
    return crowding * (tuning.prefetch_bytes == 2560 ? 0.8 : 1);
  }
  const bool is_streamed = tokens <= tuning.streamed_tokens;
  const double unpacking = is_streamed == (tokens <= 8) ? 1 : 1.5;
  return unpacking * (tuning.group_tokens == 64 ? 1 : 2) / tuning.prefill_threads;
};

TEST(Tuner, FindsTheBestOfEachSettingAndReportsTheGain) {
  const TuningResult result = search_tuning(start, thread_counts, seconds_on_a_laptop);
  EXPECT_EQ(result.tuning, (Tuning{.prefetch_bytes = 2560,
                                   .streamed_tokens = 8,
                                   .group_tokens = 64,
                                   .prefill_threads = 16,
                                   .decode_threads = 4}));
  EXPECT_DOUBLE_EQ(result.prefill_gain, 4);
  EXPECT_DOUBLE_EQ(result.decode_gain, 1.4 / 0.8);
}

TEST(Tuner, KeepsTheDefaultsWhenOnlyNoiseAndDriftDiffer) {
  std::mt19937 random(1);
  double drift = 1;
  const auto noisy = [&](const Tuning& /*tuning*/, int64_t /*tokens*/) {
    drift *= 0.995;
    const double hiccup = random() % 10 == 0 ? 2 : 1;
    return drift * hiccup * (1 + static_cast<double>(random() % 40) / 1000);
  };
  EXPECT_EQ(search_tuning(start, thread_counts, noisy).tuning, start);
}

}  // namespace
}  // namespace burro::cpu
