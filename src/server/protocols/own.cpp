// The chat page, the server's figures as JSON and for Prometheus, and its governor.

#include <map>
#include <nlohmann/json.hpp>

#include "api/machine/power_json.hpp"
#include "server/page_files.hpp"
#include "server/protocol.hpp"

namespace burro::server {
namespace {

constexpr std::string_view files_path = "/web/";

void send_file(Call& call, std::string_view name) {
  static const std::map<std::string_view, std::string_view> types{
      {"html", "text/html; charset=utf-8"},
      {"js", "text/javascript; charset=utf-8"},
      {"css", "text/css; charset=utf-8"},
      {"svg", "image/svg+xml"}};
  for (const PageFile& file : page_files()) {
    if (file.name == name) {
      call.exchange.set_header("Content-Security-Policy",
                               "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
                               "form-action 'none'; frame-ancestors 'none'");
      call.exchange.set_header("Referrer-Policy", "no-referrer");
      call.exchange.set_header("Cache-Control", "no-cache");
      call.exchange.reply(200, types.at(name.substr(name.rfind('.') + 1)), file.content);
      return;
    }
  }
  throw HttpError(404, "the page has no such file");
}

void page(Call& call) {
  send_file(call, "index.html");
}

void page_file(Call& call) {
  send_file(call, call.exchange.path().substr(files_path.size()));
}

void status(Call& call) {
  const ServiceStatus now = call.service.status();
  Json models = Json::array();
  for (const LoadedModelStatus& model : now.models) {
    models.push_back(
        {{"name", model.stored.name}, {"bytes", model.fixed_bytes}, {"context", model.context}});
  }
  call.reply({{"models", models},
              {"requests",
               {{"running", now.running_requests},
                {"waiting", now.waiting_requests},
                {"finished", now.totals.finished_requests}}},
              {"memory",
               {{"budget", now.budget_bytes},
                {"weights", now.fixed_bytes},
                {"active", now.active_bytes},
                {"cached", now.cached_bytes}}},
              {"tokens",
               {{"prompt_computed", now.totals.computed_tokens},
                {"prompt_reused", now.totals.reused_tokens},
                {"generated", now.totals.generated_tokens},
                {"drafted", now.totals.drafted_tokens},
                {"accepted", now.totals.accepted_tokens}}},
              {"power", power_json(call.service.governor().status())}});
}

void power(Call& call) {
  call.reply(power_json(call.service.governor().status()));
}

void change_power(Call& call) {
  Governor& governor = call.service.governor();
  governor.change(read_power_settings(call.request(), governor.status().settings));
  power(call);
}

std::string heading(std::string_view name, std::string_view help) {
  return fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help,
                     name.ends_with("_total") ? "counter" : "gauge");
}

// A sensor that is missing has no line. Printable ASCII is quoted as in JSON.
std::string power_metrics(const PowerStatus& now) {
  const Readings& readings = now.readings;
  std::string text = heading("burro_power_info", "The mode in effect, and the reason.");
  text += fmt::format("burro_power_info{{mode=\"{}\",reason=\"{}\"}} 1\n",
                      to_string(now.decision.mode), now.reason);
  const auto add = [&](std::string_view name, std::string_view help, std::optional<double> value) {
    text += value ? fmt::format("{}{} {}\n", heading(name, help), name, *value) : "";
  };
  add("burro_prefill_threads", "Threads for prompts.", now.decision.prefill_threads);
  add("burro_decode_threads", "Threads for answers.", now.decision.decode_threads);
  add("burro_duty_ratio", "The share of time that may be spent working.", now.decision.duty);
  add("burro_on_battery", "1 without mains.", readings.supply.on_battery);
  add("burro_battery_percent", "The charge.", readings.supply.percent);
  add("burro_battery_watts", "What the batteries deliver.", readings.supply.watts);
  add("burro_processor_watts", "What the processor draws.", readings.processor_watts);
  add("burro_frequency_megahertz", "Of the fastest core.", readings.megahertz);
  add("burro_other_cpus", "CPUs that other programs keep busy.", readings.load.other_cpus);
  add("burro_cpu_pressure_ratio", "Time in which tasks waited.", readings.load.cpu_pressure);
  add("burro_memory_pressure_ratio", "Time in which tasks waited.", readings.load.memory_pressure);
  add("burro_throttled_ratio", "Periods in which the cgroup was stopped.", readings.load.throttled);
  for (size_t index = 0; index < readings.temperatures.size(); ++index) {
    const Temperature& one = readings.temperatures[index];
    text += index == 0 ? heading("burro_temperature_celsius", "Of each sensor.") : "";
    text += fmt::format("burro_temperature_celsius{{index=\"{}\",sensor={}}} {}\n", index,
                        to_text(one.sensor), one.degrees);
  }
  return text;
}

double rate(int64_t tokens, double seconds) {
  return seconds > 0 ? static_cast<double>(tokens) / seconds : 0;
}

// What llama-server also has goes by its name, so that dashboards keep working.
void metrics(Call& call) {
  const ServiceStatus now = call.service.status();
  const SchedulerTotals& totals = now.totals;
  std::string text;
  const auto add = [&](std::string_view name, std::string_view help, auto value) {
    text += fmt::format("{}{} {}\n", heading(name, help), name, value);
  };
  add("llamacpp:prompt_tokens_total", "Prompt tokens computed.", totals.computed_tokens);
  add("llamacpp:prompt_seconds_total", "Time that requests spent on prompts.",
      totals.prompt_seconds);
  add("llamacpp:tokens_predicted_total", "Tokens generated.", totals.generated_tokens);
  add("llamacpp:tokens_predicted_seconds_total", "Time that requests spent generating.",
      totals.decode_seconds);
  add("llamacpp:prompt_tokens_seconds", "Prompt tokens a second, since the start.",
      rate(totals.computed_tokens, totals.prompt_seconds));
  add("llamacpp:predicted_tokens_seconds", "Generated tokens a second, since the start.",
      rate(totals.generated_tokens, totals.decode_seconds));
  add("llamacpp:requests_processing", "Requests running.", now.running_requests);
  add("llamacpp:requests_deferred", "Requests waiting.", now.waiting_requests);
  add("burro_requests_total", "Requests ended.", totals.finished_requests);
  add("burro_cached_tokens_total", "Prompt tokens taken from the cache.", totals.reused_tokens);
  add("llamacpp:spec_decode_num_draft_tokens_total", "Tokens guessed ahead.",
      totals.drafted_tokens);
  add("llamacpp:spec_decode_num_accepted_tokens_total", "Guesses that were right.",
      totals.accepted_tokens);
  add("burro_loaded_models", "Models in memory.", now.models.size());
  add("burro_budget_bytes", "The memory budget.", now.budget_bytes);
  add("burro_weight_bytes", "Weights and scratch in memory.", now.fixed_bytes);
  add("burro_active_state_bytes", "The state of running requests.", now.active_bytes);
  add("burro_cached_state_bytes", "State that may be evicted.", now.cached_bytes);
  text += power_metrics(call.service.governor().status());
  call.exchange.reply(200, "text/plain; version=0.0.4; charset=utf-8", text);
}

}  // namespace

Protocol own_protocol() {
  Protocol protocol = openai_protocol();  // for its errors
  protocol.routes = {{"GET", "/", page, false},        {"GET", "/web/*", page_file, false},
                     {"GET", "/status", status},       {"GET", "/power", power},
                     {"POST", "/power", change_power}, {"GET", "/metrics", metrics}};
  return protocol;
}

}  // namespace burro::server
