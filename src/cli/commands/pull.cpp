#include "api/model/runnable_pull.hpp"
#include "cli/arguments/model_options.hpp"
#include "cli/commands.hpp"
#include "cli/terminal/output.hpp"

namespace burro::cli {

void pull_command(Options& options) {
  std::string name;
  bool force = false;
  Resources wishes;
  options.text("MODEL", "MODEL", name, "A name from `burro list --available`, or org/repo[:quant]")
      .required = true;
  options.flag("--force", force, "Even if it does not fit the memory, or burro cannot run it");
  add_memory_option(options, wishes);
  options.parse();

  const hub::PullOptions how{.checks_fit = !force, .memory_bytes = wishes.memory_bytes};
  const hub::StoredModel model =
      force ? hub::pull_model(name, {}, how) : pull_runnable_model(name, {}, how);
  print(model.path.string() + "\n");
}

}  // namespace burro::cli
