#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>

namespace burro {

// The processor packages' energy counters (RAPL). They count for all programs.
class EnergyMeter {
 public:
  // `root` is the folder that holds sys/.
  explicit EnergyMeter(std::filesystem::path root);

  bool has_counters() const { return !counts_.empty(); }

  // Since the last call or the start, which must be recent enough for a counter to have wrapped at
  // most once: minutes. Nothing unless every package was read both times.
  std::optional<double> take_joules();

 private:
  using Counts = std::map<std::filesystem::path, std::optional<int64_t>>;

  Counts read_counts() const;

  std::filesystem::path root_;
  Counts counts_;
};

}  // namespace burro
