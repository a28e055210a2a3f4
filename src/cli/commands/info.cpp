#include <fmt/ranges.h>

#include "api/machine.hpp"
#include "backends/cpu/instruction_set.hpp"
#include "base/units.hpp"
#include "cli/commands.hpp"
#include "cli/model_options.hpp"
#include "cli/output.hpp"
#include "platform/cores.hpp"
#include "platform/memory.hpp"

namespace burro::cli {

void info_command(Options& options) {
  ModelOptions wishes;
  add_resource_options(options, wishes);
  options.parse();

  const std::string_view instruction_set = cpu::chosen_instruction_set();
  const Cores cores = detect_cores();
  const MachineSettings settings = choose_machine_settings(cores, wishes.threads);
  const std::string kinds =
      cores.efficiency > 0 ? fmt::format(" ({} for efficiency)", cores.efficiency) : "";
  const MemoryBudget budget = memory_budget(wishes.memory_bytes);
  print(fmt::format("processor:        {}\n", cores.processor_name));
  print(fmt::format("instruction set:  {} (supported: {})\n", instruction_set,
                    fmt::join(cpu::supported_instruction_sets(), ", ")));
  print(fmt::format("cores:            {} physical{}, {} logical\n", cores.physical, kinds,
                    cores.logical));
  print(fmt::format("threads:          {}\n", settings.describe_threads()));
  print(fmt::format("tuning:           {}\n", settings.origin));
  print(fmt::format("memory budget:    {} ({})\n", format_bytes(budget.bytes), budget.reason));
}

}  // namespace burro::cli
