// The toolchain on every architecture's fixture.

#include <gmock/gmock.h>

#include "base/log.hpp"
#include "fixture.hpp"
#include "graph/reference.hpp"
#include "graph/training/differentiate.hpp"
#include "toolchain/adapters/merge.hpp"
#include "toolchain/prune/prune.hpp"
#include "toolchain/prune/scores.hpp"
#include "toolchain/training/lesson.hpp"
#include "toolchain/training/trainable_adapter.hpp"

namespace burro {
namespace {

using testing::random_floats;
using testing::worst_error;

class Toolchain : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const ModelDescription folder = describe_model(fixture.checkpoint());
    if (folder.kind != ModelKind::decoder || !folder.fits_gguf) {
      GTEST_SKIP();
    }
    model.emplace(fixture.checkpoint());
  }

  bool can_be_trained() const {
    return !op_without_gradient(model->description().graph) && !model->folder_matrices().empty();
  }

  ScoredText text(const std::string& seed, int64_t length, int64_t first_target) const {
    return scored_from(testing::random_tokens(seed, length, model->description().vocabulary_size),
                       first_target);
  }

  Graph with_adapter(TrainableAdapter& adapter) const {
    Graph graph = model->description().graph;
    apply_adapters(*model, std::array{fit_to_model(adapter.to_peft(), *model)}, graph);
    return graph;
  }

  testing::FloatRows logits_of(const Graph& graph, std::span<const Token> tokens) const {
    return testing::run_sequence(*backend->compile(graph, {.precise = true, .page_count = 8}),
                                 tokens);
  }

  testing::Fixture fixture{GetParam()};
  std::optional<GgufModel> model;
  ThreadTeam team{2};
  std::unique_ptr<Backend> backend = make_cpu_backend(team);
  MemoryLedger ledger;
  Workshop workshop{*backend, team, ledger, true};
};

void fill_at_random(TrainableAdapter& adapter) {
  int number = 0;
  for (std::vector<float>* values : adapter.values()) {
    *values = random_floats(std::to_string(++number), std::ssize(*values));
    std::ranges::transform(*values, values->begin(), [](float value) { return value / 16; });
  }
}

double reference_loss(const Graph& graph, const ScoredTexts& texts) {
  double loss = 0;
  for (const ScoredText& text : texts) {
    const auto rows = evaluate_reference(graph, text.tokens);
    for (size_t next = 1; next < rows.size(); ++next) {
      const std::vector<double>& logits = rows[next - 1];
      const double total = std::transform_reduce(logits.begin(), logits.end(), 0.0, std::plus(),
                                                 [](double logit) { return std::exp(logit); });
      loss += text.is_target[next] ? std::log(total) - logits[text.tokens[next]] : 0;
    }
  }
  return loss;
}

// Moves each matrix so far along its gradient that all change the loss alike. Returns the change
// that the gradients predict.
double move_along_gradients(TrainableAdapter& adapter, double change_by_each) {
  double predicted = 0;
  for (training::Parameter* parameter : adapter.parameters()) {
    const std::vector<float>& gradient = parameter->gradient;
    const double squares =
        std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0);
    for (size_t index = 0; index < gradient.size(); ++index) {
      float& value = parameter->values[index];
      const double before = value;
      value += static_cast<float>(change_by_each * gradient[index] / (squares + 1e-2));
      predicted += (value - before) * gradient[index];
    }
  }
  return predicted;
}

