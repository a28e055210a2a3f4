#include <gmock/gmock.h>

#include <set>

#include "backends/cpu/cpu_backend.hpp"
#include "backends/cuda/cuda_device.hpp"
#include "backends/gpu/offload_backend.hpp"
#include "backends/vulkan/vulkan_device.hpp"
#include "base/environment.hpp"
#include "graph/builder.hpp"
#include "graph/passes/quantize.hpp"
#include "graph/reference.hpp"
#include "host_device.hpp"
#include "models/description.hpp"
#include "support/errors.hpp"
#include "support/mixer_graphs.hpp"
#include "support/rows.hpp"
#include "support/tiny_model.hpp"
#include "tensor/views.hpp"

namespace burro::testing {
namespace {

using ::testing::Contains;
using ::testing::IsSupersetOf;
using ::testing::Not;

constexpr int64_t vocabulary = TinyShape().vocabulary;
const PlanOptions options{.page_count = 16, .slot_count = 3};

// Keys and values are halves. Without them, all but the CPU's 8-bit inputs is float32.
constexpr double cache_error = 4e-3;
constexpr double float_error = 3e-5;

Graph llama_graph(const TinyShape& shape = {}) {
  return describe_model(tiny_llama(shape)).graph;
}

struct Outcome {
  FloatRows rows;
  std::set<std::string> on_device;  // the ops' names, without their details
};

class Rig {
 public:
  explicit Rig(gpu::Device* device, const gpu::OffloadOptions& offload = {})
      : backend_(device == nullptr ? make_cpu_backend(team_)
                                   : gpu::make_offload_backend(make_cpu_backend(team_), *device,
                                                               team_, offload)) {}

  Outcome run(const Graph& graph, std::span<const Token> tokens, int64_t chunk = 512,
              const PlanOptions& its_options = options) const {
    Outcome outcome;
    const auto plan = backend_->compile(graph, its_options);
    const auto work = [&] { outcome.rows = run_sequence(*plan, tokens, chunk); };
    for (const OpProfile& op : plan->profile(work)) {
      if (op.name.starts_with("GPU ")) {
        outcome.on_device.insert(op.name.substr(4, op.name.find(' ', 4) - 4));
      }
    }
    return outcome;
  }

  Backend& backend() const { return *backend_; }

 private:
  ThreadTeam team_{2};
  std::unique_ptr<Backend> backend_;
};

class Ops : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const bool validates = !variable({"BURRO_TEST_WITHOUT_VALIDATION"});
    if (GetParam().starts_with("vulkan")) {
      device = vulkan::open_device({0, true, validates, GetParam() == "vulkan_with_copies"});
    } else if (GetParam() == "cuda_on_the_host") {
      device = make_host_device();
    } else if (GetParam() == "cuda") {
      try {
        device = cuda::open_device(0);
      } catch (const Error& error) {
        GTEST_SKIP() << error.what();
      }
    }
  }

  // In one step, and a few tokens at a time.
  void check(const Graph& graph, int64_t count, double limit, const std::set<std::string>& ops,
             const gpu::OffloadOptions& offload = {}) const {
    const std::vector<Token> tokens = random_tokens("text", count, vocabulary);
    const auto expected = evaluate_reference(graph, tokens);
    const Rig rig(device.get(), offload);
    PlanOptions own = options;
    own.precise = device == nullptr;
    for (const int64_t chunk : {512, 7}) {
      const Outcome outcome = rig.run(graph, tokens, chunk, own);
      EXPECT_LT(worst_error(outcome.rows, expected), limit) << "chunks of " << chunk;
      EXPECT_THAT(outcome.on_device, IsSupersetOf(device ? ops : std::set<std::string>()));
    }
  }

  std::unique_ptr<gpu::Device> device;
};

// A graph that begins with a product, so that what follows it is on the device too.
class Sketch {
 public:
  explicit Sketch(int64_t width)
      : rows_(graph.gather(constant("table", {vocabulary, width}), graph.tokens())) {}

  ValueId constant(const std::string& name, const Shape& shape) {
    return graph.constant(random_weight(name, shape));
  }

