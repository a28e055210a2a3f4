#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/model/model.hpp"
#include "cli/arguments/options.hpp"

namespace burro::cli {

// What the commands share that give one line of output for each line of input.
class LinesJob {
 public:
  // Declares MODEL; `parse` adds the other shared options, after the command's own.
  LinesJob(Options& options, ModelOutput output);

  void parse();

  const std::string& name() const { return name_; }
  const ModelOptions& model_options() const { return model_options_; }

  // Open the model first, so that a mistyped name does not wait for a slow pipeline.
  Model& model();

  // Without their line breaks. They last as long as the job.
  std::vector<std::string_view> read_lines();

 private:
  Options& options_;
  std::string name_;
  std::string file_ = "-";
  ModelOptions model_options_;
  std::optional<Model> model_;
  std::string text_;
};

}  // namespace burro::cli
