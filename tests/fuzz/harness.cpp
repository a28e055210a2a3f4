#include "harness.hpp"

#include <sys/time.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <span>
#include <sstream>

#include "base/log.hpp"
#include "support/temporary_folder.hpp"

namespace burro::fuzz {
namespace {

namespace fs = std::filesystem;

// Of processor time, so that a busy machine does not make a hang.
constexpr int most_seconds = 20;

constexpr std::string_view seeds_option = "--seeds=";

Inputs donors;

const testing::TemporaryFolder& scratch() {
  static const testing::TemporaryFolder folder;
  return folder;
}

std::string_view take_until(std::string_view& input, std::string_view mark) {
  const std::string_view part = input.substr(0, input.find(mark));
  input.remove_prefix(std::min(input.size(), part.size() + mark.size()));
  return part;
}

void set_time_limit(int seconds) {
  const itimerval timer{.it_value = {.tv_sec = seconds}};
  ::setitimer(ITIMER_PROF, &timer, nullptr);
}

void write_seeds(const fs::path& folder) {
  fs::create_directories(folder);
  donors = target.seeds();
  require(!donors.empty(), "there are seeds");
  int refusals = 0;
  for (size_t index = 0; index < donors.size(); ++index) {
    const fs::path path = folder / fmt::format("seed-{}", index);
    std::ofstream(path, std::ios::binary) << donors[index];
    try {
      target.run(donors[index]);
    } catch (const Error& error) {
      fmt::print(stderr, "{} is refused: {}\n", path.string(), error.what());
      ++refusals;
    }
  }
  require(refusals == 0, "every seed is accepted");
}

}  // namespace

std::string_view take_part(std::string_view& input) {
  return take_until(input, divider);
}

Inputs read_seeds(std::string_view name) {
  const std::string text = read_bytes(fs::path(BURRO_SEEDS) / name);
  Inputs seeds;
  for (std::string_view rest = text; !rest.empty();) {
    seeds.emplace_back(take_until(rest, "\n=====\n"));
  }
  return seeds;
}

const fs::path& scratch_folder() {
  return scratch().path();
}

fs::path write_scratch(const fs::path& name, std::string_view content) {
  // Overwriting would make some file systems wait for the disk.
  fs::remove(scratch_folder() / name);
  return scratch().write(name, content);
}

std::string read_bytes(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

void require(bool holds, const char* promise) {
  if (!holds) {
    fmt::print(stderr, "broken promise: {}\n", promise);
    std::abort();
  }
}

// NOLINTBEGIN(readability-identifier-naming): the names are libFuzzer's.
#pragma GCC visibility push(default)
extern "C" {

size_t LLVMFuzzerMutate(char* data, size_t size, size_t max_size);

int LLVMFuzzerInitialize(int* count, char*** arguments) {
  log::set_level(log::Level::silent);
  std::signal(SIGPROF, [](int /*signal*/) { require(false, "an input ends in time"); });
  for (const std::string_view argument : std::span(*arguments, *count)) {
    if (argument.starts_with(seeds_option)) {
      write_seeds(argument.substr(seeds_option.size()));
    }
  }
  return 0;
}

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  set_time_limit(most_seconds);
  succeeds([&] { target.run({data, size}); });
  set_time_limit(0);
  return 0;
}

size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t max_size, unsigned seed) {
  Random random(seed);
  if (target.mutate == nullptr || donors.empty() || random() % 2 == 0) {
    return LLVMFuzzerMutate(data, size, max_size);
  }
  return target.mutate({data, size}, donors[random() % donors.size()], random).copy(data, max_size);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

}  // namespace burro::fuzz
