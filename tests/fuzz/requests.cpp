// An input is a path and a body, which a tiny model answers without any socket.

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "formats/gguf_writer.hpp"
#include "harness.hpp"
#include "server/protocol.hpp"
#include "support/byte_vocabulary.hpp"
#include "support/tiny_model.hpp"

namespace burro::fuzz {
namespace {

using namespace server;

constexpr int64_t context = 1024;
constexpr double heartbeat_seconds = 10;

// A client that leaves if the answer is long.
class FakeExchange : public Exchange {
 public:
  FakeExchange(std::string_view path, std::string_view body) : path_(path), body_(body) {}

  std::string_view method() const override { return "POST"; }
  std::string_view path() const override { return path_; }
  std::string peer() const override { return "fuzzer"; }
  std::string_view header(std::string_view /*name*/) const override { return ""; }
  std::string query(std::string_view /*name*/) const override { return ""; }
  std::string_view body() override { return body_; }
  void set_header(std::string_view /*name*/, std::string_view /*value*/) override {}
  void reply(int /*status*/, std::string_view /*type*/, std::string_view body) override {
    require(Json::accept(body), "a reply is JSON");
  }
  void begin_stream(std::string_view /*type*/) override { has_begun_ = true; }
  void write(std::string_view piece) override { require(utf8::is_valid(piece), "text is UTF-8"); }
  bool has_begun() const override { return has_begun_; }
  void check_client() override {
    if (--patience_ < 0) {
      throw ClientGone();
    }
  }

 private:
  std::string_view path_;
  std::string_view body_;
  bool has_begun_ = false;
  int patience_ = 16;
};

ServiceOptions serve_tiny_model() {
  // The user's own models and settings stay out of reach.
  for (const char* name : {"HF_HUB_CACHE", "OLLAMA_MODELS", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"}) {
    ::setenv(name, scratch_folder().c_str(), 1);
  }
  Checkpoint model = testing::tiny_llama(
      {.width = 32, .inner_width = 32, .layers = 1, .heads = 2, .context = context});
  testing::byte_vocabulary::add_to(model.settings);
  model.settings.set("tokenizer.chat_template", read_seeds("jinja.txt").front());
  const std::filesystem::path path = scratch_folder() / "model.gguf";
  write_gguf(path, model.settings, {model.tensors.begin(), model.tensors.end()}, [](int64_t) {});
  return {.model = {.resources = {.threads = 1, .memory_bytes = 256 << 20}},
          .models = {{"model", path}}};
}

void call_route(const Protocol& protocol, const Route& route, std::string_view body) {
  static const ServiceOptions options = serve_tiny_model();
  static Service service(options);
  FakeExchange exchange(route.path, body);
  Call call(exchange, service, heartbeat_seconds);
  try {
    route.handle(call);
  } catch (const Error&) {
    const Failure failure = describe_failure(std::current_exception());
    exchange.has_begun() ? protocol.send_error(call, failure)
                         : call.reply(protocol.error_body(failure));
    throw;
  } catch (const ClientGone&) {
    return;
  }
}

void run(std::string_view input) {
  static const std::array protocols{openai_protocol(), responses_protocol(), anthropic_protocol(),
                                    ollama_protocol(), llama_server_protocol()};
  const std::string_view path = take_part(input);
  for (const Protocol& protocol : protocols) {
    for (const Route& route : protocol.routes) {
      // The one route that would use the network is left out.
      if (route.path == path && route.method == "POST" && path != "/api/pull") {
        return call_route(protocol, route, input);
      }
    }
  }
  fail("there is no such route");
}

}  // namespace

const Target target{run, [] { return read_seeds("requests.txt"); }, mutate_text};

}  // namespace burro::fuzz
