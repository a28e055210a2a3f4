#include "platform/cgroup.hpp"

#include <algorithm>
#include <charconv>
#include <string>
#include <string_view>
#include <vector>

#include "platform/kernel_files.hpp"

namespace burro::cgroup {
namespace {

namespace fs = std::filesystem;
using kernel_files::read_entry;
using kernel_files::read_lines;
using kernel_files::read_number;
using kernel_files::split;

struct Membership {
  int version = 2;
  fs::path group;
};

struct Mount {
  fs::path top_group;  // the group that appears at `folder`; in a container, often its own
  fs::path folder;
};

struct Hierarchy {
  int version;
  std::vector<fs::path> folders;  // from the outermost visible group to this process's own
};

bool is_listed(std::string_view name, const std::string& comma_separated) {
  const std::vector<std::string> names = split(comma_separated, ',');
  return std::find(names.begin(), names.end(), name) != names.end();
}

// Lines read "id:controllers:group". Version 2 names no controllers, and has those left over.
Membership find_membership(const fs::path& root, std::string_view controller) {
  Membership unified;
  for (const std::string& line : read_lines(root / "proc/self/cgroup")) {
    const std::vector<std::string> fields = split(line, ':');
    if (fields.size() < 3) {
      continue;
    }
    const std::string group = line.substr(fields[0].size() + fields[1].size() + 2);
    if (is_listed(controller, fields[1])) {
      return {1, group};
    }
    if (fields[1].empty()) {
      unified.group = group;
    }
  }
  return unified;
}

// mountinfo writes a space or a backslash as a backslash and three octal digits.
std::string unescaped(std::string text) {
  constexpr size_t escape_length = 4;
  constexpr int octal = 8;
  for (size_t at = 0; at + escape_length <= text.size(); ++at) {
    if (text[at] == '\\') {
      uint8_t code = 0;
      std::from_chars(text.data() + at + 1, text.data() + at + escape_length, code, octal);
      text.replace(at, escape_length, 1, static_cast<char>(code));
    }
  }
  return text;
}

// Lines read "id parent device top folder flags [tags...] - type source options".
std::vector<Mount> find_mounts(const fs::path& root, int version, std::string_view controller) {
  constexpr size_t top_field = 3;
  constexpr size_t folder_field = 4;
  constexpr size_t least_fields = 10;
  std::vector<Mount> mounts;
  for (const std::string& line : read_lines(root / "proc/self/mountinfo")) {
    const std::vector<std::string> fields = split(line, ' ');
    if (fields.size() < least_fields) {
      continue;
    }
    const std::string& type = fields[fields.size() - 3];
    const bool matches =
        version == 2 ? type == "cgroup2" : type == "cgroup" && is_listed(controller, fields.back());
    if (matches) {
      const fs::path folder = root / fs::path(unescaped(fields[folder_field])).relative_path();
      // A later mount in the same place hides the earlier one.
      std::erase_if(mounts, [&](const Mount& earlier) { return earlier.folder == folder; });
      mounts.push_back({unescaped(fields[top_field]), folder});
    }
  }
  return mounts;
}

// None if the group lies outside the mount.
std::vector<fs::path> folders_down_to(const fs::path& group, const Mount& mount) {
  const fs::path steps = group.lexically_relative(mount.top_group);
  if (steps.empty() || *steps.begin() == "..") {
    return {};
  }
  std::vector<fs::path> folders{mount.folder};
  for (const fs::path& step : steps == "." ? fs::path() : steps) {
    folders.push_back(folders.back() / step);
  }
  return folders;
}

Hierarchy find_hierarchy(const fs::path& root, std::string_view controller) {
  const Membership membership = find_membership(root, controller);
  const std::vector<Mount> mounts = find_mounts(root, membership.version, controller);
  Hierarchy hierarchy{membership.version, {}};
  for (const Mount& mount : mounts) {
    std::vector<fs::path> folders = folders_down_to(membership.group, mount);
    if (folders.size() > hierarchy.folders.size()) {
      hierarchy.folders = std::move(folders);
    }
  }
  // A group that no mount shows, as seen from another namespace, leaves only the top.
  if (hierarchy.folders.empty() && !mounts.empty()) {
    hierarchy.folders = {mounts.front().folder};
  }
  return hierarchy;
}

std::optional<double> quota_of(const fs::path& folder, int version) {
  const auto quota = read_number(folder / (version == 2 ? "cpu.max" : "cpu.cfs_quota_us"));
  const auto period =
      version == 2 ? read_number(folder / "cpu.max", 1) : read_number(folder / "cpu.cfs_period_us");
  if (quota.value_or(0) <= 0 || period.value_or(0) <= 0) {
    return std::nullopt;
  }
  return static_cast<double>(*quota) / static_cast<double>(*period);
}

template <class Number>
std::optional<Number> least(std::optional<Number> first, std::optional<Number> second) {
  if (first && second) {
    return std::min(*first, *second);
  }
  return first ? first : second;
}

std::optional<int64_t> memory_limit_of(const fs::path& folder, int version) {
  if (version == 2) {
    // Above memory.high a group survives, but is throttled to a crawl.
    return least(read_number(folder / "memory.max"), read_number(folder / "memory.high"));
  }
  // The second also knows the parents that a container cannot see.
  return least(read_number(folder / "memory.limit_in_bytes"),
               read_entry(folder / "memory.stat", "hierarchical_memory_limit"));
}

int64_t unreclaimable_bytes_of(const fs::path& folder, int version) {
  const std::string prefix = version == 2 ? "" : "total_";
  const fs::path usage = folder / (version == 2 ? "memory.current" : "memory.usage_in_bytes");
  int64_t cache = 0;
  // Only version 2 tells of the last, which is the kernel's cache of names and inodes.
  for (const char* kind : {"active_file", "inactive_file", "slab_reclaimable"}) {
    cache += read_entry(folder / "memory.stat", prefix + kind).value_or(0);
  }
  return std::max<int64_t>(read_number(usage).value_or(0) - cache, 0);
}

using Quota = std::pair<double, fs::path>;

std::optional<Quota> tightest_quota(const fs::path& root) {
  const Hierarchy hierarchy = find_hierarchy(root, "cpu");
  std::optional<Quota> tightest;
  for (const fs::path& folder : hierarchy.folders) {
    if (const std::optional<double> quota = quota_of(folder, hierarchy.version)) {
      tightest = least(tightest, std::optional(Quota(*quota, folder)));
    }
  }
  return tightest;
}

}  // namespace

std::optional<double> cpu_quota(const fs::path& root) {
  const std::optional<Quota> quota = tightest_quota(root);
  return quota ? std::optional(quota->first) : std::nullopt;
}

std::optional<fs::path> cpu_quota_folder(const fs::path& root) {
  const std::optional<Quota> quota = tightest_quota(root);
  return quota ? std::optional(quota->second) : std::nullopt;
}

std::optional<MemoryRoom> memory_room(const fs::path& root) {
  const Hierarchy hierarchy = find_hierarchy(root, "memory");
  std::optional<MemoryRoom> tightest;
  for (const fs::path& folder : hierarchy.folders) {
    const std::optional<int64_t> limit = memory_limit_of(folder, hierarchy.version);
    if (!limit) {
      continue;
    }
    const int64_t used = unreclaimable_bytes_of(folder, hierarchy.version);
    const int64_t left = std::max<int64_t>(*limit - used, 0);
    if (!tightest || left < tightest->left) {
      tightest = {*limit, left};
    }
  }
  return tightest;
}

}  // namespace burro::cgroup
