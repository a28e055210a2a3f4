#include "platform/thread_placement.hpp"

#if defined(__linux__)
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

#include <bit>

namespace burro {

#if defined(__linux__)
namespace {

constexpr double full_utilisation = 1024;

// The kernel's sched_attr, which older C libraries do not declare.
struct SchedulingAttributes {
  uint32_t size = sizeof(SchedulingAttributes);
  uint32_t policy = 0;
  uint64_t flags = 0;
  int32_t nice = 0;
  uint32_t priority = 0;
  std::array<uint64_t, 3> deadline_times{};
  uint32_t least_utilisation = 0;
  uint32_t most_utilisation = 0;
};

bool clamp_speed(double speed) {
  constexpr uint64_t keep_policy = 0x08;
  constexpr uint64_t keep_parameters = 0x10;
  constexpr uint64_t clamp_maximum = 0x40;
  SchedulingAttributes attributes{
      .flags = keep_policy | keep_parameters | clamp_maximum,
      .most_utilisation = static_cast<uint32_t>(speed * full_utilisation)};
  return ::syscall(SYS_sched_setattr, 0, &attributes, 0) == 0;
}

}  // namespace

void ThreadPlacement::confine(std::span<const int> cpus) {
  cpu_set_t mask{};
  if (placement_.cpus.empty() && ::sched_getaffinity(0, sizeof mask, &mask) == 0) {
    earlier_cpus_ = std::bit_cast<decltype(earlier_cpus_)>(mask);
  }
  mask = cpus.empty() ? std::bit_cast<cpu_set_t>(earlier_cpus_) : cpu_set_t{};
  for (const int cpu : cpus) {
    CPU_SET(cpu, &mask);
  }
  ::sched_setaffinity(0, sizeof mask, &mask);
}
#else
namespace {

bool clamp_speed(double /*speed*/) {
  return false;
}

}  // namespace

void ThreadPlacement::confine(std::span<const int> /*cpus*/) {}
#endif

void ThreadPlacement::apply(const Placement& placement) {
  if (placement.cpus.data() != placement_.cpus.data()) {
    confine(placement.cpus);
  }
  if (placement.speed != placement_.speed) {
    clamp_speed(placement.speed);
  }
  placement_ = placement;
}

bool can_clamp_speed() {
  return clamp_speed(1);
}

}  // namespace burro
