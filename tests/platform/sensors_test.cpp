#include "platform/sensors/sensors.hpp"

#include <gmock/gmock.h>
#include <sched.h>
#include <unistd.h>

#include "platform/frequency_limits.hpp"
#include "platform/thread_team.hpp"
#include "support/errors.hpp"
#include "support/sensor_tree.hpp"

namespace burro {
namespace {

using ::testing::DoubleNear;
using ::testing::Optional;
using testing::SensorTree;

TEST(Sensors, ReadALaptop) {
  const SensorTree tree;
  Sensors sensors(tree.root(), {});
  tree.set(SensorTree::energy, "31000000");
  const Readings readings = sensors.read(2);
  EXPECT_EQ(readings.supply.on_battery, false);
  EXPECT_EQ(readings.supply.percent, 80);
  EXPECT_THAT(readings.watts(), Optional(DoubleNear(15, 1e-9)));
  EXPECT_EQ(readings.megahertz, 2100);
  ASSERT_EQ(readings.temperatures.size(), 1);
  EXPECT_EQ(readings.temperatures[0].degrees, 45);
  EXPECT_EQ(readings.temperatures[0].trip, 90);
}

TEST(Sensors, FindNothingOnABareMachine) {
  const testing::TemporaryFolder empty;
  const Readings readings = Sensors(empty.path(), {}).read(1);
  EXPECT_FALSE(readings.supply.on_battery || readings.watts() || readings.megahertz ||
               readings.load.other_cpus || readings.load.cpu_pressure || readings.load.throttled);
  EXPECT_TRUE(readings.temperatures.empty());
}

TEST(Sensors, BelieveThePlugAndOnlyTheMachinesOwnBattery) {
  const SensorTree tree;
  tree.fill(
      "sys/class/power_supply/mouse",
      {{"type", "Battery"}, {"scope", "Device"}, {"status", "Discharging"}, {"capacity", "2"}});
  tree.set(SensorTree::plug, "0");
  EXPECT_EQ(read_power_supply(tree.root()).on_battery, true);
  tree.set(SensorTree::battery, "Discharging");
  EXPECT_THAT(read_power_supply(tree.root()).watts, Optional(DoubleNear(18, 1e-9)));
  tree.fill("sys/class/power_supply/usb", {{"type", "USB"}, {"online", "2"}});
  EXPECT_EQ(read_power_supply(tree.root()).on_battery, false);
  tree.remove("sys/class/power_supply/usb");
  tree.remove("sys/class/power_supply/BAT0");
  EXPECT_EQ(read_power_supply(tree.root()).on_battery, std::nullopt);
  EXPECT_EQ(read_power_supply(tree.root()).percent, std::nullopt);
}

TEST(Sensors, LeaveOutWhatIsGarbled) {
  const SensorTree tree;
  for (const std::string& text : {std::string(), std::string("hot"), std::string("45000 C"),
                                  std::string("4.5e4"), std::string("-273200"),
                                  std::string("45\0"
                                              "000",
                                              6),
                                  std::string(5000, '9')}) {
    tree.set(SensorTree::heat, text);
    EXPECT_TRUE(read_temperatures(tree.root()).empty()) << text;
  }
  tree.remove(SensorTree::heat);
  std::filesystem::create_directory(tree.root() / SensorTree::heat);
  EXPECT_TRUE(read_temperatures(tree.root()).empty());
}

TEST(Sensors, AskOnlyTheProcessorsMonitors) {
  const SensorTree tree;
  tree.set("sys/class/thermal/thermal_zone0/mode", "disabled");
  tree.fill("sys/class/hwmon/hwmon0", {{"name", "nvme"}, {"temp1_input", "70000"}});
  tree.fill("sys/class/hwmon/hwmon1",
            {{"name", "coretemp"}, {"temp1_input", "61500"}, {"temp1_crit", "100000"}});
  const std::vector<Temperature> all = read_temperatures(tree.root());
  ASSERT_EQ(all.size(), 1);
  EXPECT_EQ(all[0].degrees, 61.5);
  EXPECT_EQ(all[0].trip, 100);
}

TEST(Sensors, PreferTheRealTemperatureToTheOneForTheFans) {
  const SensorTree tree;
  tree.remove("sys/class/thermal");
  tree.fill("sys/class/hwmon/hwmon0", {{"name", "k10temp"},
                                       {"temp1_label", "Tctl"},
                                       {"temp1_input", "87000"},
                                       {"temp2_label", "Tdie"},
                                       {"temp2_input", "60000"}});
  EXPECT_EQ(read_temperatures(tree.root()).at(0).degrees, 60);
}

TEST(Sensors, WorkOutTheChargeOfABatteryThatGivesNoPercentage) {
  const SensorTree tree;
  const std::string battery = "sys/class/power_supply/BAT0";
  tree.remove(battery + "/capacity");
  tree.fill(battery, {{"charge_now", "4100000"}, {"charge_full", "4000000"}});
  EXPECT_EQ(read_power_supply(tree.root()).percent, 100);
  tree.fill(battery, {{"energy_now", "10000000"}, {"energy_full", "40000000"}});
  EXPECT_EQ(read_power_supply(tree.root()).percent, 25);
}

TEST(EnergyMeter, FollowsAWrapAndCountsEachPackageOnce) {
  const SensorTree tree;
  for (const char* zone : {"intel-rapl:0:0", "intel-rapl-mmio:0", "intel-rapl:1"}) {
    tree.fill(std::string("sys/class/powercap/") + zone, {{"energy_uj", "0"}});
  }
  tree.set("sys/class/powercap/intel-rapl:0:0/name", "core");
  tree.set("sys/class/powercap/intel-rapl-mmio:0/name", "package-0");
  tree.set("sys/class/powercap/intel-rapl:1/name", "package-1");
  tree.set(SensorTree::energy, "260000000");
  EnergyMeter meter(tree.root());
  for (const char* zone : {"intel-rapl:0", "intel-rapl:0:0", "intel-rapl-mmio:0", "intel-rapl:1"}) {
    tree.fill(std::string("sys/class/powercap/") + zone, {{"energy_uj", "3000000"}});
  }
  EXPECT_THAT(meter.take_joules(), Optional(DoubleNear(2 + 3 + 3, 1e-9)));
  tree.set(SensorTree::energy, "?");
  EXPECT_EQ(meter.take_joules(), std::nullopt);
  tree.set(SensorTree::energy, "4000000");
  EXPECT_EQ(meter.take_joules(), std::nullopt);
  EXPECT_EQ(meter.take_joules(), 0);
}

TEST(LoadMeter, FindsOtherProgramsPressureAndThrottling) {
  const SensorTree tree;
  tree.set("proc/self/cgroup", "0::/box");
  tree.set("proc/self/mountinfo", "1 0 0:1 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw");
  tree.set("sys/fs/cgroup/box/cpu.max", "100000 100000");
  const auto write_totals = [&](int64_t seconds) {
    const int64_t ticks = seconds * ::sysconf(_SC_CLK_TCK);
    tree.set("proc/stat",
             fmt::format("cpu  9 9 9 9\ncpu0 {0} 0 0 7\ncpu1 {0} 0 0 7\ncpu2 0 0 {1} 7\nctxt 5",
                         ticks, ticks / 2));
    tree.set("proc/pressure/memory",
             fmt::format("some avg10=0.00 avg60=0.00 avg300=0.00 total={}\nfull avg10=0.00 total=0",
                         seconds * 200000));
    tree.set("sys/fs/cgroup/box/cpu.stat",
             fmt::format("nr_periods {}\nnr_throttled {}", seconds * 10, seconds * 4));
  };
  write_totals(100);
  LoadMeter meter(tree.root(), {1, 2});
  meter.take(0);
  write_totals(200);
  const Load load = meter.take(100);
  EXPECT_THAT(load.other_cpus, Optional(DoubleNear(1.5, 0.01)));
  EXPECT_THAT(load.memory_pressure, Optional(DoubleNear(0.2, 1e-9)));
  EXPECT_THAT(load.throttled, Optional(DoubleNear(0.4, 1e-9)));
  EXPECT_EQ(load.cpu_pressure, std::nullopt);
}

// Two threads of other programs may take turns on one CPU while this one has the other.
TEST(LoadMeter, CountsProgramsThatWaitWhenNoCpuIsFree) {
  const SensorTree tree;
  tree.set("proc/self/task/7/stat", "7 (a) S b) R 1");
  tree.set("proc/self/task/8/stat", "8 (burro) S 1");
  tree.set("proc/stat", "cpu0 0 0 0 5\ncpu1 0 0 0 5");
  LoadMeter meter(tree.root(), {0, 1});
  meter.take(0);
  tree.set("proc/stat",
           fmt::format("cpu0 {} 0 0 5\ncpu1 0 0 0 5\nprocs_running 3", ::sysconf(_SC_CLK_TCK)));
  EXPECT_EQ(meter.take(1).other_cpus, 2);
}

TEST(LoadMeter, TakesACpuThatWaitsForTheDiskAsFree) {
  const SensorTree tree;
  tree.set("proc/stat", "cpu0 0 0 0 5 0\ncpu1 0 0 0 5 0");
  LoadMeter meter(tree.root(), {0, 1});
  meter.take(0);
  tree.set("proc/stat", fmt::format("cpu0 {0} 0 0 5 0\ncpu1 0 0 0 5 {0}\nprocs_running 3",
                                    100 * ::sysconf(_SC_CLK_TCK)));
  EXPECT_THAT(meter.take(100).other_cpus, Optional(DoubleNear(1, 0.01)));
}

TEST(FrequencyLimits, DoNotTakeTheKernelsCapForTheMachinesOwnLimit) {
  const SensorTree tree;
  const std::string cooler = "sys/class/thermal/cooling_device0";
  tree.fill("sys/class/thermal/cooling_device1", {{"type", "Fan"}, {"cur_state", "1"}});
  FrequencyLimits limits(tree.root());
  for (const char* type : {"Processor", "cpufreq-cpu0"}) {
    tree.fill(cooler, {{"type", type}, {"cur_state", "2"}});
    tree.set(SensorTree::limit, "2400000");
    limits.set(0.5);
    tree.fill(cooler, {{"cur_state", "0"}});
    tree.set(SensorTree::limit, "3900000");
    limits.set(0.5);
    EXPECT_EQ(tree.get(SensorTree::limit), "2000000");
    limits.set(1);
    EXPECT_EQ(tree.get(SensorTree::limit), "3900000");
  }
}

TEST(FrequencyLimits, LowerNeverRaiseAndRestore) {
  const SensorTree tree;
  {
    FrequencyLimits limits(tree.root());
    EXPECT_THAT([&] { FrequencyLimits second(tree.root()); }, testing::fails_with("another burro"));
    limits.set(0.99);
    EXPECT_EQ(tree.get(SensorTree::limit), "3900000");
    limits.set(0.5);
    EXPECT_EQ(tree.get(SensorTree::limit), "2000000");
    EXPECT_EQ(tree.get(SensorTree::preference), "power");
  }
  EXPECT_EQ(tree.get(SensorTree::limit), "3900000");
  EXPECT_EQ(tree.get(SensorTree::preference), "balance_performance");
}

TEST(FrequencyLimits, RestoreWhatAJournalOfVersionOneHolds) {
  const SensorTree tree;
  tree.set("run/burro-cpufreq-v1", fmt::format("3500000 {0}/{1}\n0 {0}/{2}", tree.root().string(),
                                               SensorTree::limit, SensorTree::plug));
  const FrequencyLimits limits(tree.root());
  EXPECT_EQ(tree.get(SensorTree::limit), "3500000");
  EXPECT_EQ(tree.get(SensorTree::plug), "1");
}

TEST(ThreadPlacement, ConfinesAThreadAndPutsItBack) {
  const auto allowed = [] {
    cpu_set_t mask;
    ::sched_getaffinity(0, sizeof mask, &mask);
    return CPU_COUNT(&mask);
  };
  const int before = allowed();
  const std::array here{::sched_getcpu()};
  {
    const ThreadPlacement placement({here, 0.5});
    EXPECT_EQ(allowed(), 1);
  }
  EXPECT_EQ(allowed(), before);

  ThreadTeam team(2);
  team.place({here});
  std::atomic<int> workers_cpus = 0;
  team.for_each(2, [&](int64_t /*index*/, int thread) {
    while (workers_cpus == 0) {
      workers_cpus += thread == 1 ? allowed() : 0;
    }
  });
  EXPECT_EQ(workers_cpus, 1);
}

}  // namespace
}  // namespace burro
