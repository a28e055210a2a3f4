#include <nlohmann/json.hpp>

#include "formats/npy.hpp"
#include "formats/npy_reader.hpp"
#include "support/onnx_writer.hpp"
#include "support/with_model.hpp"

namespace burro::testing {
namespace {

using namespace onnx;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;

class OnnxCommands : public ::testing::Test {
 protected:
  std::string save(const std::string& name, const Array& array) const {
    write_npy(folder.path() / name, array.view());
    return folder.path() / name;
  }

  std::string write_model(const std::string& graph) const {
    return folder.write("model.onnx", model(graph));
  }

  TemporaryFolder folder;
};

TEST_F(OnnxCommands, InferWritesEachOutputInsideTheFolder) {
  const std::string file =
      write_model(input("x", float32, {-1}) + node("Softmax", {"x"}, "../y") + output("../y"));
  const std::string values = save("x.npy", Array::of<double>(ElementType::f64, {3}, {2, 1, 0.5}));
  const Arguments infer{"infer", file, "-o", folder.path() / "out"};
  EXPECT_THAT(output_of(infer + Arguments{"--input", "x=" + values}), HasSubstr("float32 [3]"));
  EXPECT_THAT(read_npy(folder.path() / "out/.._y.npy").view().values<float>(),
              ElementsAre(FloatNear(0.63, 0.005), FloatNear(0.23, 0.005), FloatNear(0.14, 0.005)));

  EXPECT_THAT(run_burro(infer), is_refusal(1, "--input x=FILE.npy", "float32 [?]"));
  EXPECT_THAT(run_burro(infer + Arguments{"--input", "z=" + values}),
              is_refusal(1, "\"z\"", "takes x"));
  EXPECT_THAT(run_burro({"run", file, "hello"}), is_refusal(1, "not a text model", "burro infer"));
  EXPECT_THAT(output_of({"inspect", file}), HasSubstr("float32 [?]"));
}

TEST_F(OnnxCommands, ClassifyUsesTheModelsPreparationAndLabels) {
  const std::string file = write_model(input("pixels", float32, {1, 3, 2, 2}) +
                                       node("GlobalAveragePool", {"pixels"}, "means") +
                                       node("Flatten", {"means"}, "logits") + output("logits"));
  folder.write("config.json", R"({"id2label": {"0": "red", "1": "green", "2": "blue"}})");
  folder.write("preprocessor_config.json",
               R"({"size": 2, "image_mean": 0, "image_std": [1, 1, 0.25]})");
  // A BMP file of one pixel, which is red with half as much blue.
  const std::string header{"BM\x3A\0\0\0\0\0\0\0\x36\0\0\0\x28\0\0\0\1\0\0\0\1\0\0\0\1\0\x18\0",
                           30};
  const std::string image =
      folder.write("purple.bmp", header + std::string(24, '\0') + "\x80" + '\0' + "\xFF" + '\0');
  const auto classes = nlohmann::json::parse(output_of({"classify", file, image, "--top", "2"}));
  ASSERT_EQ(classes.size(), 2);
  EXPECT_EQ(classes[0]["label"], "blue");
  EXPECT_NEAR(classes[0]["score"].get<double>(), 0.667, 0.001);
  EXPECT_EQ(classes[1]["label"], "red");

  EXPECT_THAT(run_burro({"classify", file, file}), is_refusal(1, "not a JPEG"));
  EXPECT_THAT(run_burro({"classify", file, image, "--quant", "q8_0"}), is_refusal(2, "--quant"));
  folder.write("preprocessor_config.json", R"({"size": 2, "do_pad": true})");
  EXPECT_THAT(run_burro({"classify", file, image}), is_refusal(1, "do_pad"));
  folder.write("preprocessor_config.json", R"({"size": 2, "image_mean": 0, "image_std": 0})");
  EXPECT_THAT(run_burro({"classify", file, image}), is_refusal(1, "image_std"));
}

}  // namespace
}  // namespace burro::testing
