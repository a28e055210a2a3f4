#include <gmock/gmock.h>
#include <hwloc.h>

#include <string>
#include <vector>

#include "platform/cores.hpp"
#include "support/scoped_variable.hpp"
#include "support/temporary_folder.hpp"

namespace burro::testing {
namespace {

struct Kind {
  const char* cpus;
  std::string fact;
  std::string value;
};

// The efficiency cores, and the threads for prefill and for decode.
using Counts = std::array<int, 3>;

// Of a synthetic machine. Only the CPUs in `allowed` may be used.
Counts count(const char* shape, std::vector<Kind> kinds, const char* allowed = "0-") {
  hwloc_topology_t topology = nullptr;
  hwloc_topology_init(&topology);
  hwloc_topology_set_synthetic(topology, shape);
  hwloc_topology_load(topology);
  hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
  for (Kind& kind : kinds) {
    hwloc_bitmap_list_sscanf(cpus, kind.cpus);
    hwloc_info_s info{kind.fact.data(), kind.value.data()};
    const int rank = static_cast<int>(&kinds.back() - &kind);
    EXPECT_EQ(hwloc_cpukinds_register(topology, cpus, rank, 1, &info, 0), 0);
  }
  hwloc_bitmap_list_sscanf(cpus, allowed);
  EXPECT_EQ(hwloc_topology_restrict(topology, cpus, 0), 0);
  const TemporaryFolder folder;
  const std::string file = folder.path() / "machine.xml";
  EXPECT_EQ(hwloc_topology_export_xml(topology, file.c_str(), 0), 0);
  hwloc_bitmap_free(cpus);
  hwloc_topology_destroy(topology);

  const ScopedVariable machine("HWLOC_XMLFILE", file);
  const Cores cores = detect_cores(folder.path());
  return {cores.efficiency, cores.default_threads, cores.decode_threads};
}

constexpr const char* frequency = "FrequencyMaxMHz";
constexpr const char* capacity = "LinuxCapacity";

TEST(CoreKinds, DecodeLeavesOutEfficiencyCores) {
  // Six cores with two hardware threads, and eight with one.
  EXPECT_EQ(count("core:14 pu:2", {{"0-11", frequency, "4700"}, {"12-27", frequency, "3500"}},
                  "0-12,14,16,18,20,22,24,26"),
            (Counts{8, 14, 6}));
  EXPECT_EQ(count("core:8 pu:1", {{"4-7", capacity, "1024"}, {"0-3", capacity, "414"}}),
            (Counts{4, 8, 4}));
  EXPECT_EQ(
      count("core:8 pu:1", {{"0-3", "CoreType", "IntelCore"}, {"4-7", "CoreType", "IntelAtom"}}),
      (Counts{4, 8, 4}));
}

TEST(CoreKinds, TheFrequencyCountsWhereEveryCoreHasTheSameCapacity) {
  EXPECT_EQ(count("core:8 pu:1", {{"0-3", frequency, "4700"},
                                  {"0-3", capacity, "1024"},
                                  {"4-7", frequency, "3500"},
                                  {"4-7", capacity, "1024"}}),
            (Counts{4, 8, 4}));
}

TEST(CoreKinds, DecodeTakesTheNextKindWhenTheFastestIsTooFew) {
  EXPECT_EQ(
      count("core:12 pu:1",
            {{"0-1", frequency, "4900"}, {"2-9", frequency, "3800"}, {"10-11", frequency, "2100"}}),
      (Counts{10, 12, 10}));
}

TEST(CoreKinds, FavouredCoresAreNoKindOfTheirOwn) {
  EXPECT_EQ(count("core:10 pu:2", {{"0-7", frequency, "5200"}, {"8-19", frequency, "5000"}}),
            (Counts{0, 10, 10}));
}

TEST(CoreKinds, TheFastestCoresAllowedAreThePerformanceCores) {
  EXPECT_EQ(count("core:12 pu:1", {{"0-5", capacity, "1024"}, {"6-11", capacity, "400"}}, "6-11"),
            (Counts{0, 6, 6}));
}

}  // namespace
}  // namespace burro::testing
