#include <nlohmann/json.hpp>

#include "api/model/runnable_pull.hpp"
#include "base/hash.hpp"
#include "base/stopwatch.hpp"
#include "server/protocols/ollama/description.hpp"
#include "server/protocols/ollama/routes.hpp"
#include "server/protocols/ollama/times.hpp"

namespace burro::server::ollama {
namespace {

// Clients need a date even for a model that stays.
constexpr std::chrono::years for_ever(100);

constexpr double seconds_between_reports = 0.1;

// "name" is the older spelling.
std::string model_name(const JsonField& request) {
  const std::string name = request["model"].text_or("");
  return name.empty() ? request["name"].text_or("") : name;
}

Json describe_progress(std::string_view file, int64_t done, int64_t total) {
  // Clients draw a bar for each digest, so it only has to tell the files apart.
  return {{"status", fmt::format("pulling {}", file)},
          {"digest", Hash().then(file).hex()},
          {"total", total},
          {"completed", done}};
}

}  // namespace

std::shared_ptr<ServedModel> open_model(Call& call, ModelOutput output) {
  return call.service.open(model_name(call.request()), Naming::exact, output);
}

std::shared_ptr<ServedModel> open_for_its_purpose(Call& call) {
  return call.service.open_for_its_purpose(model_name(call.request()), Naming::exact);
}

void list_stored(Call& call) {
  Json models = Json::array();
  for (const hub::StoredModel& stored : call.service.list()) {
    models.push_back(summarize(stored));
  }
  call.reply({{"models", models}});
}

void list_loaded(Call& call) {
  const std::chrono::system_clock::time_point never = std::chrono::system_clock::now() + for_ever;
  const ServiceStatus status = call.service.status();
  Json models = Json::array();
  for (const LoadedModelStatus& loaded : status.models) {
    Json entry = summarize(loaded.stored);
    entry["size"] = loaded.fixed_bytes;
    entry["size_vram"] = 0;
    entry["context_length"] = loaded.context;
    entry["expires_at"] = timestamp(loaded.expires_at.value_or(never));
    models.push_back(std::move(entry));
  }
  call.reply({{"models", models}});
}

void show(Call& call) {
  call.reply(describe(*open_for_its_purpose(call)));
}

void pull(Call& call) {
  const std::string name = model_name(call.request());
  if (name.empty()) {
    call.request()["model"].refuse("the name of a model");
  }
  const bool streams = call.request()["stream"].flag_or(true);
  if (streams) {
    call.send_line({{"status", "pulling manifest"}});
  }
  std::optional<Stopwatch> since_report;
  pull_runnable_model(name, [&](std::string_view file, int64_t done, int64_t total) {
    call.exchange.check_client();
    const bool is_due = !since_report || since_report->seconds() >= seconds_between_reports;
    if (streams && (is_due || done == total)) {
      since_report.emplace();
      call.send_line(describe_progress(file, done, total));
    }
  });
  const Json success{{"status", "success"}};
  if (streams) {
    call.send_line(success);
  } else {
    call.reply(success);
  }
}

}  // namespace burro::server::ollama
