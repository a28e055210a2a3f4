#include "platform/frequency_limits.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

#include "base/atomic_file.hpp"
#include "base/environment.hpp"
#include "base/error.hpp"
#include "platform/kernel_files.hpp"

#if defined(__APPLE__)
extern char** environ;
#endif

namespace burro {
namespace {

namespace fs = std::filesystem;
using kernel_files::read_value;
using kernel_files::read_word;

constexpr const char* limit_file = "scaling_max_freq";
constexpr const char* preference_file = "energy_performance_preference";

// Each line of the journal is a value and its file. The name holds the format's version.
constexpr const char* journal_name = "burro-cpufreq-v1";

// Waits until its input ends. $1 is the journal.
constexpr const char* helper_script = R"(trap '' HUP INT QUIT TERM
read -r nothing
[ -f "$1" ] || exit 0
while read -r value file; do printf '%s\n' "$value" > "$file"; done < "$1"
rm -f "$1")";

// Both are emptied by a restart, which also resets the limits.
fs::path journal_folder(const fs::path& root) {
  const fs::path system = root / "run";
  const bool is_writable = ::access(system.c_str(), W_OK) == 0;
  return fs::absolute(is_writable ? system : path_variable({"XDG_RUNTIME_DIR"}).value_or(system));
}

// A core that has gone offline refuses, and then needs no limit.
void write_value(const fs::path& file, const std::string& value) {
  if (std::error_code absent; fs::exists(file, absent)) {
    std::ofstream(file) << value + '\n';
  }
}

std::string lowered_limit(const fs::path& policy, const std::string& original, double share) {
  const int64_t limit = kernel_files::parse_value(original, 0, INT32_MAX).value_or(0);
  const int64_t highest = read_value(policy / "cpuinfo_max_freq", 0, INT32_MAX).value_or(limit);
  const int64_t lowest = read_value(policy / "scaling_min_freq", 0, INT32_MAX).value_or(0);
  const auto wanted = static_cast<int64_t>(share * static_cast<double>(highest));
  return std::to_string(std::min(limit, std::max(lowest, wanted)));
}

// The limit's file then shows the kernel's passing cap. Written back, that would stay for good.
bool is_capped_for_heat(const fs::path& root) {
  const auto is_capping = [](const fs::path& device) {
    const std::string type = read_word(device / "type");
    return (type == "Processor" || type.find("cpufreq") != std::string::npos) &&
           read_value(device / "cur_state", 1, INT32_MAX).has_value();
  };
  return std::ranges::any_of(kernel_files::list(root / "sys/class/thermal", "cooling_device"),
                             is_capping);
}

}  // namespace

std::vector<fs::path> frequency_policies(const fs::path& root) {
  return kernel_files::list(root / "sys/devices/system/cpu/cpufreq", "policy");
}

FrequencyLimits::FrequencyLimits(const fs::path& root)
    : root_(fs::absolute(root)),
      policies_(frequency_policies(root_)),
      journal_(journal_folder(root) / journal_name) {
  if (policies_.empty()) {
    fail("this machine has no cpufreq");
  }
  if (const fs::path file = policies_.front() / limit_file; ::access(file.c_str(), W_OK) != 0) {
    fail("{} cannot be written: {}", file.string(), std::strerror(errno));
  }
  lock_.emplace(journal_.string() + ".lock", O_RDWR | O_CREAT, FileDescriptor::for_the_owner);
  if (::flock(lock_->number(), LOCK_EX | LOCK_NB) != 0) {
    fail("another burro is in charge of the frequency");
  }
  restore();
  start_helper();
}

FrequencyLimits::~FrequencyLimits() {
  restore();
  ::close(lifeline_);
  ::waitpid(helper_, nullptr, 0);
}

void FrequencyLimits::set(double share) {
  if (share == share_) {
    return;
  }
  if (share >= 1) {
    restore();
    return;
  }
  if (share_ >= 1) {
    if (is_capped_for_heat(root_)) {
      return;
    }
    remember();
  }
  share_ = share;
  for (const auto& [file, original] : originals_) {
    const bool is_limit = file.filename() == limit_file;
    write_value(file, is_limit ? lowered_limit(file.parent_path(), original, share) : "power");
  }
}

// A shell, since a forked copy of this process would keep old copies of its memory alive. It has
// its own session, so that Ctrl-C does not reach it, and it shares the lock.
void FrequencyLimits::start_helper() {
  std::array<int, 2> ends{};
  if (::pipe(ends.data()) != 0) {
    fail("cannot make a pipe: {}", std::strerror(errno));
  }
  for (const int end : ends) {
    ::fcntl(end, F_SETFD, FD_CLOEXEC);  // macOS has no pipe2
  }
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, lock_->number(), STDOUT_FILENO);
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const std::array<const char*, 6> arguments{"sh", "-c", helper_script, "sh", journal_.c_str()};
  const int error = ::posix_spawn(&helper_, "/bin/sh", &actions, &attributes,
                                  const_cast<char* const*>(arguments.data()), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  ::close(ends[0]);
  if (error != 0) {
    ::close(ends[1]);
    fail("cannot start /bin/sh, which restores the limits after a crash: {}", std::strerror(error));
  }
  lifeline_ = ends[1];
}

void FrequencyLimits::remember() {
  originals_.clear();
  for (const fs::path& policy : policies_) {
    if (const auto limit = read_value(policy / limit_file, 1, INT32_MAX)) {
      originals_.push_back({policy / limit_file, std::to_string(*limit)});
    }
    const std::string preference = read_word(policy / preference_file);
    if (!preference.empty() && preference.find(' ') == std::string::npos) {
      originals_.push_back({policy / preference_file, preference});
    }
  }
  AtomicFile journal(journal_, FileDescriptor::for_the_owner);
  for (const auto& [file, value] : originals_) {
    journal.write(fmt::format("{} {}\n", value, file.string()));
  }
  journal.commit();
}

void FrequencyLimits::restore() {
  for (const std::string& line : kernel_files::read_lines(journal_)) {
    const size_t space = line.find(' ');
    const fs::path file = line.substr(space + 1);
    if (std::ranges::count(policies_, file.parent_path()) > 0) {
      write_value(file, line.substr(0, space));
    }
  }
  std::error_code absent;
  fs::remove(journal_, absent);
  share_ = 1;
}

}  // namespace burro
