#include <nlohmann/json.hpp>

#include "base/units.hpp"
#include "cli/commands.hpp"
#include "cli/common/server_client.hpp"
#include "cli/terminal/table.hpp"
#include "formats/json.hpp"

namespace burro::cli {
namespace {

// `time` is as in "2030-01-02T03:04:05.678Z". A model that stays has one that lies in the next
// century.
std::string describe_expiry(std::string time) {
  if (time >= "2100") {
    return "for ever";
  }
  if (const size_t point = time.find('.'); point != std::string::npos) {
    time.erase(point, time.find_first_of("Z+-", point) - point);
  }
  return time;
}

Table tabulate(const std::string& answer, const std::string& url) {
  Table table{{"NAME", "SIZE", "CONTEXT", "UNTIL"}};
  try {
    const nlohmann::ordered_json document = parse_json(answer, url);
    for (const nlohmann::ordered_json& model : document.at("models")) {
      const auto context = model.value("context_length", int64_t{0});
      table.push_back({model.at("name").get<std::string>(),
                       format_bytes(model.value("size", int64_t{0})),
                       context > 0 ? std::to_string(context) : "",
                       describe_expiry(model.value("expires_at", ""))});
    }
  } catch (const nlohmann::json::exception& error) {
    fail("{} did not answer with a list of models: {}", url, error.what());
  }
  return table;
}

}  // namespace

void ps_command(Options& options) {
  ServerClient server;
  server.add_to(options);
  options.parse();

  const std::string path = "/api/ps";
  print_table(tabulate(server.get(path), server.url_of(path)));
}

}  // namespace burro::cli
