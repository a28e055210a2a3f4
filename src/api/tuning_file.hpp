#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "backends/cpu/tuning.hpp"
#include "base/atomic_file.hpp"

namespace burro {

// What `burro tune` found, and on which machine.
struct StoredTuning {
  std::string machine;
  int64_t bandwidth = 0;  // bytes a second
  cpu::Tuning tuning;
};

// BURRO_TUNING, or a file among the user's settings. Nothing if that is "off", or without a home.
std::optional<std::filesystem::path> tuning_path();

// Fails unless the file is whole, of a known version, and within each setting's range.
StoredTuning read_tuning(const std::filesystem::path& path);

// It opens the file first, so that a place that cannot be written shows before a long search.
class TuningWriter {
 public:
  explicit TuningWriter(const std::filesystem::path& path);

  void commit(const StoredTuning& stored);

 private:
  AtomicFile file_;
};

}  // namespace burro
