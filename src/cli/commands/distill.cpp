#include "cli/commands.hpp"
#include "cli/common/training_job.hpp"

namespace burro::cli {

void distill_command(Options& options) {
  // A teacher's whole distribution is a steadier signal than one token, so steps can be bolder.
  TrainingJob job(
      options, {.lora = {.rank = 32}, .optimizer = {.rate = 1e-3}, .batch_texts = 1, .epochs = 1});
  std::string teacher;
  options.text("--teacher", "MODEL", teacher, "A better model with the same vocabulary").required =
      true;
  options.parse();

  job.run(teacher);
}

}  // namespace burro::cli