TEST_P(Toolchain, GradientsPredictTheChangeInTheReferencesLoss) {
  if (!can_be_trained()) {
    GTEST_SKIP();
  }
  ScoredTexts texts{text("long", 51, 20), text("short", 6, 1)};
  texts[0].is_target[30] = false;
  TrainableAdapter adapter(*model, {.rank = 3, .alpha = 6}, 0);
  fill_at_random(adapter);
  Lesson lesson(nullptr);
  Graph graph = model->description().graph;
  differentiate(graph, {&lesson, adapter.add_to(graph)});
  RunningModel running(workshop, model->description(), graph, {64, 2});
  const std::array<const ScoredText*, 2> batch{&texts.front(), &texts.back()};
  const double loss = lesson.teach(running.engine(), batch, true);
  // Validation leaves the gradients alone.
  EXPECT_EQ(lesson.teach(running.engine(), batch, false), loss);

  constexpr double change = 2e-6;
  move_along_gradients(adapter, -change);
  const double lower = reference_loss(with_adapter(adapter), texts);
  const double predicted = move_along_gradients(adapter, 2 * change);
  const double higher = reference_loss(with_adapter(adapter), texts);
  EXPECT_NEAR(loss / lower, 1, 1e-4);
  EXPECT_NEAR((higher - lower) / predicted, 1, 1e-3);
}

TEST_P(Toolchain, AMergedAdapterAnswersAsAnAppliedOne) {
  if (model->folder_matrices().empty()) {
    GTEST_SKIP();
  }
  Checkpoint floats = model->contents();
  for (auto& [name, weight] : floats.tensors) {
    weight = converted(weight, ElementType::f32);
  }
  model = model->with(floats);
  TrainableAdapter adapter(*model, {.rank = 3, .alpha = 6}, 0);
  fill_at_random(adapter);
  const std::vector<Token> tokens = text("text", 9, 1).tokens;
  const testing::FloatRows applied = logits_of(with_adapter(adapter), tokens);
  const GgufModel whole = merged(*model, std::array{fit_to_model(adapter.to_peft(), *model)});
  EXPECT_LT(worst_error(logits_of(whole.description().graph, tokens), applied), 1e-4);
  EXPECT_GT(worst_error(logits_of(model->description().graph, tokens), applied), 1e-3);
}

// A part that scores 0 adds nothing on the calibration text, so the text cannot tell that it went.
TEST_P(Toolchain, PruningTakesChannelsThatAddNothing) {
  Checkpoint contents = model->contents();
  int64_t silenced = 0;
  for (auto& [name, weight] : contents.tensors) {
    if (name.ends_with(".ffn_down.weight")) {
      std::vector<float> values = weight.to_floats();
      for (size_t index = layer_of(name).value() % 2; index < values.size(); index += 2) {
        values[index] = 0;
      }
      weight = Weight::from_floats(name, weight.shape(), values);
      ++silenced;
    }
  }
  // Gemma 3n compares each channel with the spread of all, and Jamba has one width for experts too.
  if (silenced == 0 || GetParam() == "gemma3n" || GetParam() == "jamba") {
    GTEST_SKIP();
  }
  model = model->with(contents);
  const std::vector<Token> tokens = text("text", 9, 1).tokens;
  log::set_level(log::Level::warning);
  const GgufModel pruned = prune(workshop, *model, {.channels = 0.25, .calibration = {tokens}});
  EXPECT_LT(pruned.bytes(), model->bytes());
  EXPECT_LT(worst_error(logits_of(pruned.description().graph, tokens),
                        logits_of(model->description().graph, tokens)),
            1e-4);
}

TEST(TrainedAdapter, NamesAMultimodalModelsLayersAsTransformersLoadsThem) {
  for (const auto& [name, prefix] : {std::pair("llama4-multimodal", "language_model.model."),
                                     {"gemma3-multimodal", "model.language_model."}}) {
    const testing::Fixture fixture(name);
    const GgufModel model(fixture.checkpoint());
    TrainableAdapter adapter(model, {.rank = 1}, 0);
    const std::string module = std::string(prefix) + "layers.0.self_attn.q_proj";
    EXPECT_TRUE(adapter.to_peft().tensors.contains(peft_up_name(module))) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(All, Toolchain, ::testing::ValuesIn(testing::fixture_names()),
                         testing::fixture_test_name);

}  // namespace
}  // namespace burro
