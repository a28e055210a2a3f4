#include "base/mapped_file.hpp"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include "support/errors.hpp"
#include "support/temporary_folder.hpp"

namespace burro::testing {
namespace {

std::string_view content_of(const MappedFile& file) {
  return {reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size()};
}

TEST(MappedFile, ShowsTheSameBytesBeforeAndAfterARelease) {
  std::string content;
  for (int number = 0; number < 30'000; ++number) {
    content += std::to_string(number);
  }
  const TemporaryFolder folder;
  const MappedFile file(folder.write("weights", content));
  EXPECT_EQ(content_of(file), content);
  file.release(file.bytes().subspan(5001, 70'000));
  file.release(file.bytes().last(1));
  EXPECT_EQ(content_of(file), content);
}

TEST(MappedFile, MapsAnEmptyFile) {
  const TemporaryFolder folder;
  const MappedFile file(folder.write("empty", ""));
  file.release(file.bytes());
  EXPECT_TRUE(file.bytes().empty());
}

TEST(MappedFile, RefusesAllButRegularFilesWithoutWaiting) {
  const TemporaryFolder folder;
  const std::filesystem::path pipe = folder.path() / "pipe";
  ASSERT_EQ(::mkfifo(pipe.c_str(), S_IRWXU), 0);
  EXPECT_THAT([&] { return MappedFile(pipe); }, fails_with("pipe is not a regular file"));
  EXPECT_THAT([&] { return MappedFile(folder.path()); }, fails_with("is not a regular file"));
  EXPECT_THAT([&] { return MappedFile(folder.path() / "absent"); },
              fails_with("absent: No such file"));
}

}  // namespace
}  // namespace burro::testing
