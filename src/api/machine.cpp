#include "api/machine.hpp"

#include <set>
#include <vector>

#include "api/tuning_file.hpp"
#include "backends/cpu/instruction_set.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "platform/cores.hpp"
#include "platform/memory.hpp"

namespace burro {
namespace {

// All that a tuning depends on and that can change under the same home folder.
std::string describe_machine(const Cores& cores) {
  return fmt::format("{}, {}, {} cores, {} threads", cores.processor_name,
                     cpu::chosen_instruction_set(), cores.default_threads, cores.most_threads);
}

MachineSettings default_settings(const Cores& cores) {
  return {{.prefill_threads = cores.default_threads, .decode_threads = cores.decode_threads},
          cores.reason,
          "defaults"};
}

MachineSettings stored_or_default_settings(const Cores& cores) {
  const std::string machine = describe_machine(cores);
  MachineSettings settings = default_settings(cores);
  const std::optional<std::filesystem::path> path = tuning_path();
  if (std::error_code ignored; !path || !std::filesystem::exists(*path, ignored)) {
    return settings;
  }
  try {
    const StoredTuning stored = read_tuning(*path);
    if (stored.machine == machine) {
      return {stored.tuning, "as tuned", path->string()};
    }
    settings.origin +=
        fmt::format(", since {} is for another machine; this one is {}", path->string(), machine);
  } catch (const Error& error) {
    log::warn("{}; using the defaults until `burro tune` is run again", error.what());
  }
  return settings;
}

// Each kind of core, hardware threads, and fewer cores, which may already fill the memory bus.
std::vector<int64_t> thread_counts_to_try(const Cores& cores, int most) {
  const int all = cores.default_threads;
  std::set<int64_t> counts;
  for (const int count : {all / 4, all / 2, all * 3 / 4, cores.physical - cores.efficiency, all,
                          cores.decode_threads, cores.most_threads}) {
    counts.insert(std::clamp(count, 1, most));
  }
  return {counts.begin(), counts.end()};
}

}  // namespace

std::string MachineSettings::describe_threads() const {
  if (tuning.prefill_threads == tuning.decode_threads) {
    return fmt::format("{} ({})", tuning.prefill_threads, thread_reason);
  }
  return fmt::format("{} for prefill, {} for decode ({})", tuning.prefill_threads,
                     tuning.decode_threads, thread_reason);
}

MachineSettings choose_machine_settings(std::optional<int> threads) {
  const Cores cores = detect_cores();
  MachineSettings settings = stored_or_default_settings(cores);
  if (threads) {
    // Threads that have to take turns only wait for each other.
    settings.tuning.prefill_threads = std::min(*threads, cores.logical);
    settings.tuning.decode_threads = settings.tuning.prefill_threads;
    settings.thread_reason =
        *threads <= cores.logical
            ? "as requested"
            : fmt::format("{} were requested, but no more can run at once", *threads);
  }
  return settings;
}

cpu::Ceilings measure_ceilings(std::optional<int> threads, std::optional<int64_t> memory_bytes) {
  ThreadTeam team(choose_machine_settings(threads).team_size());
  return cpu::measure_ceilings(team, cpu::chosen_instruction_set(),
                               memory_budget(memory_bytes).bytes / 2);
}

MachineTuning tune_machine(std::optional<int> threads, std::optional<int64_t> memory_bytes) {
  const std::optional<std::filesystem::path> path = tuning_path();
  if (!path) {
    fail("there is nowhere to store the result; set BURRO_TUNING to a file's path");
  }
  TuningWriter writer(*path);
  const Cores cores = detect_cores();
  ThreadTeam team(std::min(threads.value_or(max_threads), cores.most_threads));
  cpu::Tuning defaults = default_settings(cores).tuning;
  defaults.prefill_threads = std::min<int64_t>(defaults.prefill_threads, team.size());
  defaults.decode_threads = std::min<int64_t>(defaults.decode_threads, team.size());
  const cpu::TuningResult result =
      cpu::tune(team, cpu::chosen_instruction_set(), defaults,
                thread_counts_to_try(cores, team.size()), memory_budget(memory_bytes).bytes);
  writer.commit({describe_machine(cores), result.tuning});
  return {defaults, result, *path};
}

}  // namespace burro
