#include "toolchain/prune/prune.hpp"

#include "cli/commands.hpp"
#include "cli/common/job.hpp"

namespace burro::cli {

void prune_command(Options& options) {
  Job job(options, "FILE", "The GGUF file");
  PruningSettings settings;
  std::optional<std::filesystem::path> calibration;
  int64_t calibration_tokens = 0;
  const auto add_share = [&](const char* name, double& share, const char* help) {
    options.add(
        {name, "SHARE", help, [&share](const std::string& text) { share = parse_share(text); }});
  };
  add_share("--ratio", settings.weights, "Remove this share of all weights, such as 25%");
  add_share("--layers", settings.layers, "Remove this share of the layers");
  add_share("--channels", settings.channels, "Or of each feed-forward network's channels");
  add_share("--experts", settings.experts, "Or of each layer's experts");
  add_calibration_options(options, calibration, calibration_tokens);
  options.integer("--random", settings.random_seed, 0, INT64_MAX,
                  "Choose at random from this seed, for comparison");
  options.parse();
  if ((settings.weights > 0) == (settings.layers + settings.channels + settings.experts > 0)) {
    throw UsageError("give either --ratio, or some of --layers, --channels and --experts");
  }
  if (!calibration && !settings.random_seed) {
    throw UsageError("--calibrate is required: its text shows what the model can do without");
  }

  const GgufModel& model = job.open();
  job.check_output_file({calibration.value_or("")});
  if (calibration) {
    settings.calibration = job.read_calibration(*calibration, calibration_tokens);
  }
  prune(job.workshop(), model, settings).write(job.output(), "writing");
  job.report_on_output(Candidate(model));
}

}  // namespace burro::cli
