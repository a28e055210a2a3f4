#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "formats/checkpoint.hpp"
#include "support/errors.hpp"
#include "support/sample_files.hpp"
#include "support/temporary_folder.hpp"

namespace burro::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::Key;

constexpr char fp8_one = 0x38;

struct Stored {
  std::string name;
  std::string type;
  Shape shape;
  std::string bytes;
};

Stored fp8_ones(const Shape& shape) {
  return {"w", "F8_E4M3", shape, std::string(element_count(shape), fp8_one)};
}

// 1, 2, 3 and so on.
Stored counting(const std::string& name, const Shape& shape) {
  Stored tensor{name, "F32", shape, ""};
  for (int64_t number = 1; number <= element_count(shape); ++number) {
    tensor.bytes += bytes_of(static_cast<float>(number));
  }
  return tensor;
}

class Packing : public ::testing::Test {
 protected:
  Packing() { set_packing(R"("quant_method": "fp8", "weight_block_size": [2, 3])"); }

  void set_packing(std::string_view fields) {
    folder.write("config.json", fmt::format(R"({{"quantization_config": {{{}}}}})", fields));
  }

  Checkpoint open(const std::vector<Stored>& tensors) {
    nlohmann::json header = nlohmann::json::object();
    std::string data;
    for (const auto& [name, type, shape, bytes] : tensors) {
      const std::vector offsets{data.size(), data.size() + bytes.size()};
      header[name] = {{"dtype", type}, {"shape", shape}, {"data_offsets", offsets}};
      data += bytes;
    }
    folder.write("model.safetensors", with_length(header.dump()) + data);
    return open_checkpoint(folder.path());
  }

  auto opening(const std::vector<Stored>& tensors = {}) {
    return [this, tensors] { open(tensors); };
  }

  std::vector<float> scale_of_each_value(const Shape& shape, const Shape& scale_shape) {
    return open({fp8_ones(shape), counting("w_scale", scale_shape)}).tensors.at("w").to_floats();
  }

  TemporaryFolder folder;
};

TEST_F(Packing, Fp8BecomesOneWeightThatCanBeNarrowed) {
  // 1.125, -448 and the least positive value.
  Checkpoint checkpoint = open({{"a.weight", "F8_E4M3", {1, 3}, "\x39\xFE\x01"},
                                {"a.weight_scale_inv", "F32", {1, 1}, bytes_of(0.1F)},
                                counting("a.input_scale", {}),
                                counting("router.per_expert_scale", {2})});
  ASSERT_THAT(checkpoint.tensors, ElementsAre(Key("a.weight"), Key("router.per_expert_scale")));
  const Weight& weight = checkpoint.tensors.at("a.weight");
  EXPECT_THAT(weight.to_floats(), ElementsAre(1.125F * 0.1F, -448 * 0.1F, 0.1F / 512));
  narrow_fp8_weights(checkpoint);
  EXPECT_EQ(weight.type(), ElementType::f16);
  const auto near = [](float value) { return ::testing::FloatNear(value, std::abs(value) / 2048); };
  EXPECT_THAT(weight.to_floats(), ElementsAre(near(0.1125F), near(-44.8F), near(0.1F / 512)));
}

TEST_F(Packing, Fp8BlocksMayBeCutShort) {
  const std::vector<float> matrix{1, 1, 1, 2, 1, 1, 1, 2, 3, 3, 3, 4};
  EXPECT_EQ(scale_of_each_value({3, 4}, {2, 2}), matrix);
  EXPECT_THAT(scale_of_each_value({2, 3, 1}, {2, 2, 1}), ElementsAre(1, 1, 2, 3, 3, 4));

  folder.write("config.json", R"({"text_config": {"quantization_config": {
      "quant_method": "compressed-tensors", "format": "float-quantized",
      "config_groups": {"group_0": {"weights": {"block_structure": [2, 3]}}}}}})");
  EXPECT_EQ(scale_of_each_value({3, 4}, {2, 2}), matrix);
}

