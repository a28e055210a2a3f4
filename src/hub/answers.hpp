#pragma once

#include <chrono>
#include <string>

#include "hub/http.hpp"
#include "hub/settings.hpp"

// What the status and the headers of the hub's answers mean.
namespace burro::hub {

bool succeeded(const Response& response);

// A failure that another attempt would only repeat.
bool is_refusal(const Response& response);

// Says what to do. `subject` is the repository, or a file of it.
std::string explain_refusal(const Response& response, const Settings& settings,
                            const std::string& repository, const std::string& subject);

// What the hub asks for before the next attempt, or else zero.
std::chrono::seconds requested_pause(const Response& response);

// The query of the link to the next page, if any. Its host is dropped: mirrors pass on links to
// the public hub, and the token must stay with the endpoint.
std::string next_page_query(const Response& response);

}  // namespace burro::hub
