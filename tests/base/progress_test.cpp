#include "base/progress.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/ioctl.h>

#include <sstream>
#include <thread>
#include <vector>

#include "base/file_descriptor.hpp"
#include "base/text_file.hpp"
#include "base/utf8.hpp"
#include "support/scoped_variable.hpp"
#include "support/temporary_folder.hpp"

namespace burro::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::MatchesRegex;
using ::testing::StartsWith;

std::vector<std::string> nonempty_parts(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) {
    if (!part.empty()) {
      parts.push_back(part);
    }
  }
  return parts;
}

ProgressOutput at_once(const FileDescriptor& file) {
  return {file.number(), 0ms, 0ms, 0ms};
}

class PlainProgress : public ::testing::Test {
 protected:
  std::vector<std::string> lines() const { return nonempty_parts(read_bytes(path), '\n'); }

  TemporaryFolder folder;
  std::filesystem::path path = folder.path() / "log";
  FileDescriptor file{path, O_WRONLY | O_CREAT};
};

TEST_F(PlainProgress, IsSilentForAJobThatWouldHaveHadABar) {
  Progress progress("job", 10, Progress::Unit::items, 0, {file.number()});
  std::this_thread::sleep_for(ProgressOutput().bar_delay);
  progress.advance(10);
  EXPECT_THAT(lines(), ElementsAre());
}

TEST_F(PlainProgress, ShowsControlCharactersAsEscapes) {
  Progress("a\x1B[2J\n", 1, Progress::Unit::items, 0, at_once(file)).advance();
  EXPECT_THAT(lines(), ElementsAre(StartsWith(R"(a\x1b[2J\n 100%)")));
}

TEST_F(PlainProgress, WritesALineForEachFifth) {
  Progress progress("job", 1000, Progress::Unit::items, 0, at_once(file));
  for (int item = 0; item < 1000; ++item) {
    progress.advance();
  }
  EXPECT_THAT(lines(), ElementsAre(StartsWith("job   0% 1/1000"), StartsWith("job  20% 200/1000"),
                                   MatchesRegex("job  40% 400/1000, [0-9.]+/s, 0:[0-9]{2} left"),
                                   StartsWith("job  60%"), StartsWith("job  80%"),
                                   MatchesRegex("job 100% 1000/1000, .*/s, took 0:[0-9]{2}")));
}

TEST_F(PlainProgress, LeavesResumedWorkOutOfTheRate) {
  Progress progress("job", 2 << 20, Progress::Unit::bytes, 1 << 20, at_once(file));
  std::this_thread::sleep_for(10ms);
  progress.advance(1);
  EXPECT_THAT(lines(),
              ElementsAre(MatchesRegex("job  50% 1.0 MiB/2.0 MiB, [0-9]+ B/s, [0-9]+h..m left")));
}

// What a terminal of the given width receives from a job of two steps.
std::string show_on_terminal(const std::string& label, unsigned short columns) {
  const ScopedVariable kind("TERM", "xterm");
  const FileDescriptor terminal("/dev/ptmx", O_RDWR | O_NOCTTY);
  EXPECT_EQ(::grantpt(terminal.number()), 0);
  EXPECT_EQ(::unlockpt(terminal.number()), 0);
  const FileDescriptor screen(::ptsname(terminal.number()), O_RDWR | O_NOCTTY);
  winsize size{.ws_row = 24, .ws_col = columns};
  EXPECT_EQ(::ioctl(screen.number(), TIOCSWINSZ, &size), 0);
  {
    Progress progress(label, 2, Progress::Unit::items, 0, at_once(screen));
    progress.advance();
    progress.advance();
  }
  screen.write(std::as_bytes(std::span("", 1)));
  std::string shown;
  for (char letter = 0; ::read(terminal.number(), &letter, 1) == 1 && letter != '\0';) {
    shown += letter;
  }
  return shown;
}

TEST(TerminalProgress, RedrawsInPlaceAndErasesItself) {
  EXPECT_THAT(nonempty_parts(show_on_terminal("job", 120), '\r'),
              ElementsAre(MatchesRegex("job \\[#{20}\\.{20}\\]  50% 1/2, .* left\x1B\\[K"),
                          MatchesRegex("job \\[#{40}\\] 100% 2/2, .*\x1B\\[K"), "\x1B[K"));
}

TEST(TerminalProgress, FitsEveryWidth) {
  for (const char* label : {"job", "mod\u00E8le-\u6A21\u578B\u6A21\u578B-00001-of-00002.gguf"}) {
    for (unsigned short columns = 1; columns < 130; ++columns) {
      const std::string first = nonempty_parts(show_on_terminal(label, columns), '\r').at(0);
      EXPECT_LT(first.find('\x1B'), columns) << first;
      EXPECT_TRUE(utf8::is_valid(first)) << first;
    }
  }
}

}  // namespace
}  // namespace burro::testing
