#include <fmt/ranges.h>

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
  const MemoryBudget budget = memory_budget(wishes.memory_bytes);
  print(fmt::format("processor:        {}\n", cores.processor_name));
  print(fmt::format("instruction set:  {} (supported: {})\n", instruction_set,
                    fmt::join(cpu::supported_instruction_sets(), ", ")));
  print(fmt::format("cores:            {} physical, {} logical\n", cores.physical, cores.logical));
  print(fmt::format("threads:          {} ({})\n", wishes.threads.value_or(cores.default_threads),
                    wishes.threads ? "as requested" : cores.reason));
  print(fmt::format("memory budget:    {} ({})\n", format_bytes(budget.bytes), budget.reason));
}

}  // namespace burro::cli
