#include "formats/metadata.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "support/errors.hpp"

namespace burro {
namespace {

using ::testing::ElementsAre;
using testing::fails_with;

Metadata holding(MetadataValue value) {
  Metadata settings("config.json");
  settings.set("key", std::move(value));
  return settings;
}

TEST(Metadata, KeepsTheOrderOfFirstSetting) {
  Metadata settings = holding(true);
  settings.set("another", 1.5);
  settings.set("key", std::string("text"));
  EXPECT_THAT(settings.entries(), ElementsAre(Metadata::Entry("key", std::string("text")),
                                              Metadata::Entry("another", 1.5)));
}

TEST(Metadata, ConvertsWhereNothingIsLost) {
  EXPECT_EQ(holding(int64_t{3}).get<double>("key"), 3);
  EXPECT_EQ(holding(4096.0).get<int64_t>("key"), 4096);
  EXPECT_THAT(holding(int64_t{2}).get<std::vector<double>>("key"), ElementsAre(2));
  EXPECT_THAT(holding(std::vector{1.0, 2.0}).get<std::vector<int64_t>>("key"), ElementsAre(1, 2));
  EXPECT_TRUE(holding(std::vector<int64_t>()).get<std::vector<std::string>>("key").empty());
}

TEST(Metadata, NamesFileAndKeyOfAMismatch) {
  const std::vector<MetadataValue> values{
      1.5, 1e30, std::nan(""), true, std::string("1"), std::vector<int64_t>{1}};
  for (const MetadataValue& value : values) {
    EXPECT_THAT([&] { holding(value).find<int64_t>("key"); },
                fails_with("config.json", "key must be an integer"));
  }
}

TEST(Metadata, OnlyGetNeedsTheKey) {
  EXPECT_EQ(holding(true).find<bool>("other"), std::nullopt);
  EXPECT_THAT([] { holding(true).get<bool>("other"); }, fails_with("config.json", "other"));
}

}  // namespace
}  // namespace burro
