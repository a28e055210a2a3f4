#include "platform/thread_team.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <ctime>
#include <limits>
#include <thread>
#include <vector>

#include "support/errors.hpp"

namespace burro {
namespace {

using namespace std::chrono_literals;

TEST(ThreadTeam, RunsEveryIndexOnceAndNeverSharesAThreadNumber) {
  for (const int threads : {1, 2, 3, 8}) {
    ThreadTeam team(threads);
    std::vector<std::atomic<int>> busy(threads);
    for (int count = 0; count < 300; ++count) {
      std::vector<int> runs(count);
      team.for_each(count, [&](int64_t index, int thread) {
        EXPECT_EQ(++busy.at(thread), 1);
        ++runs.at(index);
        --busy[thread];
      });
      ASSERT_THAT(runs, ::testing::Each(1));
    }
  }
}

TEST(ThreadTeam, OthersTakeTheShareOfAStuckThread) {
  constexpr int count = 20;
  ThreadTeam team(2);
  std::atomic<int> finished = 0;
  team.for_each(count, [&](int64_t index, int /*thread*/) {
    while (index == 0 && finished < count - 1) {
      std::this_thread::yield();
    }
    ++finished;
  });
  EXPECT_EQ(finished, count);
}

TEST(ThreadTeam, UsesOnlyAsManyThreadsAsItIsTold) {
  ThreadTeam team(4);
  for (const int threads : {2, 4, 1, 3}) {
    team.use(threads);
    std::atomic<int> seen = 0;
    team.for_each(16, [&](int64_t /*index*/, int thread) {
      seen |= 1 << thread;
      while (seen < (1 << threads) - 1) {
        std::this_thread::yield();
      }
      std::this_thread::sleep_for(1ms);
    });
    EXPECT_EQ(seen, (1 << threads) - 1);
  }
}

TEST(ThreadTeam, PassesOnAnErrorAndStaysUsable) {
  ThreadTeam team(3);
  const auto failing = [&] {
    team.for_each(50, [](int64_t index, int /*thread*/) {
      if (index == 49) {
        fail("task {}", index);
      }
    });
  };
  EXPECT_THAT(failing, testing::fails_with("task 49"));
  std::atomic<int> runs = 0;
  team.for_each(10, [&](int64_t /*index*/, int /*thread*/) { ++runs; });
  EXPECT_EQ(runs, 10);
}

TEST(ThreadTeam, SleepsWhenIdle) {
  ThreadTeam team(3);
  team.for_each(10, [](int64_t /*index*/, int /*thread*/) {});
  std::this_thread::sleep_for(50ms);
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(200ms);
  EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 50);
}

TEST(ThreadTeam, FlushesDenormalsInTasksOnly) {
  volatile float smallest_normal = std::numeric_limits<float>::min();
  ThreadTeam team(2);
  std::vector<float> halves(100, 1);
  team.for_each(100, [&](int64_t index, int /*thread*/) { halves[index] = smallest_normal / 2; });
  EXPECT_THAT(halves, ::testing::Each(0.0F));
  EXPECT_GT(smallest_normal / 2, 0);
}

}  // namespace
}  // namespace burro
