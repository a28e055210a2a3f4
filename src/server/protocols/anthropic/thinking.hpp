#pragma once

#include <string>

#include "api/requests/json_field.hpp"

namespace burro::server::anthropic {

// What a request asks of the model's reasoning.
enum class Thinking { off, shown, omitted };

Thinking read_thinking(const JsonField& request);

// A block that omits its text carries it in the signature, since the next turn may need it.
std::string signature_for(const std::string& reasoning, Thinking thinking);

// Of a thinking block that comes back.
std::string reasoning_in(const JsonField& block);

}  // namespace burro::server::anthropic
