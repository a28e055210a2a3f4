#pragma once

#include <string_view>

#include "api/requests/json_field.hpp"
#include "api/requests/prompter.hpp"

namespace burro {

// The fields with which clients turn thinking on or off, or set its effort or budget.
constexpr std::string_view thinking_fields[] = {"enable_thinking", "think", "thinking", "reasoning",
                                                "reasoning_effort"};

// Makes a request's messages, tools and thinking fields the input of `completion`, in the one form
// that all templates take:
// - Content is a string. A part that is not text is refused.
// - There is at most one system message, and it comes first. A later one stays in its place as a
//   note in the message beside it, so that each turn's prompt extends the last.
// - No two user messages follow one another.
// - Reasoning is in "reasoning_content", and the ids of calls are nine characters long.
void read_chat(const JsonField& request, Completion& completion);

}  // namespace burro
