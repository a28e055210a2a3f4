#pragma once

#include <string_view>
#include <vector>

#include "backends/cpu/tuning.hpp"

namespace burro::cpu {

struct Kernels;

// Those that this build has and this processor runs, fastest first.
std::vector<std::string_view> supported_instruction_sets();

// The fastest, unless the variable BURRO_ISA names another.
std::string_view chosen_instruction_set();

const Kernels& kernels_for(std::string_view instruction_set);

// The defaults that suit its processors.
Tuning tuning_for(std::string_view instruction_set);

}  // namespace burro::cpu
