#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "graph/passes/sparsity.hpp"
#include "text/tokenizer/tokenizer.hpp"
#include "toolchain/workshop.hpp"

namespace burro {

// Both shares trade some of the answer for speed, and are off at 0.
struct SparsityOptions {
  double activations = 0;
  std::optional<std::filesystem::path> calibration;
  double experts = 0;  // see ops::Route::least_share

  bool is_on() const { return activations > 0 || experts > 0; }
};

// Changes a model's graph as the options ask.
class Sparsity {
 public:
  // The thresholds are yet to be calibrated, but the graph takes the memory that it will then.
  Sparsity(const SparsityOptions& options, Graph& graph);

  bool needs_calibration() const { return !inputs_.empty(); }

  // For the graph that was given.
  void calibrate(const Workshop& workshop, const Tokenizer& tokenizer, ModelDescription& model);

  // Changes with whatever changes the answer.
  const std::string& identity() const { return identity_; }

 private:
  SparsityOptions options_;
  SparseInputs inputs_;
  std::string identity_;
};

}  // namespace burro
