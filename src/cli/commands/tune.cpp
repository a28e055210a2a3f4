#include "api/machine/machine.hpp"
#include "api/machine/tuning_file.hpp"
#include "cli/arguments/model_options.hpp"
#include "cli/commands.hpp"
#include "cli/common/profile_report.hpp"
#include "cli/terminal/output.hpp"

namespace burro::cli {

void tune_command(Options& options) {
  Resources wishes;
  add_resource_options(options, wishes);
  options.parse();

  const MachineTuning tuned = tune_machine(wishes.threads, wishes.memory_bytes);
  print(ceilings_text(tuned.ceilings));
  for (const TuningField& field : tuning_fields) {
    print(fmt::format("{:<17}{} (default {})\n", field.key, tuned.result.tuning.*field.setting,
                      tuned.defaults.*field.setting));
  }
  print(fmt::format("gain             {:.2f}x in prefill, {:.2f}x in decode\n",
                    tuned.result.prefill_gain, tuned.result.decode_gain));
  print(fmt::format("stored in        {}\n", tuned.path.string()));
}

}  // namespace burro::cli
