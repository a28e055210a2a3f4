#include "backends/cpu/instruction_set.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>

#include "backends/cpu/kernels.hpp"
#include "base/error.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace burro::cpu {

namespace avx2 {
extern const Kernels kernels;
}
namespace portable {
extern const Kernels kernels;
}

namespace {

struct InstructionSet {
  std::string_view name;
  const Kernels* kernels;
};

#if defined(__x86_64__)
bool has_avx2() {
  // Older compilers cannot ask for F16C by name.
  unsigned unused = 0;
  unsigned features = 0;
  __get_cpuid(1, &unused, &unused, &features, &unused);
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
         (features & bit_F16C) != 0;
}
#endif

std::vector<InstructionSet> detect() {
  std::vector<InstructionSet> sets;
#if defined(__x86_64__)
  if (has_avx2()) {
    sets.push_back({"avx2", &avx2::kernels});
  }
#endif
  sets.push_back({"portable", &portable::kernels});
  return sets;
}

InstructionSet find(std::string_view name) {
  for (const InstructionSet& set : detect()) {
    if (set.name == name) {
      return set;
    }
  }
  fail("BURRO_ISA is \"{}\", but this processor runs only: {}", name,
       fmt::join(supported_instruction_sets(), ", "));
}

}  // namespace

std::vector<std::string_view> supported_instruction_sets() {
  std::vector<std::string_view> names;
  for (const InstructionSet& set : detect()) {
    names.push_back(set.name);
  }
  return names;
}

std::string_view chosen_instruction_set() {
  const char* forced = std::getenv("BURRO_ISA");
  return forced != nullptr && *forced != '\0' ? find(forced).name : detect().front().name;
}

const Kernels& kernels_for(std::string_view instruction_set) {
  return *find(instruction_set).kernels;
}

}  // namespace burro::cpu