TEST_F(Packing, Fp8ScalesMayServeARowAMatrixOrAll) {
  set_packing(R"("quant_method": "fp8")");
  EXPECT_THAT(scale_of_each_value({2, 2}, {2, 1}), ElementsAre(1, 1, 2, 2));
  EXPECT_THAT(scale_of_each_value({2, 2}, {2}), ElementsAre(1, 1, 2, 2));
  EXPECT_THAT(scale_of_each_value({2, 2, 1}, {2, 2}), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(scale_of_each_value({2, 2, 1}, {2, 1, 1}), ElementsAre(1, 1, 2, 2));
  EXPECT_THAT(scale_of_each_value({2, 2, 1}, {}), ElementsAre(1, 1, 1, 1));
}

TEST_F(Packing, Fp8NeedsScalesThatFit) {
  EXPECT_THAT(opening({fp8_ones({3, 4})}), fails_with("lacks tensor w_scale_inv"));
  EXPECT_THAT(opening({fp8_ones({3, 4}), counting("w_scale", {1, 4})}),
              fails_with("w_scale is F32 [1, 4]", "weight_block_size"));
  EXPECT_THAT(opening({fp8_ones({3, 4}), {"w_scale", "U8", {}, "a"}}), fails_with("is U8"));
  EXPECT_THAT(opening({fp8_ones({4}), counting("w_scale", {})}), fails_with("w [4]"));
  EXPECT_THAT(opening({fp8_ones({0, 4}), counting("w_scale", {})}), fails_with("w [0, 4]"));
  for (const std::string block : {"[0, 2]", "[2]", "[2, 9223372036854775807]"}) {
    set_packing(R"("quant_method": "fp8", "weight_block_size": )" + block);
    EXPECT_THAT(opening({fp8_ones({3, 4})}), fails_with("weight_block_size must be two"));
  }
}

TEST_F(Packing, Mxfp4KeepsEveryValue) {
  const std::vector<float> levels{0, 0.5, 1, 1.5, 2, 3, 4, 6, 0, -0.5, -1, -1.5, -2, -3, -4, -6};
  Stored codes{"w_blocks", "U8", {2, 3, 2, 16}, ""};
  Stored exponents{"w_scales", "U8", {2, 3, 2}, ""};
  std::vector<float> expected;
  for (int block = 0; block < element_count(exponents.shape); ++block) {
    exponents.bytes += static_cast<char>(120 + block);
    for (int index = 0; index < 16; ++index) {
      const auto byte = static_cast<uint8_t>(37 * codes.bytes.size());
      codes.bytes += static_cast<char>(byte);
      expected.push_back(std::ldexp(levels[byte % 16], block - 7));
      expected.push_back(std::ldexp(levels[byte / 16], block - 7));
    }
  }
  set_packing(R"("quant_method": "mxfp4")");
  const Checkpoint checkpoint = open({codes, exponents});
  ASSERT_THAT(checkpoint.tensors, ElementsAre(Key("w")));
  const Weight& weight = checkpoint.tensors.at("w");
  EXPECT_EQ(weight.type(), ElementType::mxfp4);
  EXPECT_EQ(weight.shape(), (Shape{2, 3, 64}));
  EXPECT_EQ(weight.to_floats(), expected);

  std::vector<std::byte> all;
  std::vector<std::byte> part;
  EXPECT_THAT(weight.read_rows(0, 6, all).last(2 * weight.row_bytes()),
              ElementsAreArray(weight.read_rows(4, 2, part)));
}

TEST_F(Packing, Mxfp4NeedsBothPartsToFit) {
  const Stored codes{"w_blocks", "U8", {1, 16}, std::string(16, 'a')};
  EXPECT_THAT(opening({codes}), fails_with("lacks tensor w_scales"));
  EXPECT_THAT(opening({codes, {"w_scales", "U8", {2}, "ab"}}), fails_with("w_scales (U8 [2])"));
  EXPECT_THAT(opening({codes, counting("w_scales", {1})}), fails_with("w_scales (F32 [1])"));
  EXPECT_THAT(opening({codes, {"w_scales", "U8", {1}, "a"}, counting("w", {1})}),
              fails_with("both w and w_blocks"));
}

TEST_F(Packing, OtherFormsAreRefusedByName) {
  const std::vector<std::pair<std::string, std::string>> forms{
      {R"("quant_method": "awq", "bits": 4)", "awq"},
      {R"("quant_method": "gptq")", "gptq"},
      {R"("quant_method": "bitsandbytes")", "bitsandbytes"},
      {R"("quant_method": "compressed-tensors", "format": "pack-quantized")", "pack-quantized"},
      {R"("quant_method": "modelopt", "quant_algo": "NVFP4")", "modelopt NVFP4"},
      {R"("quant_method": "fp8", "transform_config": {"type": "hadamard"})", "transform_config"},
      {R"("bits": 4)", "an unnamed method"},
  };
  for (const auto& [fields, name] : forms) {
    set_packing(fields);
    EXPECT_THAT(opening(), fails_with("config.json", name, "or a GGUF file"));
  }
  folder.write("config.json", R"({"quantization": {"bits": 4, "mode": "mxfp4"}})");
  EXPECT_THAT(opening(), fails_with("MLX"));
  folder.write("config.json", "{}");
  EXPECT_THAT(opening({counting("a.qweight", {1})}), fails_with("GPTQ or AWQ"));
  EXPECT_THAT(opening({counting("a.weight_scale_2", {})}), fails_with("NVFP4"));
}

}  // namespace
}  // namespace burro::testing
