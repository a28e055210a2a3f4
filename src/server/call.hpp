#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "api/requests/choice.hpp"
#include "api/requests/json_field.hpp"
#include "api/service/service.hpp"
#include "server/exchange.hpp"
#include "server/failure.hpp"

namespace burro::server {

// What a route's handler works with. It fails by throwing, and the protocol's shape of error is
// then sent for it, in a stream too.
class Call {
 public:
  Call(Exchange& its_exchange, Service& its_service, double heartbeat_seconds);
  ~Call();

  // The body, which must be a JSON object whatever its content type says. Parsed once.
  JsonField request();

  void reply(const Json& json, int status = 200);

  // Server-sent events. The first one begins the response.
  void send_event(const Json& data, std::string_view name = {});
  void send_event_text(std::string_view text);  // as it is: "data: [DONE]\n\n"

  // A line of newline-delimited JSON. The first one begins the response.
  void send_line(const Json& json);

  // Both give up if the client leaves meanwhile.
  Generation generate(const std::shared_ptr<ServedModel>& model, std::vector<Request> requests);
  TextRows read_texts(const std::shared_ptr<ServedModel>& model, const TextJob& job);

  // Delivers every event, and calls `heartbeat` when nothing has been sent for a while. A choice
  // that fails is thrown, so `on_event` sees only results that are good.
  void follow(Generation& generation, FunctionRef<void(const GenerationEvent&)> on_event,
              FunctionRef<void()> heartbeat);

  Exchange& exchange;
  Service& service;

 private:
  void send(std::string_view content_type, std::string_view text);

  double heartbeat_seconds_;
  double last_sent_;
  std::unique_ptr<Json> body_;
};

// `prefix` and random letters and digits.
std::string random_id(std::string_view prefix, int length = 24);

int64_t unix_seconds();

}  // namespace burro::server
