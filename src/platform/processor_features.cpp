#include "platform/processor_features.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#elif defined(__aarch64__) && defined(__APPLE__)
#include <sys/sysctl.h>
#endif

namespace burro {

#if defined(__x86_64__)

ProcessorFeatures detect_processor_features() {
  // Older compilers cannot ask for F16C and AVX-VNNI by name.
  unsigned unused = 0;
  unsigned basic = 0;
  unsigned last_subleaf = 0;
  unsigned extended = 0;
  __get_cpuid(1, &unused, &unused, &basic, &unused);
  __get_cpuid_count(7, 0, &last_subleaf, &unused, &unused, &unused);
  if (last_subleaf >= 1) {
    __get_cpuid_count(7, 1, &extended, &unused, &unused, &unused);
  }
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !(basic & bit_F16C)) {
    return {};
  }
  const bool avx512_vnni =
      __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni");
  return {
      .avx2 = true,
      .avx_vnni = (extended & bit_AVXVNNI) != 0,
      .avx512_vnni = avx512_vnni,
  };
}

#elif defined(__aarch64__) && defined(__linux__)

ProcessorFeatures detect_processor_features() {
  return {.dot_product = (::getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0,
          .int8_matrix_product = (::getauxval(AT_HWCAP2) & HWCAP2_I8MM) != 0};
}

#elif defined(__aarch64__) && defined(__APPLE__)

ProcessorFeatures detect_processor_features() {
  int has_i8mm = 0;
  size_t size = sizeof has_i8mm;
  ::sysctlbyname("hw.optional.arm.FEAT_I8MM", &has_i8mm, &size, nullptr, 0);
  return {.dot_product = true, .int8_matrix_product = has_i8mm != 0};
}

#else

ProcessorFeatures detect_processor_features() {
  return {};
}

#endif

}  // namespace burro
