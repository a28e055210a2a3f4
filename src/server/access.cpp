#include "server/access.hpp"

#include <arpa/inet.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/letters.hpp"
#include "server/failure.hpp"

namespace burro::server {
namespace {

// "[::1]:80" gives "::1".
std::string name_in(const std::string& host) {
  return host.starts_with('[') ? host.substr(1, host.find(']') - 1)
                               : host.substr(0, host.find(':'));
}

bool is_address(const std::string& name) {
  in6_addr address{};
  return ::inet_pton(AF_INET, name.c_str(), &address) == 1 ||
         ::inet_pton(AF_INET6, name.c_str(), &address) == 1;
}

bool is_loopback(const std::string& name) {
  return name == "localhost" || name.ends_with(".localhost") || name == "::1" ||
         name == "0.0.0.0" || (name.starts_with("127.") && is_address(name));
}

bool is_among(const std::vector<std::string>& patterns, const std::string& text) {
  return std::ranges::any_of(patterns, [&](const std::string& given) {
    const std::string pattern = in_lower_case(given);
    return pattern == text || ::fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
  });
}

// Its time tells nothing of how much of the key is right.
bool is_same_secret(std::string_view given, std::string_view key) {
  size_t differences = given.size() ^ key.size();
  for (size_t index = 0; index < given.size(); ++index) {
    differences |= static_cast<unsigned char>(given[index] ^ key[index % key.size()]);
  }
  return differences == 0;
}

}  // namespace

void Access::check_host_and_origin(Exchange& exchange) const {
  const std::string host = in_lower_case(std::string(exchange.header("Host")));
  const std::string name = name_in(host);
  if (!host.empty() && !is_loopback(name) && !(allows_any_address && is_address(name)) &&
      !is_among(hosts, name) && !is_among(hosts, host)) {
    throw HttpError(403, fmt::format("the host '{}' is not allowed; see --allow-host", name));
  }
  // Also for a request that has none, or a cache would give its answer to a page.
  exchange.set_header("Vary", "Origin");
  const std::string origin = in_lower_case(std::string(exchange.header("Origin")));
  if (origin.empty() || origin == "http://" + host || origin == "https://" + host) {
    return;
  }
  if (!is_among(origins, origin)) {
    throw HttpError(403, fmt::format("the origin '{}' is not allowed; see --allow-origin", origin));
  }
  exchange.set_header("Access-Control-Allow-Origin", exchange.header("Origin"));
  exchange.set_header("Access-Control-Expose-Headers", "Retry-After");
}

void Access::check_key(const Exchange& exchange) const {
  constexpr std::string_view scheme = "bearer ";
  const std::string_view authorization = exchange.header("Authorization");
  const bool has_bearer = in_lower_case(std::string(authorization)).starts_with(scheme);
  const auto is_given = [&](const std::string& key) {
    return (has_bearer && is_same_secret(authorization.substr(scheme.size()), key)) ||
           is_same_secret(exchange.header("x-api-key"), key);
  };
  if (!keys.empty() && std::ranges::none_of(keys, is_given)) {
    throw HttpError(401, "the API key is missing or wrong");
  }
}

}  // namespace burro::server
