#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

// The limits that Linux control groups, version 1 or 2, put on this process. Each is the tightest
// among its own group and the parents it can see. `root` is the folder that holds proc/ and sys/.
namespace burro::cgroup {

// In CPUs: 2.5 is 250 ms of processor time in every 100 ms.
std::optional<double> cpu_quota(const std::filesystem::path& root);

// The group that sets it.
std::optional<std::filesystem::path> cpu_quota_folder(const std::filesystem::path& root);

struct MemoryRoom {
  int64_t limit;
  int64_t left;  // cached files count as free, since the kernel drops them under pressure
};

std::optional<MemoryRoom> memory_room(const std::filesystem::path& root);

}  // namespace burro::cgroup
