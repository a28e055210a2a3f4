#pragma once

#include "cli/conversation.hpp"

namespace burro::cli {

// Takes turns at the terminal until the user leaves.
void chat(Conversation& conversation);

}  // namespace burro::cli
