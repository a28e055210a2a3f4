#include <nlohmann/json.hpp>

#include "server/protocol.hpp"
#include "server/protocols/llama_server/handlers.hpp"
#include "server/protocols/openai/handlers.hpp"

namespace burro::server {
namespace {

const char* error_type(int status) {
  switch (status) {
    case 401:
      return "authentication_error";
    case 403:
      return "permission_error";
    case 404:
      return "not_found_error";
    case 501:
      return "not_supported_error";
    case 429:
    case 503:
      return "unavailable_error";
    default:
      return status < 500 ? "invalid_request_error" : "server_error";
  }
}

Json error_body(const Failure& failure) {
  Json error{
      {"code", failure.status}, {"message", failure.message}, {"type", error_type(failure.status)}};
  if (failure.is_overflow()) {
    error["message"] =
        fmt::format("the request of {} tokens exceeds the available context size of {} tokens",
                    failure.prompt_tokens, failure.context);
    error["type"] = "exceed_context_size_error";
    error["n_prompt_tokens"] = failure.prompt_tokens;
    error["n_ctx"] = failure.context;
  }
  return {{"error", std::move(error)}};
}

void send_error(Call& call, const Failure& failure) {
  call.send_event(error_body(failure));
}

void check_health(Call& call) {
  if (call.service.is_warm()) {
    call.reply({{"status", "ok"}});
  } else {
    call.reply(error_body({503, "Loading model"}), 503);
  }
}

// As llama-server answers when it has them turned off.
void refuse_slots(Call& /*call*/) {
  throw HttpError(501, "burro has no slots; see /status, and --cache-dir to keep prompts on disk");
}

// An OpenAI client whose base address lacks "/v1" comes to the same two paths. It always names a
// model, and uses none of llama-server's own fields.
void complete_for_either(Call& call) {
  const JsonField request = call.request();
  const bool is_openais = request["model"] && !request["n_predict"] && !request["cache_prompt"];
  (is_openais ? openai::complete : llama_server::complete)(call);
}

void embed_for_either(Call& call) {
  const JsonField request = call.request();
  (request["model"] && request["input"] ? openai::embed : llama_server::embed)(call);
}

}  // namespace

Protocol llama_server_protocol() {
  return {.routes = {{"GET", "/health", check_health, false},
                     {"GET", "/v1/health", check_health, false},
                     {"GET", "/props", llama_server::show_properties},
                     {"GET", "/tokenizer_info", llama_server::show_tokenizer},
                     {"GET", "/lora-adapters", llama_server::list_adapters},
                     {"GET", "/slots", refuse_slots},
                     {"POST", "/slots/*", refuse_slots},
                     {"POST", "/tokenize", llama_server::tokenize},
                     {"POST", "/detokenize", llama_server::detokenize},
                     {"POST", "/apply-template", llama_server::apply_template},
                     {"POST", "/completion", llama_server::complete},
                     {"POST", "/completions", complete_for_either},
                     {"POST", "/infill", llama_server::infill},
                     {"POST", "/embedding", llama_server::embed},
                     {"POST", "/embeddings", embed_for_either},
                     {"POST", "/rerank", llama_server::rerank},
                     {"POST", "/reranking", llama_server::rerank},
                     {"POST", "/v1/rerank", llama_server::rerank},
                     {"POST", "/v1/reranking", llama_server::rerank}},
          .error_body = error_body,
          .send_error = send_error};
}

}  // namespace burro::server
