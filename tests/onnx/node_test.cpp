// ONNX's own cases, from Debian's libonnx-testdata.

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "backends/cpu/cpu_backend.hpp"
#include "base/error.hpp"
#include "base/text_file.hpp"
#include "onnx/file.hpp"
#include "onnx/importer.hpp"

namespace burro::onnx {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

constexpr int cases_in_debian_12 = 932;
constexpr int cases_in_debian_13 = 1288;

// ONNX 1.17 expects other results than onnxruntime gives. Its later releases correct all but the
// pooling, which counts what hangs over the padding.
const std::set<fs::path> wrong_in_debian_13{
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True",
    "test_qlinearmatmul_2D_int8_float16",
    "test_qlinearmatmul_2D_int8_float32",
    "test_qlinearmatmul_3D_int8_float16",
    "test_qlinearmatmul_3D_int8_float32",
    "test_resize_downsample_scales_cubic_align_corners",
    "test_resize_downsample_scales_linear_align_corners",
};

// What the manual says is refused although the operator is supported.
bool is_refused_by_design(std::string_view message) {
  return message.find("uses what is not supported") != message.npos ||
         message.find(": the type ") != message.npos ||
         message.find("training is not supported") != message.npos;
}

std::vector<Array> read_all(const fs::path& folder, const char* kind, size_t count) {
  std::vector<Array> arrays;
  for (size_t index = 0; index < count; ++index) {
    arrays.emplace_back(read_tensor_file(folder / fmt::format("{}_{}.pb", kind, index)));
  }
  return arrays;
}

// With the tolerances of ONNX's own runner.
std::string compare(const ArrayView& ours, const ArrayView& expected) {
  if (ours.type != expected.type || ours.shape != expected.shape) {
    return fmt::format("{} {} instead of {} {}", array_type_name(ours.type), to_string(ours.shape),
                       array_type_name(expected.type), to_string(expected.shape));
  }
  const std::vector<double> left = ours.values<double>();
  const std::vector<double> right = expected.values<double>();
  const double share = ours.type == ElementType::bf16 ? 0x1p-6 : 1e-3;
  for (size_t index = 0; index < left.size(); ++index) {
    const double slack = is_integer(ours.type) ? 0 : 1e-7 + share * std::abs(right[index]);
    if (left[index] != right[index] && !(std::isnan(left[index]) && std::isnan(right[index])) &&
        !(std::abs(left[index] - right[index]) <= slack && std::isfinite(slack))) {
      return fmt::format("element {} is {} instead of {}", index, left[index], right[index]);
    }
  }
  return "";
}

std::string run_case(const fs::path& folder, Backend& backend, bool plain) {
  generic::Network network(import_file(folder / "model.onnx"), backend, {.plain = plain});
  const generic::Definition& definition = network.definition();
  const fs::path data = folder / "test_data_set_0";
  const std::vector<Array> inputs = read_all(data, "input", definition.inputs.size());
  const std::vector<Array> expected = read_all(data, "output", definition.outputs.size());
  std::vector<ArrayView> views;
  std::ranges::transform(inputs, std::back_inserter(views), &Array::view);
  const std::span<const ArrayView> outputs = network.run(views);
  std::string differences;
  for (size_t index = 0; index < outputs.size(); ++index) {
    differences += compare(outputs[index], expected[index].view());
  }
  return differences;
}

class NodeCases : public ::testing::TestWithParam<bool> {};

TEST_P(NodeCases, AllThatAreSupportedPassAndTheManualCountsThem) {
  const char* given = std::getenv("ONNX_NODE_CASES");
  const fs::path root = given != nullptr ? given : "/usr/share/libonnx-testdata/data/node";
  if (!fs::exists(root)) {
    GTEST_SKIP() << root << " is missing";
  }
  ThreadTeam team(2);
  const auto backend = make_cpu_backend(team);
  int passed = 0;
  const std::set<fs::path> folders(fs::directory_iterator(root), {});
  const int64_t total = std::ssize(folders);
  for (const fs::path& folder : folders) {
    if (total == cases_in_debian_13 && wrong_in_debian_13.contains(folder.filename())) {
      continue;
    }
    try {
      const std::string differences = run_case(folder, *backend, GetParam());
      EXPECT_TRUE(differences.empty()) << folder.filename() << ": " << differences;
      passed += differences.empty() ? 1 : 0;
    } catch (const Error& error) {
      EXPECT_TRUE(is_refused_by_design(error.what())) << folder.filename() << ": " << error.what();
    }
  }
  fmt::print("{} of {} cases pass\n", passed, total);
  EXPECT_GT(passed, total / 2);
  if (given == nullptr && total == cases_in_debian_12) {
    EXPECT_THAT(read_text(BURRO_MANUAL), HasSubstr(fmt::format("{} of the {}", passed, total)));
  }
}

TEST(Manual, ListsEveryOperator) {
  std::string manual = read_text(BURRO_MANUAL);
  std::ranges::replace(manual, '\n', ' ');
  const std::vector<std::string> names = operator_names();
  EXPECT_THAT(manual,
              HasSubstr(fmt::format("these {}:  {}.", names.size(), fmt::join(names, ", "))));
}

INSTANTIATE_TEST_SUITE_P(PlainOrTuned, NodeCases, ::testing::Bool());

}  // namespace
}  // namespace burro::onnx
