#include "cli/answering/batch.hpp"

#include <algorithm>
#include <map>

#include "base/atomic_file.hpp"
#include "base/log.hpp"
#include "base/progress.hpp"
#include "cli/answering/batch_journal.hpp"
#include "cli/answering/batch_line.hpp"
#include "cli/terminal/input.hpp"
#include "cli/terminal/output.hpp"
#include "formats/json_lines.hpp"

namespace burro::cli {
namespace {

namespace fs = std::filesystem;

// Enough to fill every place that a step frees. The others are not even parsed yet.
constexpr int64_t most_waiting = 256;

struct Entry {
  int64_t number;  // of the line, from 1
  std::string_view text;
  Hash key;  // without the number, so that other lines may come and go
  std::optional<std::string> result;

  std::string output_line() const {
    return fmt::format("{{\"line\":{},{}\n", number, std::string_view(*result).substr(1));
  }
};

std::vector<Entry> entries_for(const std::vector<JsonLine>& lines, const Hash& settings) {
  std::vector<Entry> entries;
  std::map<std::string_view, int64_t> seen;
  for (const auto& [number, line] : lines) {
    const int64_t repeats = seen[line]++;
    entries.push_back({number, line, settings.then(bytes_of(repeats)).then(line)});
  }
  return entries;
}

class Batch {
 public:
  Batch(Answerer& answerer, const std::vector<JsonLine>& lines,
        const std::optional<fs::path>& output)
      : answerer_(answerer), entries_(entries_for(lines, Hash().then(answerer.identity()))) {
    std::error_code ignored;
    if (output && (fs::is_regular_file(*output, ignored) || !fs::exists(*output, ignored))) {
      journal_.emplace(*output);
    }
    if (output) {
      output_ = *output;
    }
  }

  void run() {
    const int64_t resumed = resume();
    Progress progress("answering", std::ssize(entries_), Progress::Unit::items, resumed);
    while (next_ < entries_.size() || !active_.empty()) {
      submit_more();
      if (!active_.empty()) {
        answerer_.scheduler().step();
      }
      progress.advance(collect_finished());
    }
  }

  void finish() {
    if (!output_.empty()) {
      AtomicFile file(output_);
      for (const Entry& entry : entries_) {
        file.write(entry.output_line());
      }
      file.commit();
    }
    if (!errors_.empty()) {
      fail("{} of {} requests failed; the first is on line {}: {}", errors_.size(), entries_.size(),
           errors_.begin()->first, errors_.begin()->second);
    }
    if (journal_) {
      journal_->remove();
    }
  }

 private:
  int64_t resume() {
    int64_t count = 0;
    for (Entry& entry : entries_) {
      entry.result = journal_ ? journal_->take(entry.key) : std::nullopt;
      count += entry.result ? 1 : 0;
    }
    if (count > 0) {
      log::info("Resuming: {} of {} requests are already answered.", count, entries_.size());
    }
    return count;
  }

  void submit_more() {
    for (; next_ < entries_.size(); ++next_) {
      if (const Entry& entry = entries_[next_]; !entry.result) {
        if (!active_.empty() && answerer_.scheduler().waiting() >= most_waiting) {
          return;
        }
        active_.try_emplace(next_, answerer_, entry.text);
      }
    }
  }

  int64_t collect_finished() {
    const auto count = std::erase_if(active_, [this](const auto& pair) {
      const auto& [index, line] = pair;
      if (line.is_finished()) {
        record(entries_[index], line);
      }
      return line.is_finished();
    });
    for (; output_.empty() && printed_ < entries_.size() && entries_[printed_].result; ++printed_) {
      print(entries_[printed_].output_line());
      entries_[printed_].result = std::string();
    }
    return static_cast<int64_t>(count);
  }

  void record(Entry& entry, const BatchLine& line) {
    entry.result = line.result();
    if (std::string error = line.error(); !error.empty()) {
      errors_[entry.number] = std::move(error);
    } else if (journal_) {
      journal_->add(entry.key, *entry.result);
    }
  }

  Answerer& answerer_;
  std::vector<Entry> entries_;
  fs::path output_;
  std::optional<BatchJournal> journal_;
  std::map<size_t, BatchLine> active_;
  std::map<int64_t, std::string> errors_;  // by line
  size_t next_ = 0;
  size_t printed_ = 0;
};

}  // namespace

void run_batch(Answerer& answerer, const std::string& input,
               const std::optional<fs::path>& output) {
  if (std::error_code ignored; output && fs::equivalent(input, *output, ignored)) {
    fail("the output would overwrite the requests in {}", input);
  }
  if (output) {
    [[maybe_unused]] const AtomicFile fails_early(*output);
  }
  const std::string text = read_text_input(input);
  const std::vector<JsonLine> lines = split_json_lines(text, name_of_input(input));
  if (lines.empty()) {
    fail("{} holds no request", name_of_input(input));
  }
  Batch batch(answerer, lines, output);
  batch.run();
  batch.finish();
}

}  // namespace burro::cli
