#pragma once

#include <filesystem>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

// Joins a target to libFuzzer. With --seeds=FOLDER, a fuzzer first writes its seeds there, and
// ends if one is refused.
namespace burro::fuzz {

using Random = std::minstd_rand;
using Inputs = std::vector<std::string>;

struct Target {
  // Parses the input and uses the result. Error is the one exception that is no fault.
  void (*run)(std::string_view input);

  Inputs (*seeds)();

  // Keeps the form of `input`, and may borrow from `donor`. It takes turns with libFuzzer's own.
  std::string (*mutate)(std::string input, std::string_view donor, Random& random) = nullptr;
};

// Each fuzzer defines it.
extern const Target target;

std::string mutate_text(std::string input, std::string_view donor, Random& random);
std::string mutate_protobuf(std::string input, std::string_view donor, Random& random);

// Stands between the parts of an input.
inline const std::string divider = "\n~~~\n";

// Removes the first part from `input`, or all if it has no divider.
std::string_view take_part(std::string_view& input);

// From a file under seeds/, in which lines of "=====" stand between them.
Inputs read_seeds(std::string_view name);

// A folder that lasts as long as the process.
const std::filesystem::path& scratch_folder();
std::filesystem::path write_scratch(const std::filesystem::path& name, std::string_view content);
std::string read_bytes(const std::filesystem::path& path);

// A broken promise is a fault.
void require(bool holds, const char* promise);

template <class Work>
bool succeeds(const Work& work) {
  try {
    work();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace burro::fuzz
