#include <nlohmann/json.hpp>

#include "server/protocol.hpp"
#include "server/protocols/openai/handlers.hpp"

namespace burro::server {
namespace {

const char* error_type(int status) {
  switch (status) {
    case 401:
      return "authentication_error";
    case 403:
      return "permission_error";
    case 429:
      return "rate_limit_error";
    default:
      return status < 500 ? "invalid_request_error" : "server_error";
  }
}

Json error_body(const Failure& failure) {
  Json error{{"message", failure.message},
             {"type", error_type(failure.status)},
             {"param", failure.field.empty() ? Json() : Json(failure.field)},
             {"code", nullptr}};
  if (failure.is_overflow()) {
    // Agents shorten their history only if they find the code or one of these phrases.
    error["message"] = fmt::format(
        "This model's maximum context length is {} tokens, so an input of {} tokens exceeds the "
        "context window. Please reduce the length of the messages.",
        failure.context, failure.prompt_tokens);
    error["code"] = "context_length_exceeded";
    error["n_prompt_tokens"] = failure.prompt_tokens;
    error["n_ctx"] = failure.context;
  } else if (failure.is_unknown_model) {
    error["code"] = "model_not_found";
  } else if (failure.status == 401) {
    error["code"] = "invalid_api_key";
  }
  return {{"error", std::move(error)}};
}

void send_error(Call& call, const Failure& failure) {
  call.send_event(error_body(failure));
  call.send_event_text("data: [DONE]\n\n");
}

}  // namespace

Protocol openai_protocol() {
  // Without "/v1", "/completions" and "/embeddings" are shared with llama-server's protocol, which
  // passes on the requests that are meant for this one.
  return {.routes = {{"POST", "/v1/chat/completions", openai::chat},
                     {"POST", "/chat/completions", openai::chat},
                     {"POST", "/v1/chat/completions/input_tokens", openai::count_chat_tokens},
                     {"POST", "/chat/completions/input_tokens", openai::count_chat_tokens},
                     {"POST", "/v1/completions", openai::complete},
                     {"POST", "/v1/embeddings", openai::embed},
                     {"GET", "/v1/models", openai::list_models},
                     {"GET", "/models", openai::list_models},
                     {"GET", "/v1/models/*", openai::show_model},
                     {"GET", "/models/*", openai::show_model}},
          .error_body = error_body,
          .send_error = send_error};
}

}  // namespace burro::server
