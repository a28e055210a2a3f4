// An input is a byte that chooses a stored file, and that file. Checksums are repaired.

#include <cstring>
#include <numeric>
#include <set>

#include "api/machine/tuning_file.hpp"
#include "cli/answering/batch_journal.hpp"
#include "engine/engine.hpp"
#include "engine/state/disk_cache.hpp"
#include "harness.hpp"
#include "support/fake_plan.hpp"

namespace burro::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr char tuning = 't';
constexpr char journal = 'j';

constexpr std::array<testing::FakeLayers, 4> all_layers{{{}, {70}, {0, true}, {70, true}}};
constexpr int prompt_tokens = 150;
constexpr int files_of_a_prompt = 3;

// A state file has a magic number, a version, a count and tokens, then two checksums, then pieces.
constexpr size_t header_bytes = 16 + page_tokens * sizeof(Token);
constexpr size_t pieces_start = header_bytes + 2 * sizeof(Hash);

std::string with_checksums(const fs::path& path, std::string bytes) {
  if (bytes.size() >= pieces_start) {
    const Hash named = Hash().then((path.parent_path().filename() / path.filename()).string());
    const Hash header = named.then(bytes.substr(0, header_bytes));
    std::array sums{header, header};
    for (size_t at = pieces_start; at < bytes.size(); at += testing::FakePlan::piece_bytes) {
      sums[1] = sums[1].then(bytes.substr(at, testing::FakePlan::piece_bytes));
    }
    std::memcpy(&bytes[header_bytes], sums.data(), sizeof sums);
  }
  return bytes;
}

// The saved files of one prompt, for one choice of layers and of the file to change.
class SavedPrompt {
 public:
  explicit SavedPrompt(uint8_t choice)
      : plan_([](const auto& /*history*/) { return std::vector<float>(1); }, prompt_tokens, 16,
              all_layers[choice % all_layers.size()]) {
    std::iota(tokens_.begin(), tokens_.end(), 0);
    fs::remove_all(options_.folder);
    Sequence sequence = engine_.new_sequence();
    engine_.feed({&sequence, tokens_}, ignore_rows);
    DiskCache(engine_.store(), options_, {}).save(sequence.state());
    std::set<fs::path> files(fs::recursive_directory_iterator(options_.folder), {});
    std::erase_if(files, [](const fs::path& path) { return fs::is_directory(path); });
    file = *std::next(files.begin(), choice / all_layers.size() % files.size());
  }

  int64_t load() {
    SequenceState state;
    DiskCache(engine_.store(), options_, {}).extend(state, tokens_);
    require(common_length(state.tokens, tokens_) == state.size(), "a state starts the prompt");
    const int64_t size = state.size();
    require(Sequence(engine_.store(), std::move(state)).make_room(1), "a state can go on");
    return size;
  }

  fs::path file;

 private:
  testing::FakePlan plan_;
  Engine engine_{plan_, {prompt_tokens, 2 * prompt_tokens, 2 * prompt_tokens}};
  DiskCacheOptions options_{scratch_folder() / "cache"};
  std::vector<Token> tokens_ = std::vector<Token>(prompt_tokens);
};

void read_journal(std::string_view content) {
  write_scratch("output.progress", content);
  cli::BatchJournal(scratch_folder() / "output").add(Hash(), "result");
  require(cli::BatchJournal(scratch_folder() / "output").take(Hash()) == "result",
          "a journal keeps what is added after any damage");
}

void run(std::string_view input) {
  if (input.starts_with(tuning)) {
    read_tuning(write_scratch("tuning.json", input.substr(1)));
  } else if (input.starts_with(journal)) {
    read_journal(input.substr(1));
  } else if (!input.empty()) {
    SavedPrompt prompt(input[0]);
    write_scratch(prompt.file, with_checksums(prompt.file, std::string(input.substr(1))));
    if (prompt.load() < prompt_tokens) {
      fail("the file is not used");
    }
  }
}

Inputs seeds() {
  Inputs all;
  for (size_t choice = 0; choice < all_layers.size() * files_of_a_prompt; ++choice) {
    all.push_back(static_cast<char>(choice) + read_bytes(SavedPrompt(choice).file));
  }
  TuningWriter(scratch_folder() / "seed.json")
      .commit({"machine", 1, {.prefill_threads = 2, .decode_threads = 1}});
  all.push_back(tuning + read_bytes(scratch_folder() / "seed.json"));
  cli::BatchJournal(scratch_folder() / "seed").add(Hash().then("key"), "{}");
  all.push_back(journal + read_bytes(scratch_folder() / "seed.progress"));
  return all;
}

}  // namespace

const Target target{run, seeds, mutate_text};

}  // namespace burro::fuzz
