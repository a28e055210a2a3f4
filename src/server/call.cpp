#include "server/call.hpp"

#include <chrono>
#include <nlohmann/json.hpp>
#include <random>
#include <utility>

#include "api/requests/request_size.hpp"
#include "base/text_file.hpp"
#include "formats/json.hpp"

namespace burro::server {
namespace {

// How soon a client that has left is noticed.
constexpr std::chrono::milliseconds check_interval(100);

// RFC 9218 keeps its lowest urgency for work in the background, and OpenAI has "flex" for that.
Priority priority_of(const Exchange& exchange, const JsonField& request) {
  const bool is_background = exchange.header("Priority").find("u=7") != std::string_view::npos;
  return is_background || request["service_tier"].value == "flex" ? Priority::batch
                                                                  : Priority::interactive;
}

}  // namespace

Call::Call(Exchange& its_exchange, Service& its_service, double heartbeat_seconds)
    : exchange(its_exchange),
      service(its_service),
      heartbeat_seconds_(heartbeat_seconds),
      last_sent_(steady_seconds()) {}

Call::~Call() = default;

JsonField Call::request() {
  if (!body_) {
    Json body = parse_json(decode_text(std::string(exchange.body())), "the request");
    if (!body.is_object()) {
      fail("the request must be a JSON object");
    }
    body_ = std::make_unique<Json>(std::move(body));
  }
  return {"", *body_};
}

void Call::reply(const Json& json, int status) {
  exchange.reply(status, "application/json; charset=utf-8", to_text(json));
}

void Call::send_event(const Json& data, std::string_view name) {
  const std::string head = name.empty() ? "" : fmt::format("event: {}\n", name);
  send_event_text(fmt::format("{}data: {}\n\n", head, to_text(data)));
}

void Call::send_event_text(std::string_view text) {
  send("text/event-stream; charset=utf-8", text);
}

void Call::send_line(const Json& json) {
  send("application/x-ndjson", to_text(json) + '\n');
}

void Call::send(std::string_view content_type, std::string_view text) {
  if (!exchange.has_begun()) {
    exchange.begin_stream(content_type);
  }
  exchange.write(text);
  last_sent_ = steady_seconds();
}

Generation Call::generate(const std::shared_ptr<ServedModel>& model,
                          std::vector<Request> requests) {
  const Priority priority = priority_of(exchange, request());
  for (Request& one : requests) {
    one.priority = priority;
    one.client = fmt::format("{} {}", exchange.peer(), exchange.header("User-Agent"));
  }
  return service.generate(model, std::move(requests), [this] { exchange.check_client(); });
}

TextRows Call::read_texts(const std::shared_ptr<ServedModel>& model, const TextJob& job) {
  return service.read_texts(model, job, [this] { exchange.check_client(); });
}

void Call::follow(Generation& generation, FunctionRef<void(const GenerationEvent&)> on_event,
                  FunctionRef<void()> heartbeat) {
  int64_t alternatives = 0;
  while (!generation.is_finished()) {
    exchange.check_client();
    for (const GenerationEvent& event : generation.take_events(check_interval)) {
      if (const auto* result = std::get_if<GenerationResult>(&event.what);
          result && result->failure) {
        std::rethrow_exception(result->failure);
      }
      if (const auto* report = std::get_if<TokenReport>(&event.what)) {
        alternatives += std::ssize(report->alternatives);
      }
      if (alternatives > max_log_probabilities && !exchange.has_begun()) {
        fail("the answer has more than {} log-probabilities; ask for fewer, or for a stream",
             max_log_probabilities);
      }
      on_event(event);
    }
    if (!generation.is_finished() && steady_seconds() - last_sent_ >= heartbeat_seconds_) {
      heartbeat();
    }
  }
}

std::string random_id(std::string_view prefix, int length) {
  constexpr std::string_view characters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  std::random_device device;
  std::mt19937_64 random(uint64_t{device()} << 32 | device());
  std::string id(prefix);
  for (int index = 0; index < length; ++index) {
    id += characters[random() % characters.size()];
  }
  return id;
}

int64_t unix_seconds() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::seconds>(now).count();
}

}  // namespace burro::server
