#pragma once

#include <memory>
#include <string_view>

#include "backends/cpu/instruction_set.hpp"
#include "backends/cpu/tuning.hpp"
#include "graph/backend.hpp"
#include "platform/thread_team.hpp"

namespace burro {

// `team` and `tuning` outlive the back end and its plans. The tuning may change between runs.
std::unique_ptr<Backend> make_cpu_backend(
    ThreadTeam& team, std::string_view instruction_set = cpu::chosen_instruction_set(),
    const cpu::Tuning& tuning = cpu::default_tuning);

}  // namespace burro
