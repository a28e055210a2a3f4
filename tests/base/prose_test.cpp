#include "base/prose.hpp"

#include <gtest/gtest.h>

namespace burro::testing {
namespace {

TEST(Prose, EndsItsLinesWithLineFeeds) {
  EXPECT_EQ(as_prose("a\r\n\r\nb\nc\r\n", "text"), "a\n\nb\nc\n");
  EXPECT_EQ(as_prose("a\r\rb", "text"), "a\n\nb");
}

TEST(Prose, KeepsEverythingElse) {
  for (const char* text : {"", " a \n\n", "10%\r20%\n\r", "Jos\xE9"}) {
    EXPECT_EQ(as_prose(text, "text"), text);
  }
}

}  // namespace
}  // namespace burro::testing
