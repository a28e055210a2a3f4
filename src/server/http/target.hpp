#pragma once

#include <string>
#include <string_view>

// The parts of a request's target, such as "/v1/models/a%2Fb?beta=true", decoded.
namespace burro::server {

std::string path_of(std::string_view target);

// The host and port of a target that is a whole address, as for a proxy. Otherwise it is empty.
std::string_view authority_of(std::string_view target);

// Empty if there is no such parameter.
std::string query_of(std::string_view target, std::string_view name);

}  // namespace burro::server
