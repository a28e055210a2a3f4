#include "api/model.hpp"

#include <algorithm>

#include "api/machine.hpp"
#include "backends/cpu/cpu_backend.hpp"
#include "backends/cpu/instruction_set.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/stopwatch.hpp"
#include "base/units.hpp"
#include "graph/passes/quantize.hpp"
#include "hub/hub.hpp"
#include "platform/memory.hpp"
#include "platform/thread_team.hpp"

namespace burro {
namespace {

Checkpoint open_with_weights(std::string_view name, bool precise) {
  Checkpoint checkpoint = open_model_files(name);
  if (checkpoint.tensors.empty()) {
    fail("{} has no weights; a file with only a vocabulary serves `tokenize` and `template`",
         checkpoint.path.string());
  }
  if (!precise) {
    narrow_fp8_weights(checkpoint);
  }
  return checkpoint;
}

// Texts are packed side by side, unless each would need much state set aside.
int64_t choose_sequences(const Graph& graph, const ModelOptions& options) {
  constexpr int64_t packed_sequences = 64;
  if (options.output == ModelOutput::tokens) {
    return options.sequences;
  }
  return graph.has_fixed_state() ? 1 : packed_sequences;
}

EngineLimits choose_limits(const ModelDescription& description, const ModelOptions& options) {
  const int64_t context = options.context;
  const int64_t text_limit = options.output == ModelOutput::tokens
                                 ? max_context
                                 : description.inputs.max_tokens.value_or(max_context);
  const int64_t model_context = std::min({description.context_length, max_context, text_limit});
  if (context > model_context) {
    fail("a context of {} tokens is more than the model's own {}", context, model_context);
  }
  const Graph& graph = description.graph;
  const bool gives_logits =
      options.output == ModelOutput::tokens && description.kind != ModelKind::encoder;
  return {.vocabulary_size = description.vocabulary_size,
          .model_context = model_context,
          .wanted_context = context > 0 ? context : model_context,
          .row_size = gives_logits ? std::nullopt : std::optional(graph.width(graph.output)),
          .reads_whole_inputs = description.reads_whole_inputs,
          .decoder_start = description.decoder_start,
          .sequences = choose_sequences(graph, options)};
}

MachineSettings choose_settings(std::optional<int> threads) {
  MachineSettings settings = choose_machine_settings(detect_cores(), threads);
  log::debug("threads: {}, using {}", settings.describe_threads(), cpu::chosen_instruction_set());
  log::debug("tuning: {}", settings.origin);
  return settings;
}

PlanOptions choose_plan_options(const ModelOptions& options, const EngineLimits& limits) {
  const MemoryBudget budget = memory_budget(options.memory_bytes);
  log::debug("memory budget: {} ({})", format_bytes(budget.bytes), budget.reason);
  PlanOptions plan{.precise = options.precise,
                   .cache_type = options.cache_type,
                   .page_count = limits.sequences * pages_for(limits.wanted_context),
                   .sequences = limits.sequences,
                   .memory_bytes = budget.bytes};
  if (limits.reads_whole_inputs || limits.decoder_start) {
    plan.max_batch_tokens = std::max(plan.max_batch_tokens, limits.wanted_context);
  }
  if (limits.decoder_start) {
    plan.page_count *= 2;  // the source has its own
  }
  return plan;
}

}  // namespace

Checkpoint open_model_files(std::string_view name, CheckpointParts parts) {
  const hub::LocateOptions options{.without_weights = parts == CheckpointParts::settings_only};
  return open_checkpoint(hub::locate_model(name, options), parts);
}

// Each member refers to the one before it.
struct Model::Runtime {
  Runtime(const Graph& graph, const ModelOptions& options, const EngineLimits& limits)
      : settings(choose_settings(options.threads)),
        team(settings.team_size()),
        backend(make_cpu_backend(team, cpu::chosen_instruction_set(), settings.tuning)),
        plan(backend->compile(graph, choose_plan_options(options, limits))),
        engine(*plan, limits) {}

  MachineSettings settings;
  ThreadTeam team;
  std::unique_ptr<Backend> backend;
  std::unique_ptr<Plan> plan;
  Engine engine;
};

Model::Model(std::string_view name, const ModelOptions& options)
    : options_(options),
      checkpoint_(open_with_weights(name, options.precise)),
      description_(describe_model(checkpoint_, options.output)),
      limits_(choose_limits(description_, options)) {
  if (options.precise && options.cache_type != ElementType::f16) {
    fail("--precise keeps the cache in float32, so it cannot go with --cache-type");
  }
  if (options.quantization) {
    quantize_weights(description_.graph, *options.quantization);
  }
  log::debug("model: {} ({})", checkpoint_.path.string(), description_.architecture);
}

Model::~Model() = default;

const Tokenizer& Model::tokenizer() {
  if (!tokenizer_) {
    tokenizer_ = load_tokenizer(checkpoint_);
  }
  return *tokenizer_;
}

int Model::threads() {
  engine();
  return runtime_->team.size();
}

Engine& Model::engine() {
  if (!runtime_) {
    const Stopwatch stopwatch;
    runtime_ = std::make_unique<Runtime>(description_.graph, options_, limits_);
    log::debug("weights: loaded in {:.2f} s", stopwatch.seconds());
    const bool wish_unmet = runtime_->engine.context() < options_.context;
    log::write(wish_unmet ? log::Level::warning : log::Level::debug,
               "context: " + runtime_->engine.describe_context());
  }
  return runtime_->engine;
}

}  // namespace burro
