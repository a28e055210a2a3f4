#include "base/atomic_file.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <iterator>

#include "base/text_file.hpp"
#include "support/errors.hpp"
#include "support/file_size_limit.hpp"
#include "support/temporary_folder.hpp"

namespace burro::testing {
namespace {

namespace fs = std::filesystem;

class AtomicFileTest : public ::testing::Test {
 protected:
  auto count_files() const { return std::distance(fs::directory_iterator(folder.path()), {}); }

  TemporaryFolder folder;
  fs::path path = folder.write("out.bin", "old");
};

TEST_F(AtomicFileTest, ReplacesTheFileOnlyOnCommit) {
  AtomicFile file(path);
  file.write("new ");
  file.write("content");
  EXPECT_EQ(file.bytes_written(), 11);
  EXPECT_EQ(read_bytes(path), "old");
  file.commit();
  EXPECT_EQ(read_bytes(path), "new content");
  EXPECT_EQ(count_files(), 1);
}

TEST_F(AtomicFileTest, LeavesNothingWithoutACommit) {
  AtomicFile(folder.path() / "other.bin").write("abandoned");
  EXPECT_EQ(count_files(), 1);
}

TEST_F(AtomicFileTest, KeepsTheOldFileWhenTheDiskFills) {
  const auto write_too_much = [&] {
    const FileSizeLimit limit(100);
    AtomicFile file(path);
    file.write(std::string(1000, 'x'));
    file.commit();
  };
  EXPECT_THAT(write_too_much, fails_with("cannot write " + path.string() + ": "));
  EXPECT_EQ(read_bytes(path), "old");
  EXPECT_EQ(count_files(), 1);
}

TEST_F(AtomicFileTest, TwoWritersDoNotMix) {
  AtomicFile first(path);
  AtomicFile second(path);
  first.write("the first");
  second.write("second");
  first.commit();
  second.commit();
  EXPECT_EQ(read_bytes(path), "second");
}

TEST_F(AtomicFileTest, WritesIntoAPipeInsteadOfReplacingIt) {
  const fs::path pipe = folder.path() / "pipe";
  ASSERT_EQ(::mkfifo(pipe.c_str(), S_IRWXU), 0);
  const FileDescriptor reader(pipe, O_RDONLY | O_NONBLOCK);
  AtomicFile file(pipe);
  file.write("through");
  file.commit();
  std::string received(7, '\0');
  EXPECT_EQ(::read(reader.number(), received.data(), received.size()), 7);
  EXPECT_EQ(received, "through");
  EXPECT_TRUE(fs::is_fifo(pipe));
}

TEST_F(AtomicFileTest, NamesAPlaceThatCannotBeWritten) {
  EXPECT_THAT([&] { return AtomicFile(folder.path() / "missing/out.bin"); },
              fails_with("missing/out.bin: No such file"));
  EXPECT_THAT([&] { return AtomicFile(folder.path()); }, fails_with("Is a directory"));
}

}  // namespace
}  // namespace burro::testing
