#pragma once

#include "api/requests/json_field.hpp"
#include "api/requests/prompter.hpp"

namespace burro::server::anthropic {

// Lays a request of the Messages API over `completion`, which holds the model's defaults.
void read_request(const JsonField& request, Completion& completion);

}  // namespace burro::server::anthropic
