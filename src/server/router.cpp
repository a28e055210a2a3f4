#include "server/router.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/log.hpp"

namespace burro::server {
namespace {

constexpr std::string_view retry_seconds = "2";
constexpr std::string_view preflight_seconds = "600";

bool serves(const Route& route, std::string_view path) {
  if (route.path.ends_with('*')) {
    return path.starts_with(route.path.substr(0, route.path.size() - 1));
  }
  return path == route.path ||
         (path.ends_with('/') && path.substr(0, path.size() - 1) == route.path);
}

bool has_path(const Protocol& protocol, std::string_view path) {
  return std::ranges::any_of(protocol.routes,
                             [&](const Route& route) { return serves(route, path); });
}

// Empty if there is no such route.
std::string methods_for(const Protocol& protocol, std::string_view path) {
  std::string methods;
  for (const Route& route : protocol.routes) {
    if (serves(route, path)) {
      methods += methods.empty() ? "" : ", ";
      methods += route.method == "GET" ? "GET, HEAD" : route.method;
    }
  }
  return methods;
}

// The origin has been checked, and a browser never sends a key with this question.
void answer_preflight(Exchange& exchange) {
  exchange.set_header("Access-Control-Allow-Methods", "GET, HEAD, POST, DELETE");
  exchange.set_header("Access-Control-Allow-Headers",
                      exchange.header("Access-Control-Request-Headers"));
  exchange.set_header("Access-Control-Allow-Private-Network", "true");
  exchange.set_header("Access-Control-Max-Age", preflight_seconds);
  exchange.reply(204, "", "");
}

}  // namespace

Router::Router(Service& service, Access access, double heartbeat_seconds)
    : service_(service),
      access_(std::move(access)),
      heartbeat_seconds_(heartbeat_seconds),
      protocols_{openai_protocol(), responses_protocol(),    anthropic_protocol(),
                 ollama_protocol(), llama_server_protocol(), own_protocol()} {}

void Router::handle(Exchange& exchange) const {
  const Protocol& protocol = protocol_for(exchange);
  Call call(exchange, service_, heartbeat_seconds_);
  try {
    dispatch(call, protocol);
  } catch (const std::exception&) {
    report(call, protocol, describe_failure(std::current_exception()));
  }
}

void Router::refuse(Exchange& exchange, const Failure& failure) const {
  Call call(exchange, service_, heartbeat_seconds_);
  report(call, protocol_for(exchange), failure);
}

// A path that nobody serves gets the errors of the protocol that it seems to belong to.
const Protocol& Router::protocol_for(const Exchange& exchange) const {
  const std::string_view path = exchange.path();
  const auto named = std::ranges::find_if(protocols_, [&](const Protocol& protocol) {
    return !protocol.header.empty() && !exchange.header(protocol.header).empty();
  });
  if (named != protocols_.end() && has_path(*named, path)) {
    return *named;
  }
  for (const std::string_view candidate : {path, path.starts_with("/api/") ? "/api/chat" : path}) {
    for (const Protocol& protocol : protocols_) {
      if (has_path(protocol, candidate)) {
        return protocol;
      }
    }
  }
  return named != protocols_.end() ? *named : protocols_.front();
}

void Router::dispatch(Call& call, const Protocol& protocol) const {
  Exchange& exchange = call.exchange;
  access_.check_host_and_origin(exchange);
  const std::string_view method = exchange.method() == "HEAD" ? "GET" : exchange.method();
  for (const Route& route : protocol.routes) {
    if (route.method == method && serves(route, exchange.path())) {
      if (route.needs_key) {
        access_.check_key(exchange);
      }
      route.handle(call);
      return;
    }
  }
  const std::string allowed = methods_for(protocol, exchange.path());
  if (!allowed.empty()) {
    exchange.set_header("Allow", allowed + ", OPTIONS");
  }
  if (method == "OPTIONS") {
    answer_preflight(exchange);
  } else if (allowed.empty()) {
    throw HttpError(404, fmt::format("there is no route {}", exchange.path()));
  } else {
    throw HttpError(405, fmt::format("{} takes {}", exchange.path(), allowed));
  }
}

void Router::report(Call& call, const Protocol& protocol, const Failure& failure) {
  log::info("{} {}: {}", call.exchange.method(), call.exchange.path(), failure.message);
  if (call.exchange.has_begun()) {
    protocol.send_error(call, failure);
    return;
  }
  if (failure.status == 429 || failure.status == 503) {
    call.exchange.set_header("Retry-After", retry_seconds);
  } else if (failure.status == 401) {
    call.exchange.set_header("WWW-Authenticate", "Bearer");
  }
  call.reply(protocol.error_body(failure), failure.status);
}

}  // namespace burro::server
