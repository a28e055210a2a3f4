#include "base/utf8.hpp"

#include <gmock/gmock.h>

#include <cstdint>
#include <vector>

// The expected texts, counts and hashes come from Python's str.encode() and
// bytes.decode(errors="replace").
namespace burro::utf8 {
namespace {

uint32_t fnv1a(std::string_view bytes) {
  uint32_t hash = 2166136261;
  for (const char byte : bytes) {
    hash = (hash ^ static_cast<uint8_t>(byte)) * 16777619;
  }
  return hash;
}

// Every string of four bytes from the edges of the ranges that a decoder tells apart.
std::vector<std::string> edge_cases() {
  const std::vector<uint8_t> edges{0x00, 0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF,
                                   0xC0, 0xC1, 0xC2, 0xDF, 0xE0, 0xE1, 0xEC, 0xED,
                                   0xEE, 0xEF, 0xF0, 0xF1, 0xF3, 0xF4, 0xF5, 0xFF};
  std::vector<std::string> cases{""};
  for (int length = 0; length < 4; ++length) {
    std::vector<std::string> longer;
    for (const std::string& start : cases) {
      for (const uint8_t edge : edges) {
        longer.push_back(start + static_cast<char>(edge));
      }
    }
    cases = std::move(longer);
  }
  return cases;
}

TEST(Utf8, EncodesAndDecodesEveryCharacter) {
  std::string text;
  for (char32_t code = 0; code <= 0x10FFFF; code = code == 0xD7FF ? 0xE000 : code + 1) {
    const size_t start = text.size();
    append(text, code);
    const Character character = first_character(std::string_view(text).substr(start));
    ASSERT_TRUE(character.status == Status::valid && character.code == code &&
                character.length == text.size() - start)
        << static_cast<uint32_t>(code);
  }
  EXPECT_EQ(fnv1a(text), 0x50C66305);
}

TEST(Utf8, ReplacesEachBrokenSequence) {
  EXPECT_EQ(repaired("\xC0\xAF"), "\uFFFD\uFFFD");                      // overlong
  EXPECT_EQ(repaired("\xED\xA0\x80"), "\uFFFD\uFFFD\uFFFD");            // a surrogate
  EXPECT_EQ(repaired("\xF4\x90\x80\x80"), "\uFFFD\uFFFD\uFFFD\uFFFD");  // above U+10FFFF
  EXPECT_EQ(repaired("\xF0\x9F\x98"), "\uFFFD");
  EXPECT_EQ(repaired("\xF0\x9F\x98z"), "\uFFFDz");
  EXPECT_EQ(repaired("\xE2\x82\xE2\x82\xAC"), "\uFFFD\u20AC");
}

TEST(Utf8, AgreesWithPythonOnAllEdgeCases) {
  std::string all_repaired;
  int valid = 0;
  for (const std::string& bytes : edge_cases()) {
    all_repaired += repaired(bytes);
    valid += is_valid(bytes) ? 1 : 0;
  }
  EXPECT_EQ(valid, 1672);
  EXPECT_EQ(all_repaired.size(), 3385584);
  EXPECT_EQ(fnv1a(all_repaired), 0x08A2EDCD);
}

TEST(Utf8Stream, GivesValidPiecesOfTheSameTextHoweverTheBytesArrive) {
  for (const std::string& bytes : edge_cases()) {
    const std::string whole = repaired(bytes);
    for (size_t step = 1; step < bytes.size(); ++step) {
      Stream stream;
      std::string text;
      for (size_t start = 0; start < bytes.size(); start += step) {
        const std::string piece = stream.push(bytes.substr(start, step));
        ASSERT_TRUE(is_valid(piece));
        text += piece;
      }
      ASSERT_EQ(text + stream.finish(), whole);
    }
  }
}

TEST(Utf8Stream, HoldsBackOnlyWhatCanStillBecomeACharacter) {
  Stream stream;
  EXPECT_EQ(stream.push("z\xF0\x9F"), "z");
  EXPECT_EQ(stream.push("\x98"), "");
  EXPECT_EQ(stream.push("\x80\xFF"), "\U0001F600\uFFFD");
  EXPECT_EQ(stream.push("\xE2"), "");
  EXPECT_EQ(stream.finish(), "\uFFFD");
  EXPECT_EQ(stream.finish(), "");
}

}  // namespace
}  // namespace burro::utf8
