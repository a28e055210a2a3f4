#include "cli/common/server_client.hpp"

#include "base/environment.hpp"
#include "cli/arguments/server_address.hpp"
#include "hub/http.hpp"

namespace burro::cli {
namespace {

constexpr size_t max_answer_bytes = 16 << 20;
constexpr std::chrono::seconds patience{10};

// burro's own variable, unless only llama-server's is set.
const char* either(const char* own, const char* llamas) {
  return !variable({own}) && variable({llamas}) ? llamas : own;
}

}  // namespace

void ServerClient::add_to(Options& options) {
  options.text("--host", "HOST", host_, "The server's (default: from OLLAMA_HOST, or 127.0.0.1)")
      .variable = either("BURRO_HOST", "LLAMA_ARG_HOST");
  options.integer("--port", port_, 1, max_port, "Its port (default: from OLLAMA_HOST, or 8080)")
      .variable = either("BURRO_PORT", "LLAMA_ARG_PORT");
  options.text("--api-key", "KEY", key_, "Its key").variable =
      either("BURRO_API_KEY", "LLAMA_API_KEY");
}

std::string ServerClient::url_of(const std::string& path) const {
  ServerAddress address = default_server_address();
  address.host = host_.value_or(address.host);
  address.port = port_.value_or(address.port);
  return address.url() + path;
}

std::string ServerClient::get(const std::string& path) const {
  const std::string url = url_of(path);
  // A server's variable may list several keys.
  hub::HttpClient client({.endpoint = url,
                          .token = key_.substr(0, key_.find(',')),
                          .uses_proxy = false,
                          .stall_timeout = patience});
  std::string answer;
  const hub::Response response = client.get(url, 0, [&](std::string_view bytes) {
    if (answer.size() + bytes.size() > max_answer_bytes) {
      fail("{} is larger than the limit of {} MiB", url, max_answer_bytes >> 20);
    }
    answer += bytes;
  });
  if (response.outcome != hub::Response::Outcome::answered) {
    fail("no server answers at {} ({}); start `burro serve`, or give --host and --port", url,
         response.problem);
  }
  if (response.status != 200) {
    fail("{} answered HTTP {}{}", url, response.status,
         response.status == 401 ? "; give its key with --api-key" : "");
  }
  return answer;
}

}  // namespace burro::cli
