#include "server/protocol.hpp"
#include "server/protocols/openai/chat.hpp"
#include "server/protocols/responses/request.hpp"
#include "server/protocols/responses/response_writer.hpp"

namespace burro::server {
namespace {

using responses::ResponseWriter;

void answer(Call& call, const std::shared_ptr<ServedModel>& model, const responses::Tools& tools,
            ResponseWriter& writer) {
  // Codex tries a server out with this.
  if (call.request()["input"].value == Json::array()) {
    writer.begin();
    writer.finish(0);
    return;
  }
  Completion completion = model->default_completion();
  responses::read_request(call.request(), tools, completion);
  Generation generation = call.generate(model, model->prompter().requests_for(completion));
  writer.begin();
  call.follow(
      generation, [&](const GenerationEvent& event) { writer.add(event); },
      [&] { writer.heartbeat(); });
  writer.finish(generation.prompt_tokens());
}

void create_response(Call& call) {
  const JsonField request = call.request();
  responses::check_is_stateless(request);
  const auto model = call.service.open(request["model"].text_or(""));
  const responses::Tools tools(request);
  ResponseWriter writer(call, request["model"].text_or(model->name()), tools);
  try {
    answer(call, model, tools, writer);
  } catch (const std::exception&) {
    // Codex knows an overflow only inside a stream. To it, status 400 is the end of the task.
    const Failure failure = describe_failure(std::current_exception());
    if (call.exchange.has_begun() || failure.is_overflow()) {
      writer.report(failure);
    }
    throw;
  }
}

void count_tokens(Call& call) {
  const JsonField request = call.request();
  responses::check_is_stateless(request);
  const auto model = call.service.open(request["model"].text_or(""));
  Completion completion = model->default_completion();
  responses::read_request(request, responses::Tools(request), completion);
  openai::tell_input_tokens(call, *model, completion);
}

// The writer has sent it, since the event holds the response and a sequence number.
void send_error(Call& /*call*/, const Failure& /*failure*/) {}

}  // namespace

Protocol responses_protocol() {
  return {.routes = {{"POST", "/v1/responses", create_response},
                     {"POST", "/responses", create_response},
                     {"POST", "/v1/responses/input_tokens", count_tokens},
                     {"POST", "/responses/input_tokens", count_tokens}},
          .error_body = openai_protocol().error_body,
          .send_error = send_error};
}

}  // namespace burro::server
