#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "api/machine/host.hpp"
#include "api/machine/power_json.hpp"
#include "backends/cpu/instruction_set.hpp"
#include "base/units.hpp"
#include "cli/arguments/model_options.hpp"
#include "cli/commands.hpp"
#include "cli/common/server_client.hpp"
#include "cli/terminal/output.hpp"
#include "formats/json.hpp"

namespace burro::cli {
namespace {

constexpr std::chrono::seconds watch_interval(1);

std::string row(std::string_view label, std::string_view text) {
  return fmt::format("{:<18}{}\n", fmt::format("{}:", label), text);
}

std::string describe_machine(const Host& host) {
  const Cores& cores = host.cores;
  const std::string kinds =
      cores.efficiency > 0 ? fmt::format(" ({} for efficiency)", cores.efficiency) : "";
  return row("processor", cores.processor_name) +
         row("instruction set", fmt::format("{} (supported: {})", cpu::chosen_instruction_set(),
                                            fmt::join(cpu::supported_instruction_sets(), ", "))) +
         row("cores",
             fmt::format("{} physical{}, {} logical", cores.physical, kinds, cores.logical)) +
         row("threads", host.settings.describe_threads()) + row("tuning", host.settings.origin) +
         row("memory budget",
             fmt::format("{} ({})", format_bytes(host.budget.bytes), host.budget.reason));
}

std::string describe_power(const Json& power) {
  std::string text;
  for (const Json& pair : power.at("summary")) {
    text += row(pair.at(0).get<std::string>(), pair.at(1).get<std::string>());
  }
  return text;
}

std::string describe_server(const ServerClient& server) {
  const std::string url = server.url_of("/power");
  try {
    return row("server", server.url_of("")) + describe_power(parse_json(server.get("/power"), url));
  } catch (const nlohmann::json::exception& error) {
    fail("{} did not answer with burro's readings: {}", url, error.what());
  }
}

bool answers(const ServerClient& server) {
  try {
    describe_server(server);
    return true;
  } catch (const Error&) {
    return false;
  }
}

[[noreturn]] void watch(Host& host, const ServerClient& server) {
  const bool follows_server = server.is_named() || answers(server);
  while (true) {
    const std::string power = follows_server ? describe_server(server)
                                             : describe_power(power_json(host.governor.status()));
    print_screen(power);
    std::this_thread::sleep_for(watch_interval);
  }
}

}  // namespace

void info_command(Options& options) {
  Resources resources;
  ServerClient server;
  bool watches = false;
  options.flag("--watch", watches,
               "Follow the sensors and the governor, those of a running server if there is one");
  server.add_to(options);
  add_resource_options(options, resources);
  add_power_options(options, resources.power);
  options.parse();

  Host host(resources);
  if (watches) {
    watch(host, server);
  }
  print(describe_machine(host) + describe_power(power_json(host.governor.status())));
}

}  // namespace burro::cli
