#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "backends/cpu/cpu_backend.hpp"
#include "formats/gguf_writer.hpp"
#include "formats/json.hpp"
#include "models/description.hpp"
#include "support/random.hpp"
#include "support/rows.hpp"
#include "support/temporary_folder.hpp"
#include "tensor/views.hpp"

// Each fixture holds a configuration, its tensors' shapes, and part of the reference's output with
// weights that are seeded by their names. tests/conformance/make_fixtures.py writes them.
namespace burro::testing {

inline std::vector<std::string> fixture_names() {
  std::vector<std::string> names;
  for (const std::filesystem::directory_entry& entry :
       std::filesystem::directory_iterator(BURRO_FIXTURES)) {
    names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

class Fixture {
 public:
  using Json = nlohmann::ordered_json;

  explicit Fixture(const std::string& name)
      : json_(read_json(std::filesystem::path(BURRO_FIXTURES) / (name + ".json"))) {}

  // In BF16, like most published models.
  Weight weight(const std::string& name, const std::string& seed) const {
    const auto shape = json_["tensors"][name].get<Shape>();
    std::vector<float> values = random_weight(seed, shape.empty() ? Shape{1} : shape).to_floats();
    if (json_["draws"].contains(name)) {
      const auto [centre, spread] = json_["draws"][name].get<std::pair<double, double>>();
      values = random_floats(seed, element_count(shape));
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
    const std::filesystem::path path = folder_.path() / "model.gguf";
    write_gguf(path, model.gguf_settings, model.gguf_tensors, [](int64_t /*bytes*/) {});
    return open_checkpoint(path);
  }

  std::string reference() const { return json_.value("reference", "transformers"); }

  std::vector<Token> tokens() const { return json_["tokens"].get<std::vector<Token>>(); }

  template <class Rows>
  double error_of(const Rows& all_rows) const {
    const auto expected = json_["outputs"].get<std::vector<std::vector<double>>>();
    Rows rows;
    for (const size_t position : json_["positions"]) {
      rows.push_back(all_rows.at(position));
      rows.back().resize(expected.front().size());
    }
    return worst_error(rows, expected);
  }

  double error_on_cpu(const Checkpoint& source) const {
    ThreadTeam team(2);
    const auto backend = make_cpu_backend(team);
    const auto plan =
        backend->compile(describe_model(source).graph, {.precise = true, .page_count = 8});
    return error_of(run_sequence(*plan, tokens()));
  }

 private:
  Json json_;
  TemporaryFolder folder_;
};

inline std::string fixture_test_name(const ::testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace burro::testing
