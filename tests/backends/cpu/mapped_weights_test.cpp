#include <gmock/gmock.h>

#include <fstream>

#include "backends/cpu/cpu_backend.hpp"
#include "base/text_file.hpp"
#include "graph/passes/quantize.hpp"
#include "models/description.hpp"
#include "support/file_size_limit.hpp"
#include "support/rows.hpp"
#include "support/temporary_folder.hpp"
#include "support/tiny_model.hpp"

namespace burro {
namespace {

namespace fs = std::filesystem;

class MappedWeightsTest : public ::testing::Test {
 protected:
  MappedWeightsTest() {
    quantize_weights(graph, ElementType::q4_0);
    footprint = backend->measure(graph, {});
    expected = run(std::nullopt);
  }

  testing::FloatRows run(const std::optional<MappedWeights>& mapped) {
    const auto plan = backend->compile(graph, {.page_count = 1, .mapped = mapped});
    return testing::run_sequence(*plan, tokens, 3);
  }

  bool gives_the_same_bits(int64_t resident_bytes, const std::string& source = "source") {
    return testing::same_bits(run(MappedWeights{file, source, resident_bytes}), expected);
  }

  ThreadTeam team{2};
  std::unique_ptr<Backend> backend = make_cpu_backend(team);
  Graph graph = describe_model(testing::tiny_llama({.layers = 3, .experts = 6})).graph;
  std::vector<Token> tokens = testing::random_tokens("text", 40, 260);
  Footprint footprint;
  testing::FloatRows expected;
  testing::TemporaryFolder folder;
  fs::path file = folder.path() / "weights" / "model.weights";
};

TEST_F(MappedWeightsTest, GiveTheSameBitsHoweverManyStayInMemory) {
  EXPECT_LT(footprint.shared_weight_bytes, footprint.weight_bytes / 2);
  for (const int64_t bytes : {footprint.weight_bytes, footprint.weight_bytes / 2, int64_t{0}}) {
    EXPECT_TRUE(gives_the_same_bits(bytes));
    EXPECT_TRUE(testing::same_bits(run(MappedWeights{.resident_bytes = bytes}), expected));
  }
  EXPECT_GT(fs::file_size(file), footprint.weight_bytes);
}

TEST_F(MappedWeightsTest, AreWrittenOnceForEachSource) {
  const fs::path link = folder.path() / "link";
  gives_the_same_bits(INT64_MAX);
  fs::create_hard_link(file, link);
  gives_the_same_bits(INT64_MAX);
  EXPECT_TRUE(fs::equivalent(file, link));
  EXPECT_TRUE(gives_the_same_bits(INT64_MAX, "changed"));
  EXPECT_FALSE(fs::equivalent(file, link));
}

TEST_F(MappedWeightsTest, AreMadeAgainIfDamaged) {
  gives_the_same_bits(INT64_MAX);
  const std::string intact = read_bytes(file);
  for (const int64_t resident_bytes : {INT64_MAX, footprint.largest_step_bytes}) {
    for (const int64_t offset :
         {int64_t{5}, footprint.weight_bytes / 2, footprint.weight_bytes + 3}) {
      std::fstream(file).seekp(offset).put(static_cast<char>(~intact[offset]));
      EXPECT_TRUE(gives_the_same_bits(resident_bytes));
      EXPECT_TRUE(read_bytes(file) == intact) << offset;
    }
    fs::resize_file(file, 1000);
    EXPECT_TRUE(gives_the_same_bits(resident_bytes));
  }
}

TEST_F(MappedWeightsTest, AreRepackedAsNeededWhenTheDiskIsFull) {
  const testing::FileSizeLimit limit(10000);
  EXPECT_TRUE(gives_the_same_bits(footprint.largest_step_bytes));
  EXPECT_TRUE(fs::is_empty(file.parent_path()));
}

}  // namespace
}  // namespace burro
