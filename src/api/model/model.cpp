#include "api/model/model.hpp"

#include <algorithm>
#include <utility>

#include "api/model/identity.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/stopwatch.hpp"
#include "base/units.hpp"
#include "graph/passes/quantize.hpp"
#include "graph/passes/sparsity.hpp"
#include "text/tokenizer/comparison.hpp"
#include "toolchain/adapters/load.hpp"
#include "toolchain/model_limits.hpp"

namespace burro {
namespace {

Checkpoint open_with_weights(std::string_view name, bool precise) {
  Checkpoint checkpoint = open_model_files(name);
  if (checkpoint.tensors.empty() && checkpoint.network.empty()) {
    fail("{} has no weights; a file with only a vocabulary serves `tokenize` and `template`",
         checkpoint.path.string());
  }
  if (!precise) {
    narrow_fp8_weights(checkpoint);
  }
  return checkpoint;
}

std::optional<TextNetwork> open_network(const Checkpoint& checkpoint, const ModelOptions& options) {
  if (checkpoint.network.empty()) {
    return std::nullopt;
  }
  if (options.quantization || options.mapped || !options.adapters.empty() ||
      options.cache_type != CacheType::f16 || options.cache_fallback ||
      options.least_expert_share > 0) {
    fail(
        "an ONNX file runs as it is written, without --quant, --mapped, --lora, --cache-type, "
        "--cache-fallback or --drop-experts");
  }
  return TextNetwork(checkpoint);
}

EngineLimits choose_limits(const ModelDescription& description, const ModelOptions& options) {
  const int64_t context = options.context;
  const int64_t text_limit = options.output == ModelOutput::tokens
                                 ? max_context
                                 : description.inputs.max_tokens.value_or(max_context);
  const int64_t model_context = std::min({description.context_length, max_context, text_limit});
  if (context > model_context && !options.context_is_a_cap) {
    fail("a context of {} tokens is more than the model's own {}", context, model_context);
  }
  const Graph& graph = description.graph;
  EngineLimits limits = limits_of(description, graph);
  limits.model_context = model_context;
  limits.wanted_context = context > 0 ? std::min(context, model_context) : model_context;
  limits.adapters = std::ssize(options.adapters);
  if (options.output != ModelOutput::tokens) {
    limits.row_size = graph.width(graph.output);
  }
  return limits;
}

// Each kind of state may come to fill the room, so each has address space for all of it.
int64_t capacity_for(int64_t room, int64_t piece_bytes) {
  return piece_bytes == 0 ? INT32_MAX : std::min<int64_t>(room / piece_bytes, INT32_MAX);
}

}  // namespace

// Loaded weights, and their charge on the budget.
struct Model::Runtime {
  Runtime(Model& model, Host& host, const MemoryPlan& planned)
      : memory(planned),
        charge(host.ledger, memory.fixed_bytes()),
        plan(model.compile(memory)),
        engine(*plan, model.limits_, &host.ledger) {}

