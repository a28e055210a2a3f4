#include "toolchain/adapters/merge.hpp"

#include "cli/commands.hpp"
#include "cli/common/job.hpp"
#include "toolchain/adapters/load.hpp"
#include "toolchain/adapters/peft.hpp"

namespace burro::cli {

void merge_command(Options& options) {
  Job job(options, "FILE", "The GGUF file");
  add_adapter_option(options, job.model_options()).required = true;
  options.parse();

  const GgufModel& model = job.open();
  const std::vector<AdapterChoice>& choices = job.model_options().adapters;
  const std::vector<Adapter> adapters = load_adapters(model, choices);
  for (const AdapterChoice& choice : choices) {
    job.check_output_file({find_peft_folder(choice.path).value_or(choice.path)});
  }
  merged(model, adapters).write(job.output(), "merging");

  Candidate before(model);
  apply_adapters(model, adapters, before.graph);
  for (const Adapter& adapter : adapters) {
    before.bytes += adapter.bytes();
  }
  job.report_on_output(before);
}

}  // namespace burro::cli
