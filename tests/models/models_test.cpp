// Each fixture holds a configuration, its tensors' shapes, and part of the reference's output with
// weights that are seeded by their names. tests/conformance/make_fixtures.py writes them.

#include <gmock/gmock.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <regex>

#include "backends/cpu/cpu_backend.hpp"
#include "formats/gguf_writer.hpp"
#include "formats/json.hpp"
#include "graph/reference.hpp"
#include "models/registry.hpp"
#include "support/errors.hpp"
#include "support/rows.hpp"
#include "support/temporary_folder.hpp"
#include "support/tiny_model.hpp"
#include "tensor/views.hpp"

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
      : json_(read_json(fs::path(BURRO_FIXTURES) / (name + ".json"))) {}

  // In BF16, like most published models.
  Weight weight(const std::string& name, const std::string& seed) const {
    const auto shape = json_["tensors"][name].get<Shape>();
    std::vector<float> values = random_weight(seed, shape.empty() ? Shape{1} : shape).to_floats();
    if (json_["draws"].contains(name)) {
      const auto [centre, spread] = json_["draws"][name].get<std::pair<double, double>>();
      values = testing::random_floats(seed, element_count(shape));
      for (float& value : values) {
        value = static_cast<float>(centre + spread * value);
      }
    }
    return converted(Weight::from_floats(name, shape, values), ElementType::bf16);
  }

  // A single number may come out the same from another seed.
  Weight other_weight(const std::string& name) const {
    std::string seed = name;
    while (weight(name, seed).to_floats() == weight(name, name).to_floats()) {
      seed.insert(0, "other ");
    }
    return weight(name, seed);
  }

  // The tensors that change the output.
  std::vector<std::string> telling_tensors() const {
    const Json& silent = json_["silent"];
    std::vector<std::string> names;
    for (const auto& entry : json_["tensors"].items()) {
      if (std::find(silent.begin(), silent.end(), entry.key()) == silent.end()) {
        names.push_back(entry.key());
      }
    }
    return names;
  }

  // `changes` is a JSON merge patch for the configuration.
  Checkpoint checkpoint(const std::string& changes = "{}") const {
    Json config = json_["config"];
    config.merge_patch(Json::parse(changes));
    Checkpoint made{CheckpointFormat::hugging_face, folder_.path(),
                    read_json_metadata(folder_.write("config.json", config.dump()))};
    for (const auto& entry : json_["tensors"].items()) {
      made.tensors.emplace(entry.key(), weight(entry.key(), entry.key()));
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

  std::vector<Token> tokens() const { return json_["tokens"].get<std::vector<Token>>(); }

  template <class Rows>
  double error_of(const Rows& all_rows) const {
    const auto expected = json_["outputs"].get<std::vector<std::vector<double>>>();
    Rows rows;
    for (const size_t position : json_["positions"]) {
      rows.push_back(all_rows.at(position));
      rows.back().resize(expected.front().size());
    }
    return testing::worst_error(rows, expected);
  }

  double error_on_cpu(const Checkpoint& source) const {
    ThreadTeam team(2);
    const auto backend = make_cpu_backend(team);
    const auto plan =
        backend->compile(describe_model(source).graph, {.precise = true, .page_count = 8});
    return error_of(testing::run_sequence(*plan, tokens()));
  }

 private:
  Json json_;
  testing::TemporaryFolder folder_;
};

class ArchitectureTest : public ::testing::TestWithParam<std::string> {
 protected:
  Fixture fixture{GetParam()};
};

TEST_P(ArchitectureTest, GivesTheOutputsOfItsReference) {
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
  // Experts are changed together, since a single one may not be chosen.
  const std::regex expert_number(R"(experts\.\d+)");
  std::map<std::string, std::vector<std::string>> kinds;
  for (const std::string& name : fixture.telling_tensors()) {
    kinds[std::regex_replace(name, expert_number, "experts")].push_back(name);
  }
  const Checkpoint sound = fixture.checkpoint();
  for (const auto& [kind, names] : kinds) {
    Checkpoint faulty = sound;
    for (const std::string& name : names) {
      faulty.tensors.at(name) = fixture.other_weight(name);
    }
    EXPECT_GT(fixture.error_on_cpu(faulty), 10 * error_limit) << kind;
  }
}

TEST_P(ArchitectureTest, NamesAMissingOrMisshapenTensor) {
  const Checkpoint sound = fixture.checkpoint();
  // transformers saves T5 as tied even with a head of its own. Either table may then be absent.
  const bool has_spare_table = sound.settings.find<bool>("tie_word_embeddings").value_or(false) &&
                               sound.tensors.contains("lm_head.weight");
  for (const std::string& name : fixture.telling_tensors()) {
    Checkpoint broken = sound;
    const auto describing = [&] { describe_model(broken); };
    broken.tensors.at(name) = random_weight(name, {3, 5});
    EXPECT_THAT(describing, fails_with(name, "[3, 5]"));
    if (has_spare_table && (name == "lm_head.weight" || name == "shared.weight")) {
      continue;
    }
    broken.tensors.erase(name);
    // A tensor may have several spellings, which agree up to the number of its layer.
    const size_t number = name.find_first_of("0123456789");
    const std::string layer = number == name.npos ? "" : name.substr(0, number + 1);
    EXPECT_THAT(describing, fails_with(layer, "is missing")) << name;
  }
}

std::string test_name(const ::testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace(name, '-', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(, ArchitectureTest, ::testing::ValuesIn(fixture_names()), test_name);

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

  checkpoint.tensors.at("lm_head.weight") = fixture.weight(embedding, embedding);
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
