#include "engine/governor/policy.hpp"

#include <gmock/gmock.h>

#include <random>

#include "engine/governor/bus_search.hpp"

namespace burro {
namespace {

constexpr double interval = 0.4;
constexpr Capacity laptop{.prefill_threads = 8, .decode_threads = 8, .cpus = 8};

struct Rig {
  Decision pass(const Readings& readings, double seconds = interval) {
    for (int sample = 0; sample < std::lround(seconds / interval); ++sample) {
      conditions = advance(conditions, readings, settings, interval);
    }
    return decide(settings, conditions, capacity, workload);
  }

  PowerSettings settings;
  Capacity capacity = laptop;
  Workload workload;
  Conditions conditions;
};

Readings at(double degrees) {
  return {.temperatures = {{"cpu", degrees, 90}}};
}

TEST(Policy, HoldsNothingBackOnAnIdleMachineOrUnderPerformance) {
  const Decision full{.prefill_threads = 8, .decode_threads = 8};
  EXPECT_EQ(Rig().pass({}), full);
  EXPECT_EQ(Rig().pass(at(84), 10), full);
  Readings worst = at(99);
  worst.supply.on_battery = true;
  worst.load = {8, 1, 1, 1};
  EXPECT_EQ(Rig{{PowerMode::performance}}.pass(worst, 10), full);
}

TEST(Policy, SavesAtOnceOnBatteryAndDoesNotFollowALoosePlug) {
  Rig rig;
  for (int sample = 0; sample < 20; ++sample) {
    const Decision decision = rig.pass({.supply = {sample % 3 == 0}});
    ASSERT_EQ(decision.mode, PowerMode::saver);
    ASSERT_EQ(decision.decode_threads, 4);
    ASSERT_FALSE(decision.spins);
  }
  EXPECT_EQ(rig.pass({.supply = {false}}, 1.2).mode, PowerMode::performance);
}

TEST(Policy, SaverPrefersEfficiencyCoresAndBalancedFillsTheBus) {
  const Capacity hybrid{14, 6, 20, 8};
  const Decision saver = Rig{{PowerMode::saver}, hybrid}.pass({});
  EXPECT_TRUE(saver.on_efficiency_cores);
  EXPECT_EQ(saver.prefill_threads, 8);
  const Decision balanced = Rig{{PowerMode::balanced}, hybrid, {3}}.pass({});
  EXPECT_EQ(balanced.prefill_threads, 14);
  EXPECT_EQ(balanced.decode_threads, 3);
}

// A body that heats towards a temperature set by the duty, with a noisy sensor.
TEST(Policy, SettlesJustUnderATemperature) {
  for (const double inertia_seconds : {1.0, 4.0, 10.0}) {
    Rig rig{{.max_degrees = 70}};
    std::mt19937 random;
    double degrees = 40;
    std::vector<double> late;
    for (double time = 0; time < 300; time += interval) {
      const double duty = rig.pass(at(degrees + random() % 100 / 100.0 - 0.5)).duty;
      degrees += (40 + 60 * duty - degrees) * (1 - std::exp(-interval / inertia_seconds));
      late.insert(late.end(), time > 150 ? 1 : 0, degrees);
    }
    EXPECT_LT(std::ranges::max(late), 70.5) << inertia_seconds;
    EXPECT_GT(std::ranges::min(late), 66) << inertia_seconds;
  }
}

TEST(Policy, SettlesJustUnderAWattage) {
  Rig rig{{.max_watts = 15}};
  double watts = 45;
  for (double time = 0; time < 30; time += interval) {
    watts = 5 + 40 * rig.pass({.processor_watts = watts}).duty;
    ASSERT_TRUE(time < 8 || (watts <= 15 && watts > 14)) << watts << " W at " << time;
  }
}

TEST(Policy, StaysCarefulThroughAGarbledSampleAndNotForEver) {
  Rig rig;
  const double duty = rig.pass(at(95), 20).duty;
  EXPECT_EQ(duty, 0.5);
  for (int sample = 0; sample < 10; ++sample) {
    ASSERT_EQ(rig.pass(sample % 2 == 0 ? at(95) : Readings()).duty, duty);
  }
  EXPECT_EQ(rig.pass({}, 1.2).duty, 1);
}

TEST(Policy, YieldsToOtherProgramsWithoutWavering) {
  Rig rig;
  EXPECT_EQ(rig.pass({.load = {2}}, 2).prefill_threads, 6);
  for (int sample = 0; sample < 20; ++sample) {
    ASSERT_EQ(rig.pass({.load = {sample % 2 == 0 ? 1.2 : 2.4}}).prefill_threads, 6);
  }
  EXPECT_EQ(rig.pass({.load = {7.8}}, 2).prefill_threads, 4);
  rig.settings.mode = PowerMode::saver;
  const Decision crowded = rig.pass({.load = {7.8}}, 2);
  EXPECT_EQ(crowded.prefill_threads, 1);
  EXPECT_LT(crowded.duty, 0.25);
  EXPECT_EQ(explain(rig.settings, rig.conditions, laptop),
            "as requested, other programs need the processor");
  EXPECT_EQ(rig.pass({.load = {0}}, 2).duty, 1);
}

TEST(Policy, StopsSpinningWhenThrottledAndFreesMemoryUnderPressure) {
  EXPECT_FALSE(Rig().pass({.load = {.throttled = 0.5}}).spins);
  EXPECT_TRUE(Rig().pass({.load = {.memory_pressure = 0.5}}).frees_spare_memory);
}

TEST(BusSearch, FindsTheFewestThreadsAndLooksAgainInADeepContext) {
  BusSearch search(16);
  const auto settle = [&](int64_t position, int enough) {
    for (int step = 0; step < 100; ++step) {
      const double hiccup = step % 5 == 0 ? 3 : 1;
      search.record(search.threads(), position, hiccup / std::min(search.threads(), enough));
    }
    return search.threads();
  };
  EXPECT_EQ(settle(10, 4), 4);
  EXPECT_EQ(settle(9000, 12), 12);
  EXPECT_EQ(settle(10, 1), 1);
}

}  // namespace
}  // namespace burro
