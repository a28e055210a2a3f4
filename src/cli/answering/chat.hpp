#pragma once

#include "cli/answering/conversation.hpp"

namespace burro::cli {

// Takes turns at the terminal until the user leaves.
void chat(Conversation& conversation);

}  // namespace burro::cli
