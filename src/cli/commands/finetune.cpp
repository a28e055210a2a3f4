#include "cli/commands.hpp"
#include "cli/common/training_job.hpp"

namespace burro::cli {

void finetune_command(Options& options) {
  TrainingJob job(options, {});
  options.parse();

  job.run(std::nullopt);
}

}  // namespace burro::cli
