#include "toolchain/quantize/quantize.hpp"

#include "base/letters.hpp"
#include "cli/commands.hpp"
#include "cli/common/job.hpp"

namespace burro::cli {
namespace {

// A type without its last letter, such as q4_k, is the medium one.
Mix parse_mix(const std::string& text) {
  const std::string name = in_lower_case(text);
  std::string known;
  for (const Mix& mix : all_mixes()) {
    const std::string candidate = in_lower_case(std::string(mix.name));
    if (candidate == name || candidate == name + "_m" || candidate + "_moe" == name) {
      return mix;
    }
    known += (known.empty() ? "" : ", ") + candidate;
  }
  throw UsageError(fmt::format("'{}' is not one of {}", text, known));
}

}  // namespace

void quantize_command(Options& options) {
  Job job(options, "FILE", "The GGUF file");
  QuantizeSettings settings;
  std::optional<std::filesystem::path> calibration;
  int64_t calibration_tokens = 0;
  options.add({"--type", "TYPE", "q8_0, q6_k, q5_k_m, q4_k_m (default), iq4_xs, q3_k_m, q2_k, ...",
               [&](const std::string& text) { settings.mix = parse_mix(text); }});
  options.add({"--size", "SIZE", "Choose each tensor's type for a file of at most 3.5GB, say",
               [&](const std::string& text) { settings.file_bytes = parse_size(text); }});
  add_calibration_options(options, calibration, calibration_tokens);
  options.text("--imatrix", "FILE", settings.imatrix, "An importance matrix from llama.cpp");
  options.parse();
  if (settings.mix && settings.file_bytes > 0) {
    throw UsageError("give either --type or --size");
  }
  if (calibration && settings.imatrix) {
    throw UsageError("give either --calibrate or --imatrix");
  }
  if (!settings.mix && settings.file_bytes == 0) {
    settings.mix = parse_mix("q4_k_m");
  }

  const GgufModel& model = job.open();
  job.check_output_file({calibration.value_or(""), settings.imatrix.value_or("")});
  if (calibration) {
    settings.calibration = job.read_calibration(*calibration, calibration_tokens);
  }
  quantize(job.workshop(), model, settings, job.output());
  job.report_on_output(Candidate(model));
}

}  // namespace burro::cli
