#include <future>

#include "api/model/pipeline.hpp"
#include "base/log.hpp"
#include "cli/arguments/generation_options.hpp"
#include "cli/arguments/model_options.hpp"
#include "cli/arguments/server_options.hpp"
#include "cli/arguments/template_options.hpp"
#include "cli/commands.hpp"
#include "cli/terminal/signals.hpp"
#include "platform/memory.hpp"
#include "server/http/listener.hpp"

namespace burro::cli {
namespace {

server::Access access_for(const ServerOptions& options, const server::HttpListener& listener) {
  server::Access access = options.access();
  access.allows_any_address = !listener.is_on_loopback();
  if (!listener.is_on_loopback() && access.keys.empty()) {
    log::warn("anyone who can reach {} can use it; see --api-key", listener.url());
  }
  return access;
}

// It listens while the models load, so that a health check gets an answer.
void serve(server::HttpListener& listener, const server::Router& router, Service& service,
           const server::HttpLimits& limits) {
  const StopOnSignal stop_on_signal([&listener] { listener.stop(); });
  std::future<void> warm = std::async(std::launch::async, [&] {
    try {
      service.warm_up();
      log::info("listening on {}", listener.url());
    } catch (...) {
      listener.stop();
      throw;
    }
  });
  listener.run(router, limits);
  warm.get();
}

}  // namespace

void serve_command(Options& options) {
  ServerOptions server_options;
  ServiceOptions service_options;
  TemplateOptions template_options;
  GenerationOptions generation;
  server_options.add_to(options);
  template_options.add_to(options);
  generation.add_to(options);
  add_scheduling_options(options, service_options.model);
  add_engine_options(options, service_options.model,
                     "The most tokens in a request (default: each model's own)");
  add_pipeline_option(options, service_options.model);
  options.parse();
  generation.load_grammar();
  service_options.model.context_is_a_cap = true;
  service_options.defaults.adjust = [&](const Completion& own) {
    Completion completion = generation.completion(own);
    completion.template_variables = template_options.variables();
    return completion;
  };

  if (service_options.model.is_pipelined &&
      !lead_pipeline(server_options.first_model(), service_options.model)) {
    return;
  }

  // Before any download, so that a port that is taken shows at once.
  server::HttpListener listener(server_options.host(), server_options.port());
  const server::Access access = access_for(server_options, listener);
  server_options.apply_to(service_options);
  keep_the_heap_small();
  // When a rank dies, mpirun sends the others SIGTERM and kills them a second later.
  const server::HttpLimits limits{.finishes_answers = !service_options.model.pipeline};
  Service service(std::move(service_options));
  server_options.check_pooling(service);
  serve(listener, server::Router(service, access, server_options.heartbeat_seconds()), service,
        limits);
}

}  // namespace burro::cli