  ValueId product(int64_t outputs, ElementType type = ElementType::f32) {
    const Weight matrix = random_weight(std::to_string(++made_), {outputs, graph.width(rows_)});
    return graph.matmul(rows_, graph.constant(converted(matrix, type)));
  }

  GraphBuilder graph;

 private:
  ValueId rows_;
  int made_ = 0;
};

TEST_P(Ops, MultiplyByEveryWeightType) {
  for (const TypeTraits& type : all_element_types()) {
    if (can_encode(type.type)) {
      SCOPED_TRACE(type.name);
      Sketch sketch(is_float(type.type) ? 1031 : 1280);
      check(sketch.graph.finish(sketch.product(67, type.type)), 9, float_error, {"linear"});
    }
  }
}

TEST_P(Ops, ActivateInEveryWay) {
  for (int kind = 1; kind <= static_cast<int>(last_activation); ++kind) {
    SCOPED_TRACE(kind);
    Sketch sketch(8);
    GraphBuilder& graph = sketch.graph;
    const std::vector<float> large(40, kind == static_cast<int>(Activation::exp) ? 1 : 20);
    const ValueId input =
        graph.multiply(sketch.product(40), graph.constant(Weight::from_floats("", {40}, large)));
    check(graph.finish(graph.activate(input, static_cast<Activation>(kind))), 3, float_error,
          {"activate"});
  }
}

TEST_P(Ops, WorkAlongRows) {
  Sketch sketch(20);
  GraphBuilder& graph = sketch.graph;
  const ValueId rows = sketch.product(300);
  const ValueId table = graph.rotation_table({graph.positions(), sketch.constant("turns", {4}), 2});
  ValueId value = graph.norm({rows, sketch.constant("weight", {12}), sketch.constant("bias", {12}),
                              NormKind::layer, 1e-3F, 12});
  value =
      graph.rope({graph.rope({value, table, 12, Pairing::halves}), table, 10, Pairing::adjacent});
  value =
      graph.norm({value, sketch.constant("all", {300}), no_value, NormKind::length, 1e-6F, 150});
  value = graph.subtract(graph.multiply(value, sketch.product(3)), graph.clamp(rows, 0.1F));
  value = graph.slice(graph.soft_cap(graph.add(value, sketch.constant("shift", {300})), 2), 7, 280);
  check(graph.finish(graph.matmul(value, sketch.constant("head", {90, 280}))), 70, float_error,
        {"norm", "rope", "multiply", "subtract", "add", "clamp", "soft", "slice"});
}

TEST_P(Ops, MixTokensOrLeaveItToTheHost) {
  const std::map<std::string, std::set<std::string>> on_device{
      {"window", {"attention", "store"}}, {"long window with a cap and sinks", {"attention"}},
      {"chunks", {"attention"}},          {"ungated experts", {"route", "experts"}},
      {"sigmoid experts", {"experts"}},   {"preferred experts", {"route", "experts"}}};
  for (const auto& [name, graph] : mixer_graphs(vocabulary)) {
    SCOPED_TRACE(name);
    const bool is_long = name.starts_with("long window with a cap and");
    check(graph, is_long ? 290 : 80, cache_error,
          on_device.contains(name) ? on_device.at(name) : std::set<std::string>{"linear"});
  }
}

TEST_P(Ops, RunAModelWhollyAndInPart) {
  const Graph graph = llama_graph({.width = 72, .inner_width = 50});
  check(graph, 70, cache_error, {"linear", "rope", "attention", "select"});
  check(graph, 10, cache_error, {"linear", "attention"}, {.layers = 2});
  check(graph, 10, cache_error, {"linear"}, {.layers = 1});
}

// Without attention's halves before it, rounding cannot flip a choice.
TEST_P(Ops, RunExpertsHereOrThere) {
  Graph graph = llama_graph({.inner_width = 32, .layers = 1, .experts = 3, .chosen_experts = 3});
  quantize_weights(graph, ElementType::q4_0);
  check(graph, 70, cache_error, {"experts"});
  check(graph, 10, 3e-2, {"attention", "route"}, {.keeps_experts_on_cpu = true});
}

