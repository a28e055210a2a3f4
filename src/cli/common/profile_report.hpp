#pragma once

#include <string>
#include <string_view>

#include "backends/cpu/ceilings.hpp"
#include "engine/benchmark.hpp"

// Where a benchmark's time went, beside what the machine can do.
namespace burro::cli {

std::string ceilings_text(const cpu::Ceilings& ceilings);
std::string ceilings_json(const cpu::Ceilings& ceilings);

// The slowest op comes first. The last rows are the time outside ops, and the total.
std::string profile_text(std::string_view phase, const Rate& rate);
std::string profile_json(const Rate& rate);

}  // namespace burro::cli
