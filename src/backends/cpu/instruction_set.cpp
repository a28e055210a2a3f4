#include "backends/cpu/instruction_set.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>

#include "backends/cpu/kernels.hpp"
#include "base/error.hpp"
#include "platform/processor_features.hpp"

namespace burro::cpu {

// The build defines those of its processor family.
#define DECLARE_KERNELS(name)   \
  namespace name {              \
  extern const Kernels kernels; \
  }
DECLARE_KERNELS(avx512)
DECLARE_KERNELS(avxvnni)
DECLARE_KERNELS(avx2)
DECLARE_KERNELS(i8mm)
DECLARE_KERNELS(dotprod)
DECLARE_KERNELS(neon)
DECLARE_KERNELS(portable)

namespace {

#if defined(__x86_64__)
// A core that takes a whole line at a time gets through its requests sooner.
constexpr Tuning wide_tuning{.prefetch_bytes = 2048};
#endif

struct InstructionSet {
  std::string_view name;
  const Kernels* kernels;
  bool is_supported;
  Tuning tuning = default_tuning;
};

std::vector<InstructionSet> detect() {
  [[maybe_unused]] const ProcessorFeatures has = detect_processor_features();
  std::vector<InstructionSet> sets;
#if defined(__aarch64__)
  sets.push_back({"i8mm", &i8mm::kernels, has.dot_product && has.int8_matrix_product});
  sets.push_back({"dotprod", &dotprod::kernels, has.dot_product});
  sets.push_back({"neon", &neon::kernels, true});
#else
#if defined(__x86_64__)
  sets.push_back({"avx512", &avx512::kernels, has.avx512_vnni, wide_tuning});
  sets.push_back({"avxvnni", &avxvnni::kernels, has.avx_vnni});
  sets.push_back({"avx2", &avx2::kernels, has.avx2});
#endif
  sets.push_back({"portable", &portable::kernels, true});
#endif
  std::erase_if(sets, [](const InstructionSet& set) { return !set.is_supported; });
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

Tuning tuning_for(std::string_view instruction_set) {
  return find(instruction_set).tuning;
}

}  // namespace burro::cpu
