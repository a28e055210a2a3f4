#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "backends/cpu/ceilings.hpp"
#include "backends/cpu/tuner.hpp"
#include "platform/cores.hpp"

// How to use this machine, and how to find that out.
namespace burro {

struct MachineSettings {
  cpu::Tuning tuning;
  std::string thread_reason;         // "one per physical core"
  std::string origin;                // the file that the tuning is from, or why there is none
  std::optional<int64_t> bandwidth;  // bytes a second, if it is from a file

  int team_size() const { return std::max(tuning.prefill_threads, tuning.decode_threads); }

  // "8 for prefill, 4 for decode (as tuned)"
  std::string describe_threads() const;
};

// The stored tuning if it is for this machine, or else the defaults. `threads` overrides both.
// A tuning changes no result, so one that cannot be read is only a warning.
MachineSettings choose_machine_settings(const Cores& cores, std::optional<int> threads);

cpu::Ceilings measure_ceilings(int threads, std::optional<int64_t> memory_bytes);

struct MachineTuning {
  cpu::Tuning defaults;
  cpu::TuningResult result;
  cpu::Ceilings ceilings;
  std::filesystem::path path;
};

// Searches from the defaults, and stores the result for later runs. With `threads` it measures on
// at most that many, and leaves the stored counts at their defaults.
MachineTuning tune_machine(std::optional<int> threads, std::optional<int64_t> memory_bytes);

}  // namespace burro
