#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace burro {

// Where and how fast a thread should run.
struct Placement {
  std::span<const int> cpus;  // empty for wherever it ran before
  double speed = 1;           // the most of a core's capacity that it asks the frequency to serve
};

// Places the calling thread, and puts it back at the end. It needs no privilege, and what the
// system does not support has no effect.
class ThreadPlacement {
 public:
  ThreadPlacement() = default;
  explicit ThreadPlacement(const Placement& placement) { apply(placement); }
  ThreadPlacement(const ThreadPlacement&) = delete;
  ThreadPlacement& operator=(const ThreadPlacement&) = delete;
  ~ThreadPlacement() { apply({}); }

  // Free if nothing changes.
  void apply(const Placement& placement);

 private:
  static constexpr int mask_words = 16;

  void confine(std::span<const int> cpus);

  Placement placement_;
  std::array<uint64_t, mask_words> earlier_cpus_{};
};

// Whether the kernel has utilisation clamps, which Placement::speed needs.
bool can_clamp_speed();

}  // namespace burro
