#include <nlohmann/json.hpp>

#include "server/protocol.hpp"
#include "server/protocols/ollama/routes.hpp"

namespace burro::server {
namespace {

// Not burro's: clients decide by it which of Ollama's features they may use. Codex needs 0.13.4.
constexpr const char* ollama_version = "0.14.0";

void tell_version(Call& call) {
  call.reply({{"version", ollama_version}});
}

void refuse_change(Call& call) {
  fail("{} is not supported; manage models with burro pull and burro rm", call.exchange.path());
}

Json error_body(const Failure& failure) {
  return {{"error", failure.message}};
}

void send_error(Call& call, const Failure& failure) {
  call.send_line(error_body(failure));
}

}  // namespace

Protocol ollama_protocol() {
  return {.routes = {{"POST", "/api/chat", ollama::chat},
                     {"POST", "/api/generate", ollama::generate},
                     {"POST", "/api/embed", ollama::embed},
                     {"POST", "/api/embeddings", ollama::embed_one},
                     {"GET", "/api/tags", ollama::list_stored},
                     {"GET", "/api/ps", ollama::list_loaded},
                     {"POST", "/api/show", ollama::show},
                     {"POST", "/api/pull", ollama::pull},
                     {"GET", "/api/version", tell_version},
                     {"POST", "/api/create", refuse_change},
                     {"POST", "/api/copy", refuse_change},
                     {"POST", "/api/push", refuse_change},
                     {"POST", "/api/blobs/*", refuse_change},
                     {"DELETE", "/api/delete", refuse_change}},
          .error_body = error_body,
          .send_error = send_error};
}

}  // namespace burro::server
