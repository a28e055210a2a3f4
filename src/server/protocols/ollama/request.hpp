#pragma once

#include <vector>

#include "api/requests/json_field.hpp"
#include "api/service/served_model.hpp"

// Each gives the one request for the engine.
namespace burro::server::ollama {

std::vector<Request> read_chat_request(const JsonField& request, ServedModel& model);
std::vector<Request> read_generate_request(const JsonField& request, ServedModel& model);

}  // namespace burro::server::ollama
