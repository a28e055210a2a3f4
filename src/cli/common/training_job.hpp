#pragma once

#include "cli/common/job.hpp"
#include "toolchain/training/train.hpp"

namespace burro::cli {

// What `finetune` and `distill` share.
class TrainingJob {
 public:
  // The help shows `usual` as the defaults.
  TrainingJob(Options& options, TrainingSettings usual);

  // Trains, writes an adapter's folder or a GGUF file with it folded in, and reports.
  void run(const std::optional<std::string>& teacher_name);

 private:
  void add_lora_options(Options& options);
  void add_schedule_options(Options& options);
  TrainingData read_data(const GgufModel& model) const;
  bool writes_model() const { return job_.output().extension() == ".gguf"; }
  void prepare_output(const GgufModel& model, const GgufModel* teacher);
  void finish(const GgufModel& model, const GgufModel* teacher, PeftAdapter trained);

  Job job_;
  TrainingSettings settings_;
  std::optional<double> alpha_;
  std::filesystem::path data_;
  std::optional<int64_t> context_;
  std::string validation_ = "5%";
};

}  // namespace burro::cli
