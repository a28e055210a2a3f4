#pragma once

#include <filesystem>
#include <string>

namespace burro {

struct Cores {
  std::string processor_name;
  int logical = 1;   // hardware threads that this process may run on
  int physical = 1;  // the cores that they belong to

  // The physical cores or the cgroup's CPU quota, rounded down, whichever is less; at least 1.
  int default_threads = 1;
  std::string reason;  // "one per physical core", "the cgroup's quota is 2.5 CPUs"
};

// `root` is the folder that holds proc/ and sys/, from which the quota is read.
Cores detect_cores(const std::filesystem::path& root = "/");

// Makes detect_cores several times quicker: hwloc's plugins only find devices. It changes the
// environment, so it is for the start of a program, before there are threads.
void skip_topology_plugins();

}  // namespace burro
