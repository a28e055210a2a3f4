#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "api/machine/host.hpp"
#include "api/model/memory_plan.hpp"
#include "api/model/model_files.hpp"
#include "api/networks/text_network.hpp"
#include "engine/scheduling/scheduler.hpp"
#include "tensor/element_type.hpp"
#include "text/tokenizer/tokenizer.hpp"
#include "toolchain/adapters/adapter_choice.hpp"

namespace burro {

// Whatever a model's files claim, no context is longer than this.
constexpr int64_t max_context = int64_t{1} << 24;

struct ModelOptions {
  ModelOutput output = ModelOutput::tokens;

  // That of another model, or else a new one with these resources.
  std::shared_ptr<Host> host;
  Resources resources;

  // Whether the command is to call lead_pipeline, and what that leaves in place of the host's back
  // end.
  bool is_pipelined = false;
  std::shared_ptr<Backend> pipeline;

  // Keeps the weights in a file that processes share, even if they would fit.
  bool mapped = false;

  // Quantizes a float model while it loads.
  std::optional<ElementType> quantization;

  // Keeps activations and attention state in float32.
  bool precise = false;

  CacheType cache_type = CacheType::f16;

  // The narrowest type that the cache may take for a text that would not fit otherwise.
  std::optional<CacheType> cache_fallback;

  // Unless 0, skips experts with less than this share of the best one's weight.
  double least_expert_share = 0;

  // The longest sequence, or 0 for the model's own limit.
  int64_t context = 0;
  bool context_is_a_cap = false;  // so a model whose own is shorter is not refused

  std::vector<AdapterChoice> adapters;

  SchedulerOptions scheduling;
  std::optional<std::string> draft;  // the name of a smaller model
};

// A language model with all its parts. Opening one reads and checks headers only; each part loads
// when it is first asked for, so that mistakes show before the weights are read.
class Model {
 public:
  Model(std::string_view name, ModelOptions options);
  ~Model();

  const Checkpoint& checkpoint() const { return checkpoint_; }

  const ModelDescription& description() const { return description_; }

  const std::vector<AdapterChoice>& adapters() const { return options_.adapters; }

  const EngineLimits& limits() const { return limits_; }

  const Tokenizer& tokenizer();

  const std::shared_ptr<Host>& host();

  // As it is, or as it would be if the weights were loaded now.
  MemoryPlan memory_plan();

  // Changes with the files, and with any option that changes what the model computes.
  std::string identity() const;

  bool generates_text() const { return !limits_.row_size; }

  // Both load the weights. `totals` counts on the first call only.
  Engine& engine();
  Scheduler& scheduler(SchedulerTotals* totals = nullptr);

  // The type to fall back to if `tokens` do not fit the cache as it is, and would with that.
  std::optional<CacheType> narrower_cache_for(int64_t tokens);

  // Falls back if there is such a type, says so, and unloads. The type lasts until `reset_cache`.
  void fit_cache_to(int64_t tokens);
  void reset_cache() { cache_type_ = options_.cache_type; }

  // Cancels all requests, and frees all but the vocabulary.
  void unload();

 private:
  struct Runtime;

  Backend& backend();
  std::unique_ptr<Plan> compile(const MemoryPlan& memory);
  std::string variant() const;
  MemoryPlan memory_plan_with(CacheType cache_type);
  PlanOptions basic_plan_options() const;
  PlanOptions plan_options(const MemoryPlan& memory) const;
  void check_can_run(const MemoryPlan& memory) const;
  void prepare_graph();
  void load_draft();

  ModelOptions options_;
  Checkpoint checkpoint_;
  std::optional<TextNetwork> network_;  // for an ONNX file
  ModelDescription description_;
  EngineLimits limits_;
  std::string adapters_identity_;
  std::optional<Tokenizer> tokenizer_;
  CacheType cache_type_ = options_.cache_type;
  std::map<CacheType, Footprint> footprints_;
  std::unique_ptr<Runtime> runtime_;
  std::unique_ptr<Model> draft_;
  std::optional<Scheduler> scheduler_;
};

}  // namespace burro