  MemoryPlan memory;
  Reservation charge;
  std::unique_ptr<Plan> plan;
  Engine engine;
};

Model::Model(std::string_view name, ModelOptions options)
    : options_(std::move(options)),
      checkpoint_(open_with_weights(name, options_.precise)),
      network_(open_network(checkpoint_, options_)),
      description_(network_ ? network_->describe(checkpoint_, options_.output)
                            : describe_model(checkpoint_, options_.output, options_.context)),
      limits_(choose_limits(description_, options_)) {
  if (options_.precise && (options_.cache_type != CacheType::f16 || options_.cache_fallback)) {
    fail(
        "--precise keeps the cache in float32, so it cannot go with --cache-type or "
        "--cache-fallback");
  }
  prepare_graph();
  log::debug("model: {} ({})", checkpoint_.path.string(), description_.architecture);
}

Model::~Model() = default;

const Tokenizer& Model::tokenizer() {
  if (!tokenizer_) {
    tokenizer_ = load_tokenizer(checkpoint_);
  }
  return *tokenizer_;
}

const std::shared_ptr<Host>& Model::host() {
  if (!options_.host) {
    options_.host = std::make_shared<Host>(options_.resources);
  }
  return options_.host;
}

MemoryPlan Model::memory_plan() {
  return runtime_ ? runtime_->memory : memory_plan_with(cache_type_);
}

// Weights that have to make way for the cache cost far more than its bits.
std::optional<CacheType> Model::narrower_cache_for(int64_t tokens) {
  if (!options_.cache_fallback) {
    return std::nullopt;
  }
  const auto merit_of = [&](CacheType type) {
    const MemoryPlan plan = memory_plan_with(type);
    return std::pair(std::min({plan.context, tokens, limits_.wanted_context}),
                     plan.holds_all_weights());
  };
  CacheType best = cache_type_;
  for (const CacheType type : {CacheType::q8, CacheType::q4}) {
    const bool is_allowed = type > cache_type_ && type <= *options_.cache_fallback;
    best = is_allowed && merit_of(type) > merit_of(best) ? type : best;
  }
  return best == cache_type_ ? std::nullopt : std::optional(best);
}

void Model::fit_cache_to(int64_t tokens) {
  if (const std::optional<CacheType> type = narrower_cache_for(tokens)) {
    log::warn("{} tokens do not fit the memory budget with a cache of {}, so it falls back to {}",
              std::min(tokens, limits_.wanted_context), to_string(cache_type_), to_string(*type));
    unload();
    cache_type_ = *type;
  }
}

MemoryPlan Model::memory_plan_with(CacheType cache_type) {
  PlanOptions basic = basic_plan_options();
  basic.cache_type = cache_type;
  if (!footprints_.contains(cache_type)) {
    footprints_[cache_type] =
        network_ ? network_->measure(basic) : backend().measure(description_.graph, basic);
  }
  const int64_t own_bytes = runtime_ ? runtime_->memory.fixed_bytes() : 0;
  return plan_memory(footprints_[cache_type], host()->ledger.state_room() + own_bytes,
                     {.context = limits_.wanted_context,
                      .insists_on_context = options_.context > 0,
                      .step_tokens = basic.max_batch_tokens,
                      .sides = limits_.decoder_start ? 2 : 1,
                      .mapped = options_.mapped});
}

std::string Model::identity() const {
  return fmt::format("{}{} {} {}", describe_files(checkpoint_), variant(), to_string(cache_type_),
                     options_.least_expert_share);
}

Engine& Model::engine() {
  if (!runtime_) {
    const Stopwatch stopwatch;
    fit_cache_to(options_.context_is_a_cap ? 0 : options_.context);
    const MemoryPlan memory = memory_plan();
    check_can_run(memory);
    runtime_ = std::make_unique<Runtime>(*this, *host(), memory);
    log::debug("weights: {} in {:.2f} s", memory.is_mapped ? "mapped" : "loaded",
               stopwatch.seconds());
    const bool wish_unmet =
        options_.context > 0 && runtime_->engine.context() < limits_.wanted_context;
    log::write(wish_unmet ? log::Level::warning : log::Level::debug,
               "context: " + runtime_->engine.describe_context());
  }
  return runtime_->engine;
}

Scheduler& Model::scheduler(SchedulerTotals* totals) {
  if (!scheduler_) {
    SchedulerOptions scheduling = options_.scheduling;
    if (!scheduling.disk_cache.folder.empty() && (host()->device || options_.pipeline)) {
      fail("--cache-dir cannot go with a GPU or a pipeline");
    }
    // The smaller one first, so that the larger one's plan is made for what is left.
    if (options_.draft) {
      load_draft();
      scheduling.draft_engine = &draft_->engine();
    }
    Engine& loaded = engine();
    if (!memory_plan().holds_all_weights()) {
      // A step's time is then that of reading the weights, however few its tokens.
      scheduling.fewest_chunk_tokens = loaded.batch_tokens();
    }
    scheduling.governor = [&governor = host()->governor] { return governor.decision(); };
    scheduling.totals = totals;
    scheduling.model_identity = identity();
    scheduler_.emplace(loaded, tokenizer(), std::move(scheduling));
  }
  return *scheduler_;
}

void Model::unload() {
  scheduler_.reset();
  draft_.reset();
  runtime_.reset();
}

// Adapters are fitted to the model as GGUF has it.
void Model::prepare_graph() {
  std::optional<GgufModel> base;
  if (!options_.adapters.empty()) {
    if (options_.output != ModelOutput::tokens) {
      fail("--lora is for generating text; `burro merge` folds an adapter into the model");
    }
    base.emplace(checkpoint_, options_.context);
    description_.graph = base->description().graph;
  }
  if (options_.quantization) {
    quantize_weights(description_.graph, *options_.quantization);
  }
  if (options_.least_expert_share > 0 &&
      !drop_weak_experts(description_.graph, static_cast<float>(options_.least_expert_share))) {
    log::warn("--drop-experts does nothing here: the model does not mix experts");
  }
  if (base) {
    const std::vector<Adapter> adapters = load_adapters(*base, options_.adapters);
    apply_adapters(*base, adapters, description_.graph);
    adapters_identity_ = " " + fingerprint_of(adapters).hex();
  }
}

Backend& Model::backend() {
  return options_.pipeline ? *options_.pipeline : *host()->backend;
}

std::unique_ptr<Plan> Model::compile(const MemoryPlan& memory) {
  return network_ ? network_->compile(backend(), description_.graph, plan_options(memory))
                  : backend().compile(description_.graph, plan_options(memory));
}

// The options that change the weights.
std::string Model::variant() const {
  return fmt::format("{} {} {}{}{}", static_cast<int>(options_.output), options_.precise,
                     options_.quantization ? traits(*options_.quantization).name : "",
                     description_.is_for_short_context ? " short" : "", adapters_identity_);
}

PlanOptions Model::basic_plan_options() const {
  PlanOptions plan{.precise = options_.precise,
                   .cache_type = cache_type_,
                   .context = limits_.wanted_context,
                   .insists_on_context = options_.context > 0};
  if (limits_.reads_whole_inputs || limits_.decoder_start) {
    plan.max_batch_tokens = std::max(plan.max_batch_tokens, limits_.wanted_context);
  }
  return plan;
}

PlanOptions Model::plan_options(const MemoryPlan& memory) const {
  constexpr int64_t address_space_shares = state_kinds + 1;
  const int64_t address_space =
      address_space_left() - memory.footprint.weight_bytes - memory.footprint.scratch_bytes;
  const int64_t room =
      std::clamp<int64_t>(address_space / address_space_shares, 0, memory.state_bytes);
  const StateSizes& sizes = memory.footprint.state;
  PlanOptions plan = basic_plan_options();
  plan.page_count = capacity_for(room, sizes.bytes(StateKind::page));
  plan.window_page_count = capacity_for(room, sizes.bytes(StateKind::window_page));
  plan.slot_count = capacity_for(room, sizes.bytes(StateKind::slot));
  if (memory.is_mapped) {
    plan.mapped = {.file = weight_file_path(checkpoint_, variant()),
                   .source = describe_files(checkpoint_) + variant(),
                   .resident_bytes = memory.resident_weight_bytes,
                   .fits_file_cache = memory_budget().bytes > memory.footprint.weight_bytes +
                                                                  memory.footprint.scratch_bytes +
                                                                  memory.state_bytes};
  }
  return plan;
}

void Model::check_can_run(const MemoryPlan& memory) const {
  const Footprint& footprint = memory.footprint;
  const std::string budget = format_bytes(options_.host->budget.bytes);
  if (memory.context == 0) {
    fail(
        "the model needs {} for weights, or {} of them at a time, and {} to work in, but the "
        "memory budget is {}; free some memory, raise --memory, or use a smaller quantization",
        format_bytes(footprint.weight_bytes), format_bytes(footprint.largest_step_bytes),
        format_bytes(footprint.scratch_bytes + footprint.state.sequence_bytes(1, 1)), budget);
  }
  if (!memory.holds_all_weights()) {
    const bool keeps_shared = memory.resident_weight_bytes > footprint.shared_weight_bytes;
    log::warn("the memory budget of {} holds {} of {} of weights, so {} from the disk", budget,
              format_bytes(memory.resident_weight_bytes), format_bytes(footprint.weight_bytes),
              keeps_shared ? "the less used experts are read" : "every token reads the rest");
  }
}

void Model::load_draft() {
  draft_ =
      std::make_unique<Model>(*options_.draft, ModelOptions{.host = host(),
                                                            .mapped = options_.mapped,
                                                            .quantization = options_.quantization});
  if (description_.kind != ModelKind::decoder || draft_->description_.kind != ModelKind::decoder) {
    fail("--draft needs two models that continue text, and no encoder");
  }
  check_same_vocabulary(tokenizer(), draft_->tokenizer(),
                        *options_.draft + " cannot draft for this model");
}

}  // namespace burro
