#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>

#include "backends/cpu/tuning.hpp"
#include "base/atomic_file.hpp"
#include "platform/cores.hpp"

namespace burro {

struct TuningField {
  const char* key;
  int64_t cpu::Tuning::*setting;
  int64_t lowest;
  int64_t highest;
};

constexpr std::array<TuningField, 5> tuning_fields{{
    {"prefill_threads", &cpu::Tuning::prefill_threads, 1, max_threads},
    {"decode_threads", &cpu::Tuning::decode_threads, 1, max_threads},
    {"prefetch_bytes", &cpu::Tuning::prefetch_bytes, 0, 1 << 16},
    {"streamed_tokens", &cpu::Tuning::streamed_tokens, 1, cpu::most_group_tokens},
    {"group_tokens", &cpu::Tuning::group_tokens, cpu::fewest_group_tokens, cpu::most_group_tokens},
}};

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
