#include "base/text_file.hpp"

#include <gmock/gmock.h>

#include "support/errors.hpp"
#include "support/temporary_folder.hpp"

namespace burro::testing {
namespace {

using namespace std::string_view_literals;

std::string text_of(std::string_view content) {
  return read_text(TemporaryFolder().write("file.txt", content));
}

TEST(TextFile, ReadsBytesAsTheyAre) {
  const std::string content = std::string("\xEF\xBB\xBF\r\n\0\xFF"sv) + std::string(200'000, 'x');
  EXPECT_EQ(read_bytes(TemporaryFolder().write("file.txt", content)), content);
}

TEST(TextFile, TakesNoMoreMemoryThanTheFileNeeds) {
  const TemporaryFolder folder;
  const std::filesystem::path file = folder.write("file.txt", std::string(300'000, 'x'));
  EXPECT_LT(read_bytes(file).capacity(), 301'000);
  std::filesystem::resize_file(file, max_text_bytes + 1);
  EXPECT_THAT([&] { read_bytes(file); }, fails_with("file.txt", "limit of 1024 MiB"));
}

TEST(TextFile, DropsOneByteOrderMark) {
  EXPECT_EQ(text_of("\uFEFFtext\r\n"), "text\r\n");
  EXPECT_EQ(text_of("\uFEFF\uFEFF"), "\uFEFF");
  EXPECT_EQ(text_of(""), "");
}

TEST(TextFile, ConvertsUtf16OfBothByteOrders) {
  EXPECT_EQ(text_of("\xFF\xFEz\0\xAC\x20\x3D\xD8\x00\xDE"sv), "z\u20AC\U0001F600");
  EXPECT_EQ(text_of("\xFE\xFF\0z\x20\xAC\xD8\x3D\xDE\x00"sv), "z\u20AC\U0001F600");
}

TEST(TextFile, RefusesUtf16WithoutItsMark) {
  EXPECT_THAT([] { text_of("k\0e\0y\0"sv); }, fails_with("file.txt", "UTF-16"));
  EXPECT_THAT([] { text_of("\0k\0e\0y"sv); }, fails_with("file.txt", "UTF-16"));
  EXPECT_EQ(text_of("k\0ey"sv), "k\0ey"sv);
}

TEST(TextFile, ReplacesLoneSurrogates) {
  EXPECT_EQ(text_of("\xFF\xFE\x3D\xD8z\0\x00\xDE\x3D\xD8"sv), "\uFFFDz\uFFFD\uFFFD");
}

TEST(TextFile, RecognizesAGitLfsPointer) {
  EXPECT_THAT([] { text_of("version https://git-lfs.github.com/spec/v1\nsize 12\n"); },
              fails_with("file.txt", "git lfs pull"));
}

TEST(TextFile, NamesWhatCannotBeRead) {
  const TemporaryFolder folder;
  EXPECT_THAT([&] { read_bytes(folder.path() / "absent.txt"); },
              fails_with("absent.txt: No such file"));
  EXPECT_THAT([&] { read_bytes(folder.path()); },
              fails_with(folder.path().string(), "Is a directory"));
}

}  // namespace
}  // namespace burro::testing
