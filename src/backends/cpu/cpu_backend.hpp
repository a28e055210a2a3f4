#pragma once

#include <memory>
#include <string_view>

#include "backends/cpu/instruction_set.hpp"
#include "graph/backend.hpp"
#include "platform/thread_team.hpp"

namespace burro {

// `team` outlives the back end and its plans.
std::unique_ptr<Backend> make_cpu_backend(
    ThreadTeam& team, std::string_view instruction_set = cpu::chosen_instruction_set());

}  // namespace burro
