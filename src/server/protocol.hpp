#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "server/call.hpp"

namespace burro::server {

struct Route {
  std::string_view method;  // GET also serves HEAD
  std::string_view path;    // a final * matches any rest
  void (*handle)(Call&);
  bool needs_key = true;
};

// One family of clients: its routes, and how it wants errors.
struct Protocol {
  std::vector<Route> routes;

  // The body of an error response.
  Json (*error_body)(const Failure&);

  // Ends a stream that has begun.
  void (*send_error)(Call&, const Failure&);

  // One that only its clients send. It decides a path that several protocols have, or none.
  std::string_view header;
};

// Each is in protocols/, under its name.
Protocol openai_protocol();
Protocol responses_protocol();
Protocol anthropic_protocol();
Protocol ollama_protocol();
Protocol llama_server_protocol();
Protocol own_protocol();  // the chat page, and the figures of the server

}  // namespace burro::server
