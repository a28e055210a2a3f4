#include <map>

#include "server/protocol.hpp"
#include "server/protocols/anthropic/message_writer.hpp"
#include "server/protocols/anthropic/models.hpp"
#include "server/protocols/anthropic/request.hpp"

namespace burro::server {
namespace {

std::vector<Request> read_requests(const JsonField& request, ServedModel& model) {
  Completion completion = model.default_completion();
  anthropic::read_request(request, completion);
  return model.prompter().requests_for(completion);
}

void create_message(Call& call) {
  const JsonField request = call.request();
  const auto model = call.service.open(request["model"].text_or(""));
  Generation generation = call.generate(model, read_requests(request, *model));
  anthropic::MessageWriter writer(call, request["model"].text_or(model->name()),
                                  generation.prompt_tokens());
  call.follow(
      generation, [&](const GenerationEvent& event) { writer.add(event); }, [&] { writer.ping(); });
}

void count_tokens(Call& call) {
  const JsonField request = call.request();
  const auto model = call.service.open(request["model"].text_or(""));
  call.reply({{"input_tokens", read_requests(request, *model).front().prompt.size()}});
}

const char* error_type(int status) {
  static const std::map<int, const char*> types{
      {401, "authentication_error"}, {403, "permission_error"}, {404, "not_found_error"},
      {413, "request_too_large"},    {429, "rate_limit_error"}, {500, "api_error"},
      {503, "overloaded_error"}};
  const auto found = types.find(status);
  return found != types.end() ? found->second : "invalid_request_error";
}

Json error_body(const Failure& failure) {
  // Claude Code compacts its conversation on these words, and reads the two counts.
  const std::string message = failure.is_overflow()
                                  ? fmt::format("prompt is too long: {} tokens > {} maximum",
                                                failure.prompt_tokens, failure.context)
                                  : failure.message;
  return {{"type", "error"},
          {"error", {{"type", error_type(failure.status)}, {"message", message}}}};
}

void send_error(Call& call, const Failure& failure) {
  call.send_event(error_body(failure), "error");
}

}  // namespace

Protocol anthropic_protocol() {
  return {.routes = {{"POST", "/v1/messages", create_message},
                     {"POST", "/v1/messages/count_tokens", count_tokens},
                     {"GET", "/v1/models", anthropic::list_models},
                     {"GET", "/v1/models/*", anthropic::show_model}},
          .error_body = error_body,
          .send_error = send_error,
          .header = "anthropic-version"};
}

}  // namespace burro::server
