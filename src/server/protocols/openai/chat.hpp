#pragma once

#include "server/call.hpp"

// What other protocols share with chat completions.
namespace burro::server::openai {

Completion read_chat_request(const JsonField& request, ServedModel& model);

// Replies with the length of the prompt. It loads no weights.
void tell_input_tokens(Call& call, ServedModel& model, const Completion& completion);

}  // namespace burro::server::openai
