#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace burro {

constexpr int max_threads = 1024;

struct Cores {
  std::string processor_name;
  int logical = 1;     // hardware threads that this process may run on
  int physical = 1;    // the cores that they belong to
  int efficiency = 0;  // those of them that are much slower than the fastest

  // None of these exceeds the cgroup's CPU quota, rounded down, and each is at least 1.
  int most_threads = 1;     // one per hardware thread
  int default_threads = 1;  // one per core
  int decode_threads = 1;   // without the efficiency cores, if the others are enough
  std::string reason;       // "one per physical core", "the cgroup's quota is 2.5 CPUs"

  // The system's numbers for the hardware threads, in order. Empty if they are not known.
  std::vector<int> cpus;
  std::vector<int> efficiency_cpus;
};

// `root` is the folder that holds proc/ and sys/, from which the quota is read.
Cores detect_cores(const std::filesystem::path& root = "/");

// Makes detect_cores several times quicker: hwloc's plugins only find devices. It changes the
// environment, so it is for the start of a program, before there are threads.
void skip_topology_plugins();

}  // namespace burro
