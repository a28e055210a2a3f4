#include <fmt/chrono.h>

#include <ctime>

#include "api/machine/catalogue_advice.hpp"
#include "base/log.hpp"
#include "base/units.hpp"
#include "cli/arguments/model_options.hpp"
#include "cli/commands.hpp"
#include "cli/terminal/output.hpp"
#include "cli/terminal/table.hpp"
#include "hub/store.hpp"
#include "platform/memory.hpp"

namespace burro::cli {
namespace {

constexpr size_t shown_digits = 12;

std::string format_time(std::chrono::system_clock::time_point time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm local{};
  localtime_r(&seconds, &local);
  return fmt::format("{:%Y-%m-%d %H:%M}", local);
}

void print_stored() {
  Table table{{"NAME", "ID", "SIZE", "MODIFIED"}};
  for (const hub::StoredModel& model : hub::list_stored_models()) {
    table.push_back({model.name, model.digest.substr(0, shown_digits), format_bytes(model.bytes),
                     format_time(model.modified)});
  }
  print_table(table);
  if (table.size() == 1) {
    log::info("There are none yet; `burro list --available` shows some to pull.");
  }
}

std::vector<std::string> row_for(const Prospect& prospect) {
  const hub::CatalogueEntry& entry = *prospect.entry;
  const std::optional<double> speed = prospect.tokens_per_second;
  return {std::string(entry.name),
          std::string(to_string(entry.purpose)),
          format_bytes(entry.bytes()),
          prospect.fits ? "yes" : "no",
          speed ? fmt::format("{:.{}f}", *speed, *speed < 10 ? 1 : 0) : "",
          std::string(entry.licence),
          to_string(entry.hub_name())};
}

void print_available(const Resources& wishes) {
  const MemoryBudget budget = memory_budget(wishes.memory_bytes);
  const Bandwidth bandwidth = find_bandwidth(wishes.threads, wishes.memory_bytes);
  const std::vector<Prospect> prospects =
      assess_catalogue(budget.bytes, bandwidth.bytes_per_second);
  Table table{{"NAME", "FOR", "SIZE", "FITS", "TOKENS/S", "LICENCE", "FROM"}};
  for (const Prospect& prospect : prospects) {
    table.push_back(row_for(prospect));
  }
  print_table(table);
  print(
      fmt::format("\nThe memory budget is {} ({}). Speeds are estimates from the {:.1f} GB/s {}.\n",
                  format_bytes(budget.bytes), budget.reason, bandwidth.bytes_per_second / 1e9,
                  bandwidth.is_stored ? "that `burro tune` stored" : "just measured"));
  const std::optional<Prospect> best = recommend(prospects);
  print(best ? fmt::format("Recommended: burro run {}\n", best->entry->name)
             : "No chat model fits.\n");
}

void print_names(bool with_catalogue) {
  for (const hub::StoredModel& model : hub::list_stored_models()) {
    if (!with_catalogue || hub::find_in_catalogue(model.name) == nullptr) {
      print(model.name + "\n");
    }
  }
  if (with_catalogue) {
    for (const hub::CatalogueEntry& entry : hub::catalogue()) {
      print(fmt::format("{}\n", entry.name));
    }
  }
}

}  // namespace

void list_command(Options& options) {
  bool available = false;
  bool names = false;
  Resources wishes;
  options.flag("--available", available, "Show the catalogue, and what suits this machine");
  options.flag("--names", names, "Print only names; with --available, the catalogue's too");
  add_resource_options(options, wishes);
  options.parse();

  if (names) {
    print_names(available);
  } else if (available) {
    print_available(wishes);
  } else {
    print_stored();
  }
}

}  // namespace burro::cli
