#include "api/machine/machine.hpp"

#include <set>
#include <vector>

#include "api/machine/tuning_file.hpp"
#include "backends/cpu/instruction_set.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/units.hpp"
#include "platform/memory.hpp"

namespace burro {
namespace {

// All that a tuning depends on and that can change under the same home folder.
std::string describe_machine(const Cores& cores) {
  return fmt::format("{}, {}, {} cores, {} threads", cores.processor_name,
                     cpu::chosen_instruction_set(), cores.default_threads, cores.most_threads);
}

void set_threads(cpu::Tuning& tuning, int64_t prefill, int64_t decode) {
  tuning.prefill_threads = prefill;
  tuning.decode_threads = decode;
}

MachineSettings default_settings(const Cores& cores) {
  cpu::Tuning tuning = cpu::tuning_for(cpu::chosen_instruction_set());
  set_threads(tuning, cores.default_threads, cores.decode_threads);
  return {tuning, cores.reason, "defaults"};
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
      return {stored.tuning, "as tuned",
              fmt::format("{} (memory was read at {:.1f} GB/s)", path->string(),
                          stored.bandwidth / 1e9),
              stored.bandwidth};
    }
    settings.origin +=
        fmt::format(", since {} is for another machine; this one is {}", path->string(), machine);
  } catch (const Error& error) {
    log::warn("{}; using the defaults until `burro tune` is run again", error.what());
  }
  return settings;
}

// Each kind of core, hardware threads, and fewer cores, which may already fill the memory bus.
std::vector<int64_t> thread_counts_to_try(const Cores& cores) {
  const int all = cores.default_threads;
  std::set<int64_t> counts;
  for (const int count : {all / 4, all / 2, all * 3 / 4, cores.physical - cores.efficiency, all,
                          cores.decode_threads, cores.most_threads}) {
    counts.insert(std::max(count, 1));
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

MachineSettings choose_machine_settings(const Cores& cores, std::optional<int> threads) {
  MachineSettings settings = stored_or_default_settings(cores);
  if (threads) {
    set_threads(settings.tuning, *threads, *threads);
    settings.thread_reason = "as requested";
  }
  // Threads that have to take turns only wait for each other.
  if (const int64_t most = cores.most_threads; settings.team_size() > most) {
    settings.thread_reason =
        fmt::format("{} were requested, but no more can run at once", settings.team_size());
    set_threads(settings.tuning, std::min(settings.tuning.prefill_threads, most),
                std::min(settings.tuning.decode_threads, most));
  }
  return settings;
}

cpu::Ceilings measure_ceilings(int threads, std::optional<int64_t> memory_bytes) {
  ThreadTeam team(threads);
  return cpu::measure_ceilings(team, cpu::chosen_instruction_set(),
                               memory_budget(memory_bytes).bytes);
}

MachineTuning tune_machine(std::optional<int> threads, std::optional<int64_t> memory_bytes) {
  const std::optional<std::filesystem::path> path = tuning_path();
  if (!path) {
    fail("there is nowhere to store the result; set BURRO_TUNING to a file's path");
  }
  const MemoryBudget budget = memory_budget(memory_bytes);
  if (budget.bytes < cpu::least_tuning_bytes) {
    fail("tuning needs {} so as to measure memory and not a cache, but the budget is {} ({})",
         format_bytes(cpu::least_tuning_bytes), format_bytes(budget.bytes), budget.reason);
  }
  TuningWriter writer(*path);
  const Cores cores = detect_cores();
  const cpu::Tuning defaults = default_settings(cores).tuning;
  ThreadTeam team(std::min(threads.value_or(max_threads), cores.most_threads));
  const std::string_view instruction_set = cpu::chosen_instruction_set();
  const cpu::Ceilings ceilings = cpu::measure_ceilings(team, instruction_set, budget.bytes);
  const auto counts = threads ? std::vector<int64_t>{} : thread_counts_to_try(cores);
  const cpu::TuningResult result = cpu::tune(team, instruction_set, defaults, counts, budget.bytes);
  writer.commit({describe_machine(cores), static_cast<int64_t>(ceilings.bytes), result.tuning});
  return {defaults, result, ceilings, *path};
}

}  // namespace burro