TEST_P(Ops, KeepSequencesApartAndCopyPages) {
  const Graph graph = llama_graph({.layers = 1});
  const std::vector<Token> tokens = random_tokens("text", 12, vocabulary);
  const auto expected = evaluate_reference(graph, tokens);
  const Rig rig(device.get());
  const auto plan = rig.backend().compile(graph, options);
  const std::array<PageId, 3> pages{5, 2, 9};
  const std::span all(tokens);
  FloatRows rows;
  const auto keep = [&](int, int64_t, std::span<const float> row) {
    rows.emplace_back(row.begin(), row.end());
  };
  plan->run(std::array{SequenceStep{all.first(10), 0, {&pages[0], 1}, 0}}, keep);
  plan->copy(StateKind::page, pages[0], pages[1]);
  plan->run(std::array{SequenceStep{all.first(3), 0, {&pages[2], 1}, 1},
                       SequenceStep{all.last(2), 10, {&pages[1], 1}, 2}},
            keep);
  EXPECT_LT(worst_error(rows, std::vector{expected[2], expected[10], expected[11]}), cache_error);
}

INSTANTIATE_TEST_SUITE_P(, Ops,
                         ::testing::Values("cpu", "vulkan", "vulkan_with_copies",
                                           "cuda_on_the_host", "cuda"),
                         [](const auto& tested) { return tested.param; });

class Offload : public ::testing::Test {
 protected:
  int64_t host_weight_bytes(const HostDeviceLimits& limits) const {
    const auto device = make_host_device(limits);
    return Rig(device.get()).backend().measure(graph, small).weight_bytes;
  }

  void expect_right(const HostDeviceLimits& limits, bool uses_device) const {
    const auto device = make_host_device(limits);
    const Outcome outcome = Rig(device.get()).run(graph, tokens, 4, small);
    EXPECT_LT(worst_error(outcome.rows, evaluate_reference(graph, tokens)), cache_error);
    EXPECT_EQ(outcome.on_device.contains("linear"), uses_device);
  }

  Graph graph = llama_graph({.layers = 6});
  std::vector<Token> tokens = random_tokens("text", 4, vocabulary);
  PlanOptions small{.max_batch_tokens = 8, .page_count = 2, .context = 64};
};

TEST_F(Offload, TakesAsManyLayersAsFit) {
  const int64_t all = host_weight_bytes({.claimed_bytes = 0});
  EXPECT_EQ(host_weight_bytes({}), 0);
  EXPECT_THAT(host_weight_bytes({.claimed_bytes = 600'000}),
              ::testing::AllOf(::testing::Gt(all / 4), ::testing::Lt(all * 3 / 4)));
  expect_right({.claimed_bytes = 600'000}, true);
}

TEST_F(Offload, FallsBackWhenMemoryRunsOut) {
  expect_right({.real_bytes = 600'000}, true);
  expect_right({.real_bytes = 1000}, false);
}

TEST_F(Offload, LeavesAMatrixBeyondTheBufferRangeToTheHost) {
  EXPECT_GT(host_weight_bytes({.largest_buffer = 40'000}), 0);
  expect_right({.largest_buffer = 40'000}, true);
}

TEST_F(Offload, LeavesOtherCachesToTheHost) {
  const auto device = make_host_device();
  small.cache_type = CacheType::q8;
  const Outcome outcome = Rig(device.get()).run(graph, tokens, 4, small);
  EXPECT_THAT(outcome.on_device, Not(Contains("attention")));
  EXPECT_LT(worst_error(outcome.rows, evaluate_reference(graph, tokens)), 5e-2);
}

TEST_F(Offload, ALostDeviceFailsTheRun) {
  const auto device = make_host_device({.launches_until_lost = 20});
  EXPECT_THAT([&] { Rig(device.get()).run(graph, tokens, 4, small); }, fails_with("was lost"));
}

}  // namespace
}  // namespace burro::testing
