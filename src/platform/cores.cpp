#include "platform/cores.hpp"

#include <fmt/core.h>
#include <hwloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <optional>

#include "platform/cgroup.hpp"

namespace burro {
namespace {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;
using CpuSet = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

constexpr const char* unknown_processor = "unknown processor";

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

Cores count_with(hwloc_topology_t topology) {
  const CpuSet cpus = usable_cpus(topology);
  const int logical = std::max(hwloc_bitmap_weight(cpus.get()), 1);
  const int cores = count_cores_in(topology, cpus.get());
  const int physical = cores > 0 ? cores : logical;
  const bool is_confined =
      logical < hwloc_bitmap_weight(hwloc_topology_get_complete_cpuset(topology));
  return {find_processor_name(topology), logical, physical, physical,
          is_confined ? "one per physical core in the affinity mask" : "one per physical core"};
}

Cores count_without_topology() {
  const int online = std::max(static_cast<int>(::sysconf(_SC_NPROCESSORS_ONLN)), 1);
  return {unknown_processor, online, online, online, "one per processor"};
}

}  // namespace

Cores detect_cores(const std::filesystem::path& root) {
  const Topology topology = load_topology();
  Cores cores = topology ? count_with(topology.get()) : count_without_topology();
  // Threads beyond the quota are frozen in turns, and the others then wait for them.
  const std::optional<double> quota = cgroup::cpu_quota(root);
  if (quota && *quota < cores.default_threads) {
    cores.default_threads = std::max(static_cast<int>(*quota), 1);
    cores.reason =
        fmt::format("the cgroup's quota is {:.4g} CPU{}", *quota, *quota == 1 ? "" : "s");
  }
  return cores;
}

void skip_topology_plugins() {
  ::setenv("HWLOC_PLUGINS_PATH", "", /*overwrite=*/0);
}

}  // namespace burro
