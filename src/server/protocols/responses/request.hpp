#pragma once

#include "api/requests/prompter.hpp"
#include "server/protocols/responses/tools.hpp"

namespace burro::server::responses {

// Fails if the request counts on anything that the server would have had to keep.
void check_is_stateless(const JsonField& request);

// Lays a request of the Responses API over `completion`, which holds the model's defaults.
void read_request(const JsonField& request, const Tools& tools, Completion& completion);

// Whether the request only brings its prompt into the cache.
bool is_prewarming(const JsonField& request);

}  // namespace burro::server::responses
