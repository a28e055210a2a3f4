#include "cli/answering/batch_journal.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <fstream>

#include "base/error.hpp"

namespace burro::cli {
namespace {

constexpr std::string_view first_line = "burro batch progress 1";
constexpr size_t hash_length = 32;
constexpr size_t result_offset = 2 * (hash_length + 1);

std::string line_for(std::string_view key, std::string_view result) {
  return fmt::format("{} {} {}", key, Hash().then(key).then(result).hex(), result);
}

}  // namespace

BatchJournal::BatchJournal(const std::filesystem::path& output)
    : path_(output.string() + ".progress"), file_(path_, O_WRONLY | O_CREAT | O_APPEND) {
  if (::flock(file_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    fail("another run is writing {}", output.string());
  }
  std::ifstream earlier(path_);
  std::string line;
  const bool is_new = !std::getline(earlier, line);
  if (!is_new && line != first_line) {
    fail("{} is not a record of progress that this burro can read; move it away", path_.string());
  }
  while (std::getline(earlier, line)) {
    const std::string key = line.substr(0, hash_length);
    if (line.size() > result_offset && line == line_for(key, line.substr(result_offset))) {
      results_[key] = line.substr(result_offset);
    }
  }
  // The line break also ends a line that was cut short.
  const std::string start = fmt::format("{}\n", is_new ? first_line : "");
  file_.write(std::as_bytes(std::span(start)));
}

std::optional<std::string> BatchJournal::take(const Hash& key) {
  auto entry = results_.extract(key.hex());
  return entry ? std::optional(std::move(entry.mapped())) : std::nullopt;
}

void BatchJournal::add(const Hash& key, std::string_view result) {
  const std::string line = line_for(key.hex(), result) + '\n';
  file_.write(std::as_bytes(std::span(line)));
}

void BatchJournal::remove() {
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
}

}  // namespace burro::cli
