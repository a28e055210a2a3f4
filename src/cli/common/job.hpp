#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/arguments/model_options.hpp"
#include "toolchain/report.hpp"

namespace burro::cli {

// What the commands that make one model from another share: their input, output and report.
class Job {
 public:
  // Declares MODEL, --output, --eval, --no-report, --json and the resources.
  Job(Options& options, const char* output_placeholder, const char* output_help);

  ModelOptions& model_options() { return model_options_; }
  const std::filesystem::path& output() const { return output_; }
  const std::string& model_name() const { return name_; }

  // Opens the model, and reads any text for the report.
  const GgufModel& open();

  // Fails if the output is the model or one of `other_inputs`, or cannot be written.
  void check_output_file(std::vector<std::filesystem::path> other_inputs) const;

  Workshop workshop();

  // Reads a calibration text. Without --eval, a little of it is held out for the report.
  Windows read_calibration(const std::filesystem::path& path, int64_t most_tokens);

  // Without --eval, the report is on some of these.
  void offer_for_report(ScoredTexts texts);

  // Compares the model with the file that was written, or with `after`.
  void report_on_output(const Candidate& before, const Candidate* teacher = nullptr);
  void report(const Candidate& before, const Candidate& after, const Candidate* teacher = nullptr);

 private:
  std::string name_;
  std::filesystem::path output_;
  std::optional<std::filesystem::path> evaluation_;
  bool skips_report_ = false;
  bool json_ = false;
  ModelOptions model_options_;
  std::optional<GgufModel> model_;
  std::optional<Host> host_;
  ScoredTexts report_texts_;
};

Option& add_calibration_options(Options& options, std::optional<std::filesystem::path>& path,
                                int64_t& most_tokens);

}  // namespace burro::cli
