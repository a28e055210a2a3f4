#pragma once

#include <cstdint>
#include <string_view>

#include "platform/thread_team.hpp"

namespace burro::cpu {

// Several times the last cache of most processors.
constexpr int64_t uncached_bytes = int64_t{512} << 20;

// The most that a team can do in a second, in loops that do nothing else.
struct Ceilings {
  double bytes = 0;
  double float_products = 0;
  double integer_products = 0;
};

// Takes about a second, and uncached_bytes of memory if the budget of `memory_bytes` allows.
Ceilings measure_ceilings(ThreadTeam& team, std::string_view instruction_set, int64_t memory_bytes);

}  // namespace burro::cpu
