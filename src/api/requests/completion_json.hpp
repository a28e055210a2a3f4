#pragma once

#include <initializer_list>
#include <string_view>

#include "api/requests/json_field.hpp"
#include "api/requests/prompter.hpp"

namespace burro {

constexpr int64_t max_choices = 128;
constexpr int64_t max_stop_strings = 1024;

// A setting that is known to change the answer, and is not implemented, is refused either way.
enum class UnknownFields { refuse, ignore };

// Lays a request with the fields of OpenAI's completions over `completion`, which holds the
// defaults. "messages" are read as chat_json.hpp says, and a "prompt" becomes a text or tokens
// to continue. A field that is out of range is refused by name, and a null one counts as absent.
void read_completion(const Json& request, Completion& completion,
                     UnknownFields unknown = UnknownFields::refuse);

// For a caller that makes its own prompts, and itself implements the fields in `handled`. Unknown
// fields are ignored.
void read_completion_settings(const Json& request, Completion& completion,
                              std::initializer_list<std::string_view> handled);

// In Ollama and llama-server, a penalty looks back 64 tokens unless told otherwise. This makes that
// the default for `settings` that have one, and so comes before they are read.
void shorten_penalty_window(const JsonField& settings, Completion& completion);

}  // namespace burro
