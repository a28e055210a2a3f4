// Each fixture holds a configuration, its tensors' shapes, and the logits that transformers gives
// with the seeded weights of random_weight. tests/conformance/make_fixtures.py writes them.

#include <gmock/gmock.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "backends/cpu/cpu_backend.hpp"
#include "formats/gguf_writer.hpp"
#include "formats/json.hpp"
#include "graph/reference.hpp"
#include "models/registry.hpp"
#include "support/errors.hpp"
#include "support/rows.hpp"
#include "support/temporary_folder.hpp"
#include "support/tiny_model.hpp"

namespace burro {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;
using testing::fails_with;
using testing::random_weight;

constexpr double error_limit = 1e-4;

std::vector<std::string> fixture_names() {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(BURRO_FIXTURES)) {
    names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

class Fixture {
 public:
  explicit Fixture(const std::string& name)
      : name_(name), json_(read_json(fs::path(BURRO_FIXTURES) / (name + ".json"))) {}

  // `changes` is a JSON merge patch for the configuration.
  Checkpoint checkpoint(const std::string& changes = "{}") const {
    Json config = json_["config"];
    config.merge_patch(Json::parse(changes));
    Checkpoint made{CheckpointFormat::hugging_face, folder_.path(),
                    read_json_metadata(folder_.write("config.json", config.dump()))};
    for (const auto& [name, shape] : json_["tensors"].items()) {
      made.tensors.emplace(name, random_weight(name, shape.get<Shape>()));
    }
    return made;
  }

  Checkpoint as_gguf() const {
    ModelDescription model = describe_model(checkpoint());
    model.gguf_settings.set("general.architecture", model.architecture);
    const fs::path path = folder_.path() / "model.gguf";
    write_gguf(path, model.gguf_settings, model.gguf_tensors, [](int64_t /*bytes*/) {});
    return open_checkpoint(path);
  }

  std::vector<Token> tokens() const {
    const int64_t count = json_["positions"].back().get<int64_t>() + 1;
    return testing::random_tokens(name_, count, json_["config"]["vocab_size"]);
  }

  template <class Rows>
  double error_of(const Rows& all_rows) const {
    Rows rows;
    for (const size_t position : json_["positions"]) {
      rows.push_back(all_rows.at(position));
    }
    return testing::worst_error(rows, json_["logits"].get<std::vector<std::vector<double>>>());
  }

  double error_on_cpu(const Checkpoint& source) const {
    ThreadTeam team(2);
    const auto backend = make_cpu_backend(team);
    const auto plan =
        backend->compile(describe_model(source).graph, {.precise = true, .page_count = 8});
    return error_of(testing::run_sequence(*plan, tokens()));
  }

 private:
  std::string name_;
  Json json_;
  testing::TemporaryFolder folder_;
};

class ArchitectureTest : public ::testing::TestWithParam<std::string> {
 protected:
  Fixture fixture{GetParam()};
};

TEST_P(ArchitectureTest, GivesTheLogitsOfTransformers) {
  EXPECT_LT(fixture.error_on_cpu(fixture.checkpoint()), error_limit);
}

TEST_P(ArchitectureTest, GivesThemFromItsOwnGguf) {
  EXPECT_LT(fixture.error_on_cpu(fixture.as_gguf()), error_limit);
}

TEST_P(ArchitectureTest, GivesThemInTheReferenceEvaluator) {
  const Graph graph = describe_model(fixture.checkpoint()).graph;
  EXPECT_LT(fixture.error_of(evaluate_reference(graph, fixture.tokens())), error_limit);
}

TEST_P(ArchitectureTest, NoticesAFaultInAnyTensor) {
  for (const auto& [name, weight] : fixture.checkpoint().tensors) {
    Checkpoint faulty = fixture.checkpoint();
    faulty.tensors.at(name) = random_weight("other " + name, weight.shape());
    EXPECT_GT(fixture.error_on_cpu(faulty), 10 * error_limit) << name;
  }
}

TEST_P(ArchitectureTest, NamesAMissingOrMisshapenTensor) {
  for (const auto& entry : fixture.checkpoint().tensors) {
    const std::string& name = entry.first;
    Checkpoint broken = fixture.checkpoint();
    const auto describing = [&] { describe_model(broken); };
    broken.tensors.at(name) = random_weight(name, {3, 5});
    EXPECT_THAT(describing, fails_with(name, "[3, 5]"));
    broken.tensors.erase(name);
    // Experts and their router have several spellings, of which the message gives one.
    const bool is_respelled =
        name.find("mlp.experts.") != name.npos || name.ends_with("mlp.gate.weight");
    EXPECT_THAT(describing,
                fails_with(is_respelled ? name.substr(0, name.find("mlp.")) : name, "missing"));
  }
}

INSTANTIATE_TEST_SUITE_P(, ArchitectureTest, ::testing::ValuesIn(fixture_names()));

auto describing(const std::string& fixture, const std::string& changes) {
  return [=] { return describe_model(Fixture(fixture).checkpoint(changes)); };
}

TEST(Models, ReadTheOldSpellingOfRopeSettings) {
  const Fixture fixture("llama3");
  const Checkpoint old = fixture.checkpoint(R"({"rope_parameters": null, "rope_theta": 5000,
      "rope_scaling": {"type": "llama3", "factor": 8, "low_freq_factor": 1, "high_freq_factor": 4,
                       "original_max_position_embeddings": 64}})");
  EXPECT_LT(fixture.error_on_cpu(old), error_limit);
}

TEST(Models, OpenABaseModelWithItsMaskBuffers) {
  const Fixture fixture("gpt2");
  Checkpoint base = fixture.checkpoint();
  for (const auto& [name, weight] : std::exchange(base.tensors, {})) {
    base.tensors.emplace(name.substr(name.find('.') + 1), weight);
  }
  base.tensors.emplace("h.0.attn.bias", random_weight("mask", {1, 1, 8, 8}));
  EXPECT_LT(fixture.error_on_cpu(base), error_limit);
}

TEST(Models, HoldATiedMatrixOnceUnderAnyOfItsNames) {
  const Fixture fixture("qwen2");
  Checkpoint checkpoint = fixture.checkpoint();
  const size_t tensor_count = checkpoint.tensors.size();
  const std::string embedding = "model.embed_tokens.weight";
  const Shape shape = checkpoint.tensors.at(embedding).shape();
  checkpoint.tensors.emplace("lm_head.weight", random_weight("another", shape));
  EXPECT_EQ(describe_model(checkpoint).gguf_tensors.size(), tensor_count + 1);

  checkpoint.tensors.at("lm_head.weight") = random_weight(embedding, shape);
  EXPECT_EQ(describe_model(checkpoint).gguf_tensors.size(), tensor_count);
  checkpoint.tensors.erase(embedding);
  EXPECT_EQ(describe_model(checkpoint).gguf_tensors.size(), tensor_count);
  EXPECT_LT(fixture.error_on_cpu(checkpoint), error_limit);
}

TEST(Models, OpenEarlyGgufFilesOfQwensExperts) {
  const Fixture fixture("qwen2moe");
  Checkpoint early = fixture.as_gguf();
  const Metadata settings = std::exchange(early.settings, {});
  for (const auto& [key, value] : settings.entries()) {
    if (key != "qwen2moe.expert_feed_forward_length") {
      early.settings.set(key, value);
    }
  }
  early.settings.set("qwen2moe.feed_forward_length", int64_t{3} * 40);
  EXPECT_LT(fixture.error_on_cpu(early), error_limit);
}

TEST(Models, RefuseByNameWhatWouldChangeTheAnswer) {
  EXPECT_THAT(describing("llama", R"({"model_type": "t9"})"), fails_with("\"t9\"", "qwen3"));
  EXPECT_THAT(describing("llama", R"({"hidden_act": "relu"})"),
              fails_with("hidden_act = \"relu\""));
  EXPECT_THAT(describing("llama", R"({"rope_parameters": {"rope_type": "dynamic"}})"),
              fails_with("config.json", "rope_parameters.rope_type = \"dynamic\""));
  EXPECT_THAT(describing("qwen2-yarn", R"({"rope_parameters": {"attention_factor": 2}})"),
              fails_with("attention_factor"));
  EXPECT_THAT(describing("gpt2", R"({"scale_attn_by_inverse_layer_idx": true})"),
              fails_with("scale_attn_by_inverse_layer_idx"));
  EXPECT_THAT(describing("llama", R"({"num_hidden_layers": 1})"),
              fails_with("layers.1.", "no place"));
}

TEST(Models, RefuseSettingsOutOfRange) {
  EXPECT_THAT(describing("llama", R"({"num_attention_heads": 0})"),
              fails_with("num_attention_heads = 0"));
  EXPECT_THAT(describing("llama", R"({"num_key_value_heads": 3})"), fails_with("must divide"));
  EXPECT_THAT(describing("llama", R"({"num_hidden_layers": 2000000000})"),
              fails_with("between 1 and"));
  EXPECT_THAT(describing("llama", R"({"hidden_size": null})"), fails_with("hidden_size"));
  EXPECT_THAT(describing("llama", R"({"head_dim": 15})"), fails_with("head_dim = 15", "even"));
  EXPECT_THAT(describing("llama", R"({"rms_norm_eps": -1})"), fails_with("rms_norm_eps = -1"));
  EXPECT_THAT(describing("llama", R"({"rope_parameters": {"rope_theta": 1e-50}})"),
              fails_with("rope_theta = 1e-50"));
}

TEST(Models, KnowTheContextInWhichTheyAreExact) {
  EXPECT_EQ(describing("mistral", "{}")().context_length, 512);
  const ModelDescription windowed = describing("mistral", R"({"sliding_window": 100})")();
  EXPECT_EQ(windowed.context_length, 512);
  EXPECT_EQ(windowed.gguf_settings.get<int64_t>("llama.context_length"), 512);
  EXPECT_EQ(windowed.gguf_settings.get<int64_t>("llama.attention.sliding_window"), 100);
  EXPECT_EQ(describing("qwen2", R"({"sliding_window": 100})")().context_length, 512);
  EXPECT_EQ(describing("qwen2-yarn", R"({"max_position_embeddings": 128})")().context_length, 512);
}

}  // namespace
}  // namespace burro
