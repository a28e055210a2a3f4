#include "platform/cores.hpp"

#include <fmt/core.h>
#include <hwloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "platform/cgroup.hpp"

namespace burro {
namespace {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;
using CpuSet = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

constexpr const char* unknown_processor = "unknown processor";

// The favoured cores of a processor with one design are closer than this to the others.
constexpr double efficiency_core_share = 0.85;

// Decode waits for memory, which about this many cores keep busy. Slower ones beyond them add
// little, and each step would wait for their last task.
constexpr int enough_decode_cores = 4;

// Only packages, cores and hardware threads: finding caches and devices would slow every start.
Topology load_topology() {
  hwloc_topology_t handle = nullptr;
  if (hwloc_topology_init(&handle) != 0) {
    return {nullptr, hwloc_topology_destroy};
  }
  Topology topology(handle, hwloc_topology_destroy);
  hwloc_topology_set_all_types_filter(handle, HWLOC_TYPE_FILTER_KEEP_NONE);
  hwloc_topology_set_type_filter(handle, HWLOC_OBJ_PACKAGE, HWLOC_TYPE_FILTER_KEEP_ALL);
  hwloc_topology_set_type_filter(handle, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
#if defined(__linux__) && defined(__x86_64__)
  // This source moves the thread to every CPU in turn, to learn what Linux has already told.
  hwloc_topology_set_components(handle, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
#endif
  if (hwloc_topology_load(handle) != 0) {
    topology.reset();
  }
  return topology;
}

CpuSet usable_cpus(hwloc_topology_t topology) {
  CpuSet usable(hwloc_bitmap_dup(hwloc_topology_get_allowed_cpuset(topology)), hwloc_bitmap_free);
  const CpuSet affinity(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  if (hwloc_get_cpubind(topology, affinity.get(), HWLOC_CPUBIND_THREAD) == 0) {
    hwloc_bitmap_and(usable.get(), usable.get(), affinity.get());
  }
  return usable;
}

int count_cores_in(hwloc_topology_t topology, hwloc_const_cpuset_t cpus) {
  int count = 0;
  hwloc_obj_t core = nullptr;
  while ((core = hwloc_get_next_obj_covering_cpuset_by_type(topology, cpus, HWLOC_OBJ_CORE,
                                                            core)) != nullptr) {
    ++count;
  }
  return count;
}

std::string find_processor_name(hwloc_topology_t topology) {
  hwloc_obj_t object = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0);
  for (; object != nullptr; object = object->parent) {
    if (const char* model = hwloc_obj_get_info_by_name(object, "CPUModel")) {
      const std::string name = model;
      return name.substr(0, name.find_last_not_of(' ') + 1);
    }
  }
  return unknown_processor;
}

std::vector<int> numbers_in(hwloc_const_cpuset_t cpus) {
  std::vector<int> numbers;
  for (int cpu = hwloc_bitmap_first(cpus); cpu >= 0; cpu = hwloc_bitmap_next(cpus, cpu)) {
    numbers.push_back(cpu);
  }
  return numbers;
}

// What the system does not tell is zero.
struct CoreKind {
  int cores = 0;
  std::vector<int> cpus;
  double capacity = 0;  // some x86 kernels give all cores the same
  double frequency = 0;
  bool is_small = false;

  bool is_much_slower_than(const CoreKind& fastest) const {
    const bool has_only_a_rank = capacity == 0 && frequency == 0;
    return has_only_a_rank || is_small != fastest.is_small ||
           capacity < efficiency_core_share * fastest.capacity ||
           frequency < efficiency_core_share * fastest.frequency;
  }
};

CoreKind read_kind(hwloc_topology_t topology, int index, hwloc_const_cpuset_t cpus) {
  const CpuSet members(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  unsigned count = 0;
  hwloc_info_s* infos = nullptr;
  hwloc_cpukinds_get_info(topology, index, members.get(), nullptr, &count, &infos, 0);
  hwloc_bitmap_and(members.get(), members.get(), cpus);
  CoreKind kind{count_cores_in(topology, members.get()), numbers_in(members.get())};
  for (const hwloc_info_s& info : std::span(infos, count)) {
    const std::string_view name = info.name;
    if (name == "LinuxCapacity") {
      kind.capacity = std::strtod(info.value, nullptr);
    } else if (name == "FrequencyMaxMHz") {
      kind.frequency = std::strtod(info.value, nullptr);
    } else if (name == "CoreType") {
      kind.is_small = std::string_view(info.value) == "IntelAtom";
    }
  }
  return kind;
}

// Fastest first.
std::vector<CoreKind> find_efficiency_kinds(hwloc_topology_t topology, hwloc_const_cpuset_t cpus) {
  std::vector<CoreKind> kinds;
  std::optional<CoreKind> fastest;
  for (int index = hwloc_cpukinds_get_nr(topology, 0) - 1; index >= 0; --index) {
    const CoreKind kind = read_kind(topology, index, cpus);
    if (!fastest) {
      fastest = kind.cores > 0 ? std::optional(kind) : std::nullopt;
    } else if (kind.is_much_slower_than(*fastest)) {
      kinds.push_back(kind);
    }
  }
  return kinds;
}

Cores alike_cores(std::string name, int logical, int physical, std::string reason) {
  return {std::move(name), logical, physical, 0, logical, physical, physical, std::move(reason)};
}

Cores count_with(hwloc_topology_t topology) {
  const CpuSet cpus = usable_cpus(topology);
  const int logical = std::max(hwloc_bitmap_weight(cpus.get()), 1);
  const int physical = count_cores_in(topology, cpus.get());
  const bool is_confined =
      logical < hwloc_bitmap_weight(hwloc_topology_get_complete_cpuset(topology));
  Cores cores = alike_cores(
      find_processor_name(topology), logical, physical > 0 ? physical : logical,
      is_confined ? "one per physical core in the affinity mask" : "one per physical core");
  cores.cpus = numbers_in(cpus.get());
  const std::vector<CoreKind> slower_kinds = find_efficiency_kinds(topology, cpus.get());
  for (const CoreKind& kind : slower_kinds) {
    cores.efficiency += kind.cores;
    cores.efficiency_cpus.insert(cores.efficiency_cpus.end(), kind.cpus.begin(), kind.cpus.end());
  }
  cores.decode_threads -= cores.efficiency;
  for (const CoreKind& kind : slower_kinds) {
    cores.decode_threads += cores.decode_threads < enough_decode_cores ? kind.cores : 0;
  }
  if (cores.decode_threads < cores.default_threads) {
    cores.reason += ", and only the faster ones for decode";
  }
  return cores;
}

Cores count_without_topology() {
  const int online = std::max(static_cast<int>(::sysconf(_SC_NPROCESSORS_ONLN)), 1);
  return alike_cores(unknown_processor, online, online, "one per processor");
}

}  // namespace

Cores detect_cores(const std::filesystem::path& root) {
  const Topology topology = load_topology();
  Cores cores = topology ? count_with(topology.get()) : count_without_topology();
  // Threads beyond the quota are frozen in turns, and the others then wait for them.
  const std::optional<double> quota = cgroup::cpu_quota(root);
  if (quota && *quota < cores.default_threads) {
    cores.reason =
        fmt::format("the cgroup's quota is {:.4g} CPU{}", *quota, *quota == 1 ? "" : "s");
  }
  const int allowed = std::clamp<double>(quota.value_or(max_threads), 1, max_threads);
  for (int* threads : {&cores.most_threads, &cores.default_threads, &cores.decode_threads}) {
    *threads = std::min(*threads, allowed);
  }
  return cores;
}

void skip_topology_plugins() {
  ::setenv("HWLOC_PLUGINS_PATH", "", /*overwrite=*/0);
}

}  // namespace burro
