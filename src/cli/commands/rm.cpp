#include "base/units.hpp"
#include "cli/commands.hpp"
#include "cli/terminal/output.hpp"
#include "hub/store.hpp"

namespace burro::cli {

void rm_command(Options& options) {
  std::string name;
  options.text("MODEL", "MODEL", name, "A name from `burro list`").required = true;
  options.parse();

  const int64_t freed = hub::remove_stored_model(name);
  print(fmt::format("removed {}, which freed {}\n", name, format_bytes(freed)));
}

}  // namespace burro::cli
