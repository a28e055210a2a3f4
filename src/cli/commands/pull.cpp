#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "hub/hub.hpp"

namespace burro::cli {

void pull_command(Options& options) {
  std::string name;
  options.text("MODEL", "MODEL", name, "A hub name: org/repo[:quant]").required = true;
  options.parse();

  print(hub::locate_model(name, {.refresh = true}).string() + "\n");
}

}  // namespace burro::cli
