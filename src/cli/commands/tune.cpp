#include "api/machine.hpp"
#include "cli/commands.hpp"
#include "cli/model_options.hpp"
#include "cli/output.hpp"
#include "cli/profile_report.hpp"

namespace burro::cli {

void tune_command(Options& options) {
  ModelOptions wishes;
  add_resource_options(options, wishes);
  options.parse();

  const MachineTuning tuned = tune_machine(wishes.threads, wishes.memory_bytes);
  const auto print_setting = [&](std::string_view name, int64_t cpu::Tuning::*setting) {
    print(fmt::format("{:<17}{} (default {})\n", name, tuned.result.tuning.*setting,
                      tuned.defaults.*setting));
  };
  print(ceilings_text(tuned.ceilings));
  print_setting("prefill threads", &cpu::Tuning::prefill_threads);
  print_setting("decode threads", &cpu::Tuning::decode_threads);
  print_setting("prefetch bytes", &cpu::Tuning::prefetch_bytes);
  print_setting("streamed tokens", &cpu::Tuning::streamed_tokens);
  print_setting("group tokens", &cpu::Tuning::group_tokens);
  print(fmt::format("gain             {:.2f}x in prefill, {:.2f}x in decode\n",
                    tuned.result.prefill_gain, tuned.result.decode_gain));
  print(fmt::format("stored in        {}\n", tuned.path.string()));
}

}  // namespace burro::cli
