#pragma once

#include <cstdint>

#include "api/requests/prompter.hpp"

namespace burro {

// In one response that does not stream.
constexpr int64_t max_log_probabilities = 1 << 20;

// Every answer has its own copy of the prompt and the settings, so a small request can ask for more
// memory than there is. Fails if it would. `prompt_tokens` are those of all `prompts` together.
void check_request_size(const Completion& completion, int64_t prompts, int64_t prompt_tokens);

}  // namespace burro
