#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "toolchain/texts.hpp"
#include "toolchain/training/optimizer.hpp"
#include "toolchain/training/trainable_adapter.hpp"
#include "toolchain/workshop.hpp"

namespace burro {

struct TrainingSettings {
  LoraSettings lora;
  OptimizerSettings optimizer;
  int64_t batch_texts = 8;
  int64_t epochs = 3;
  std::optional<int64_t> steps;  // in the place of `epochs`
  uint64_t seed = 0;

  // A PEFT adapter to go on from. Its rank and modules are those of `lora`.
  std::optional<std::filesystem::path> start;

  // A run goes on from this file if it exists. The result is the same however often it is resumed.
  std::filesystem::path checkpoint;
  double checkpoint_seconds = 60;
  bool restarts = false;
};

struct TrainingData {
  ScoredTexts training;
  ScoredTexts validation;  // may be empty
};

struct Trained {
  PeftAdapter adapter;
  int64_t tokens = 0;  // those that this run trained on, and in how long
  double seconds = 0;
};

// Fails for models that `train` cannot take. `teacher` may be null.
void check_trainable(const GgufModel& model, const GgufModel* teacher);

// Trains a LoRA adapter to predict the texts' targets, or with a `teacher` to predict as that does.
Trained train(const Workshop& workshop, const GgufModel& model, const GgufModel* teacher,
              const TrainingData& data, const TrainingSettings& settings);

}  // namespace burro
