#include "formats/json.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "support/errors.hpp"
#include "support/temporary_folder.hpp"

namespace burro {
namespace {

using ::testing::ElementsAre;
using testing::fails_with;
using Entry = Metadata::Entry;

Metadata flattened(std::string_view text) {
  return read_json_metadata(testing::TemporaryFolder().write("config.json", text));
}

TEST(Json, ReadsPythonsBareWords) {
  const auto list = parse_json(R"([null, NaN, "\\", -Infinity, "\" NaN", Infinity, null])", "text");
  ASSERT_EQ(list.size(), 7);
  EXPECT_TRUE(list[0].is_null());
  EXPECT_TRUE(std::isnan(list[1].get<double>()));
  EXPECT_EQ(list[3].get<double>(), -HUGE_VAL);
  EXPECT_EQ(list[4].get<std::string>(), "\" NaN");
  EXPECT_EQ(list[5].get<double>(), HUGE_VAL);
  EXPECT_TRUE(list[6].is_null());
}

TEST(Json, KeepsOrderAndTheLastOfEqualKeys) {
  EXPECT_EQ(parse_json(R"({"b": 1, "a": [{}, [], 2.5], "b": {"c": true}})", "text").dump(),
            R"({"b":{"c":true},"a":[{},[],2.5]})");
}

TEST(Json, ErrorsNameFileAndLine) {
  EXPECT_THAT([] { flattened("{\n\"a\": NaN,\n}"); },
              fails_with("config.json", "line 3", "comma before '}'"));
  EXPECT_THAT([] { flattened("{\n// note\n}"); }, fails_with("line 2", "remove the comment"));
  EXPECT_THAT([] { flattened("{\n\"a\": \"b\n\"}"); }, fails_with("line 2", "must be escaped"));
  EXPECT_THAT([] { flattened("[1e999]"); }, fails_with("out of range"));
  EXPECT_THAT([] { flattened(std::string_view("{}\0{}", 5)); }, fails_with("zero byte"));
  EXPECT_THAT([] { flattened(""); }, fails_with("config.json is empty"));
  EXPECT_THAT([] { flattened("[]"); }, fails_with("must hold a JSON object"));
}

TEST(Json, LimitsDepth) {
  const auto nested = [](size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_TRUE(parse_json(nested(max_json_depth), "text").is_array());
  EXPECT_THAT([&] { parse_json(nested(1'000'000), "text"); }, fails_with("nested deeper"));
}

TEST(Json, IgnoresByteOrderMarksAndLineEnds) {
  const auto expected = ElementsAre(Entry("a", int64_t{1}));
  EXPECT_THAT(flattened("\xEF\xBB\xBF\r\n{\r\n\"a\": 1}\r\n\r\n").entries(), expected);
  EXPECT_THAT(flattened({"\xFF\xFE{\0\"\0a\0\"\0:\0001\0}\0", 16}).entries(), expected);
}

TEST(Json, FlattensObjectsAndIrregularLists) {
  const Metadata settings = flattened(R"({
    "rope": {"factor": 8.0, "type": null}, "huge": 1000000000000000019884624838656,
    "ids": [1, -2], "limits": [0, Infinity], "names": ["a"], "flags": [true, false],
    "mixed": [1, null, "x"], "objects": [{"name": "n"}], "pairs": [[3]]})");
  EXPECT_EQ(settings.entries(), (std::vector<Entry>{
                                    {"rope.factor", 8.0},
                                    {"huge", 1e30},
                                    {"ids", std::vector<int64_t>{1, -2}},
                                    {"limits", std::vector{0.0, HUGE_VAL}},
                                    {"names", std::vector<std::string>{"a"}},
                                    {"flags", std::vector<int64_t>{1, 0}},
                                    {"mixed.0", int64_t{1}},
                                    {"mixed.2", std::string("x")},
                                    {"objects.0.name", std::string("n")},
                                    {"pairs.0", std::vector<int64_t>{3}},
                                }));
}

TEST(Json, SettingsMayWrapNumbersAsTransformersDoes) {
  const Metadata settings = flattened(R"({"limits": [0.0, {"__float__": "Infinity"}],
    "inner": {"low": {"__float__": "-Infinity"}}, "nan": {"__float__": "NaN"},
    "other": {"__float__": "null"}})");
  EXPECT_EQ(settings.get<std::vector<double>>("limits"), (std::vector{0.0, HUGE_VAL}));
  EXPECT_EQ(settings.get<double>("inner.low"), -HUGE_VAL);
  EXPECT_TRUE(std::isnan(settings.get<double>("nan")));
  EXPECT_EQ(settings.get<std::string>("other.__float__"), "null");
}

std::string object_of_numbers(int count) {
  std::string text = "{";
  for (int number = 0; number < count; ++number) {
    text += fmt::format("\"{0}\": {0},", number);
  }
  text.back() = '}';
  return text;
}

// In quadratic time this would take minutes.
TEST(Json, ReadsManyKeysQuickly) {
  EXPECT_EQ(flattened(object_of_numbers(200'000)).get<int64_t>("199999"), 199'999);
}

TEST(Json, ALongKeyOverManyValuesCannotFillTheMemory) {
  const std::string text =
      fmt::format(R"({{"{}": {}}})", std::string(1 << 20, 'k'), object_of_numbers(10'000));
  EXPECT_THAT([&] { flattened(text); }, fails_with("too many settings"));
}

}  // namespace
}  // namespace burro
