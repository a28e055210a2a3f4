#include "onnx/importer.hpp"

#include <gmock/gmock.h>

#include <random>

#include "backends/cpu/cpu_backend.hpp"
#include "support/errors.hpp"
#include "support/onnx_writer.hpp"
#include "support/temporary_folder.hpp"

namespace burro {
namespace {

namespace fs = std::filesystem;
using namespace testing::onnx;
using ::testing::ElementsAre;
using testing::fails_with;

class Importing : public ::testing::Test {
 protected:
  // y = x + w, for two columns.
  static std::string adding(const std::string& content, const std::string& attributes = "") {
    return model(input("x", float32, {-1, 2}) + tensor("w", {2}, content) +
                 node("Add", {"x", "w"}, "y", attributes) + output("y"));
  }

  std::vector<float> run(const std::string& file, const Array& given) {
    generic::Network network(onnx::import_file(folder.write("model/m.onnx", file)), *backend,
                             {.memory_bytes = 1 << 20});
    return network.run(std::array{given.view()}).front().values<float>();
  }

  auto running(const std::string& file) {
    return [this, file] { run(file, ones); };
  }

  testing::TemporaryFolder folder;
  ThreadTeam team{1};
  std::unique_ptr<Backend> backend = make_cpu_backend(team);
  Array ones = Array::of<float>(ElementType::f32, {1, 2}, {1, 1});
};

TEST_F(Importing, ListsAllThatIsNotSupportedAtOnce) {
  const std::string graph = input("x", complex64, {2}) + node("Loop", {"x"}, "a") +
                            node("Relu", {"a"}, "b") +
                            node("Det", {"b"}, "y", field(7, "my.domain"));
  EXPECT_THAT(running(model(graph + output("y"))),
              fails_with("m.onnx", "Loop, my.domain.Det, the type complex64"));
}

TEST_F(Importing, IgnoresNoAttribute) {
  EXPECT_THAT(running(adding(raw({1, 2}), attribute("broadcast", 1))),
              fails_with("Add \"y\"", "attribute broadcast"));
}

TEST_F(Importing, SaysWhichInputItExpects) {
  const std::string file = adding(raw({1, 2}));
  EXPECT_THAT(run(file, Array(ElementType::f64, ones.view())), ElementsAre(2, 3));
  EXPECT_THAT(
      [&] {
        run(file, Array(ElementType::f32, Shape{2, 3}));
      },
      fails_with("\"x\" must be float32 [?, 2], but is float32 [2, 3]"));
  EXPECT_THAT([&] { run(file, Array(ElementType::i64, ones.view())); }, fails_with("but is int64"));
}

TEST_F(Importing, ReadsExternalDataFromItsOwnFolderOnly) {
  const std::string zeros(8, '\0');
  const fs::path secret = folder.write("secret", zeros);
  folder.write("model/data/w", zeros);
  fs::create_symlink(secret, folder.path() / "model/link");
  EXPECT_THAT(run(adding(external("data/w")), ones), ElementsAre(1, 1));
  for (const std::string& location :
       {secret.string(), {"../secret"}, {"data/../../secret"}, {"link"}}) {
    EXPECT_THAT(running(adding(external(location))), fails_with("not inside the model's folder"));
  }
  folder.write("model/short", "1234");
  EXPECT_THAT(running(adding(external("short"))), fails_with("truncated"));
}

TEST_F(Importing, KeepsConstantsWithinTheMemoryBudget) {
  const auto integers = [](const std::string& name, const Shape& values) {
    std::string message = field(8, name) + field(2, int64) + field(1, std::ssize(values));
    for (const int64_t value : values) {
      message += field(7, value);
    }
    return field(5, message);
  };
  const std::string reflecting = field(5, field(1, "mode") + field(4, "reflect") + field(20, 3));
  // The view takes no memory until its values or places are asked for.
  const std::string start = input("x", float32, {1, 2}) + integers("shape", {1, int64_t{1} << 38}) +
                            node("ConstantOfShape", {"shape"}, "view") +
                            integers("pads", {0, INT32_MAX, 0, INT32_MAX});
  for (const std::string& rest :
       {node("Neg", {"view"}, "a") + node("ReduceMax", {"a"}, "y"), node("EyeLike", {"view"}, "y"),
        node("Reshape", {"x", "view"}, "y"), node("Pad", {"x", "pads"}, "y", reflecting)}) {
    EXPECT_THAT(running(model(start + rest + output("y"))), fails_with("constants need", "budget"));
  }
}

TEST_F(Importing, GivesAnErrorOrAResultForAnyDamage) {
  const std::string file =
      model(input("x", float32, {-1, 2}) + tensor("w", {2, 2}, raw({1, 2, 3, 4})) +
            node("Gemm", {"x", "w"}, "a", attribute("transB", 1)) +
            node("Concat", {"a", "x"}, "b", attribute("axis", 1)) + node("Softmax", {"b"}, "y") +
            output("y"));
  ASSERT_EQ(run(file, ones).size(), 4);
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string damaged =
        file.substr(0, round % 10 == 0 ? 1 + random() % file.size() : file.size());
    damaged[random() % damaged.size()] = static_cast<char>(random());
    try {
      run(damaged, ones);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace burro
