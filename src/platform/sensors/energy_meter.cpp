#include "platform/sensors/energy_meter.hpp"

#include <algorithm>
#include <utility>

#include "platform/kernel_files.hpp"

namespace burro {
namespace {

namespace fs = std::filesystem;
using kernel_files::read_value;

constexpr double joules_per_count = 1e-6;

std::optional<int64_t> counted_between(int64_t before, int64_t after, const fs::path& zone) {
  if (after >= before) {
    return after - before;
  }
  const auto range = read_value(zone / "max_energy_range_uj", before, INT64_MAX);
  return range ? std::optional(*range - before + after) : std::nullopt;
}

}  // namespace

EnergyMeter::EnergyMeter(fs::path root) : root_(std::move(root)), counts_(read_counts()) {}

std::optional<double> EnergyMeter::take_joules() {
  const Counts earlier = std::exchange(counts_, read_counts());
  if (counts_.empty() || counts_.size() != earlier.size()) {
    return std::nullopt;
  }
  double joules = 0;
  for (const auto& [zone, after] : counts_) {
    const auto before = earlier.contains(zone) ? earlier.at(zone) : std::nullopt;
    const auto counted = before && after ? counted_between(*before, *after, zone) : std::nullopt;
    if (!counted) {
      return std::nullopt;
    }
    joules += static_cast<double>(*counted) * joules_per_count;
  }
  return joules;
}

// AMD's zones have Intel's name too. Cores, "psys" and the "-mmio" zones would count twice.
EnergyMeter::Counts EnergyMeter::read_counts() const {
  Counts counts;
  for (const fs::path& zone : kernel_files::list(root_ / "sys/class/powercap", "intel-rapl:")) {
    if (kernel_files::read_word(zone / "name").starts_with("package")) {
      counts[zone] = read_value(zone / "energy_uj", 0, INT64_MAX);
    }
  }
  const auto is_readable = [](const auto& entry) { return entry.second.has_value(); };
  return std::ranges::any_of(counts, is_readable) ? counts : Counts();
}

}  // namespace burro
