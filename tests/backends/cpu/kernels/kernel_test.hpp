#pragma once

#include <gmock/gmock.h>

#include <string>
#include <string_view>

#include "backends/cpu/instruction_set.hpp"
#include "backends/cpu/kernels.hpp"
#include "guarded_bytes.hpp"
#include "platform/denormals.hpp"
#include "support/random.hpp"

namespace burro::cpu {

using testing::GuardedBytes;
using testing::random_floats;

class KernelTest : public ::testing::TestWithParam<std::string_view> {
 protected:
  FlushDenormals as_on_a_team;
  const Kernels& kernels = kernels_for(GetParam());
};

}  // namespace burro::cpu

#define ON_EVERY_INSTRUCTION_SET(suite)                                                            \
  INSTANTIATE_TEST_SUITE_P(, suite, ::testing::ValuesIn(burro::cpu::supported_instruction_sets()), \
                           [](const auto& tested) { return std::string(tested.param); })
